pytorch_cases <- function() read_fixture(test_path("fixtures", "pytorch-layers.json.gz"))$cases

# Gives a function that applies the case's layer or op to its `inputs`, and lists the outputs.
case_function <- function(case) {
  arguments <- case$arguments
  if (!is.null(arguments$layer)) {
    arguments$layer <- do.call(arguments$layer$call, arguments$layer$arguments)
  }
  is_layer <- startsWith(case$call, "layer_")
  layer <- if (is_layer) do.call(case$call, c(arguments, name = "layer"))
  function(inputs) {
    is_state <- startsWith(names(inputs), "initial_state")
    if (any(is_state)) inputs <- c(inputs[!is_state], list(initial_state = inputs[is_state]))
    outputs <- if (is_layer) do.call(layer, inputs) else do.call(case$call, c(inputs, arguments))
    if (is.list(outputs)) unname(outputs) else list(outputs)
  }
}

as_input <- function(tensor) constant(as.array(reference_array(tensor)), tensor$dtype)

# The outputs, and then the gradients. `variables` are named as the case's weights are.
outputs_and_gradients <- function(case, outputs, inputs, variables) {
  terms <- Map(
    function(output, cotangent) sum(output * as_input(cotangent)),
    outputs[seq_along(case$cotangents)], case$cotangents
  )
  c(outputs, gradients(Reduce(`+`, terms), unname(c(inputs, variables)[names(case$gradients)])))
}

by_weight_name <- function(variables) {
  names <- vapply(variables, function(variable) .Call(cpp_tensor_info, variable)$name, "")
  stats::setNames(variables, sub("^layer/", "", names))
}

expect_matches_pytorch <- function(results, case) {
  expected <- c(case$outputs, case$gradients)
  expect_length(results, length(expected))
  for (i in seq_along(expected)) {
    label <- paste(case$call, deparse1(case$arguments), "result", i, names(expected)[i])
    result <- as.array(results[[i]])
    expect_equal(dim(result) %||% length(result), expected[[i]]$shape, label = label)
    expect_lt(max(abs(result - c(reference_array(expected[[i]])))), 1e-4, label)
  }
}

test_that("each layer's outputs and gradients match PyTorch's in a graph", {
  for (case in pytorch_cases()) {
    graph <- new_graph()
    fetches <- with_graph(graph, {
      inputs <- Map(function(tensor, name) {
        placeholder(tensor$dtype, c(NA, tensor$shape[-1]), name = name)
      }, case$inputs, names(case$inputs))
      outputs <- case_function(case)(inputs)
      variables <- by_weight_name(get_collection("variables"))
      outputs_and_gradients(case, outputs, inputs, variables)
    })
    expect_setequal(as.character(names(variables)), as.character(names(case$weights)))
    session <- new_session(graph)
    for (name in names(case$weights)) {
      session$assign(paste0("layer/", name), reference_array(case$weights[[name]]))
    }
    expect_matches_pytorch(session$run(fetches, lapply(case$inputs, reference_array)), case)
  }
})

test_that("each layer's outputs and gradients match PyTorch's in eager mode", {
  for (case in pytorch_cases()) {
    inputs <- lapply(case$inputs, as_input)
    compute_case <- case_function(case)
    compute_case(inputs)
    variables <- by_weight_name(utils::tail(get_collection("variables"), length(case$weights)))
    for (name in names(case$weights)) op_assign(variables[[name]], as_input(case$weights[[name]]))
    results <- outputs_and_gradients(case, compute_case(inputs), inputs, variables)
    expect_matches_pytorch(results, case)
  }
})
