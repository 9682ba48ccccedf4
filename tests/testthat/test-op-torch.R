# fixtures/make_pytorch_ops.py wrote these inputs and results, and has each case in PyTorch.
torch <- read_safetensors(test_path("fixtures", "torch-gradients.safetensors"))

# Returns a layer that says which of its variables the case's last inputs are.
with_layer <- function(make, ..., weights = "kernel") {
  structure(
    do.call(make, list(..., use_bias = FALSE, name = "layer")), weights = paste0("layer/", weights)
  )
}

with_cell <- function(make, ...) {
  with_layer(
    make, units = 2, return_sequences = TRUE, ..., weights = c("kernel", "recurrent_kernel")
  )
}

# A tensor of one dimension gives a plain vector, where the file gives an array.
as_array <- function(x) as.array(if (is_tensor(x)) eager_value(x) else x)

step_mask <- rbind(c(1, 0, 1, 1, 0), c(0, 1, 0, 0, 1))

torch_cases <- list(
  attention = function(a, b) op_einsum("bqhd,bkhd->bhqk", a, b),
  chain = function(...) op_einsum("...ij,jjk,...k->i...", ...),
  logsumexp = function(x) op_logsumexp(x, c(1, 3)),
  sort = function(x) op_sort(x, 1),
  cholesky = function(x) op_cholesky(op_einsum("bij,bkj->bik", x, x) + diag(4)),
  solve = op_solve,
  solve_lower = function(a, b) op_solve_triangular(a + 3 * diag(4), b, lower = TRUE),
  solve_upper = function(a, b) op_solve_triangular(a + 3 * diag(4), b),
  scan = function(xs, state, kernel) {
    scanned <- op_scan(function(state, x) {
      state <- tanh(op_matmul(state, kernel) + x)
      list(state, state * x)
    }, state, xs)
    scanned$outputs + scanned$carry
  },
  transpose_valid = with_layer(
    layer_conv_2d_transpose, filters = 3, kernel_size = 3:2, strides = 2:3, dilation_rate = 1:2
  ),
  transpose_same = with_layer(
    layer_conv_2d_transpose, filters = 3, kernel_size = 4, strides = 2, padding = "same"
  ),
  groups = with_layer(layer_conv_2d, filters = 4, kernel_size = 3, padding = "same", groups = 2),
  depthwise = with_layer(
    layer_conv_2d, filters = 40, kernel_size = 3, padding = "same", groups = 20
  ),
  nearest = function(x) layer_upsampling_2d(x, 2:3),
  bilinear = function(x) layer_upsampling_2d(x, 2:3, "bilinear"),
  max_pool = function(x) layer_max_pooling_2d(x, 2, 1),
  lstm_mask = with_cell(layer_lstm, mask = step_mask),
  lstm_backwards = with_cell(layer_lstm, go_backwards = TRUE),
  gru_mask_backwards = with_cell(layer_gru, mask = step_mask, go_backwards = TRUE)
)

for (name in names(torch_cases)) {
  test_that(paste("the value and two orders of gradient of", name, "match PyTorch's"), {
    part <- function(kind) {
      found <- torch[startsWith(names(torch), paste0(name, "/", kind))]
      unname(found[order(names(found))])
    }
    case <- torch_cases[[name]]
    weights <- attr(case, "weights")
    fed <- utils::head(part("input"), length(part("input")) - length(weights))
    derive <- function(result, xs) {
      first <- unname(gradients(sum(sin(result)), xs))
      c(
        list(result), first, unname(gradients(Reduce(`+`, lapply(first, function(x) sum(x^2))), xs))
      )
    }
    expect_matches <- function(found) {
      expect_equal(
        lapply(found, as_array), c(part("result"), part("first"), part("second")), tolerance = 1e-9
      )
    }

    graph <- new_graph()
    fetches <- with_graph(graph, {
      xs <- lapply(fed, function(x) placeholder("float64", c(NA, dim(x)[-1]), "x"))
      result <- do.call(case, xs)
      derive(result, c(xs, trainable_variables()[weights]))
    })
    session <- new_session(graph)
    Map(session$assign, weights, utils::tail(part("input"), length(weights)))
    expect_matches(session$run(fetches, stats::setNames(fed, vapply(xs, function(x) x$name, ""))))

    xs <- lapply(fed, constant, "float64")
    variables <- if (!is.null(weights)) trainable_variables(do.call(case, xs))[weights]
    Map(op_assign, variables, utils::tail(part("input"), length(weights)))
    expect_matches(derive(do.call(case, xs), c(xs, variables)))
  })
}
