# Checks that `code` gives the same in a graph and in eager mode.
expect_in_both_modes <- function(code, expected) {
  code <- rlang::enquo(code)
  values <- function(x) if (is_tensor(x)) eager_value(x) else if (!is.null(x)) lapply(x, values)
  expect_close(compute(rlang::eval_tidy(code)), expected)
  expect_close(values(rlang::eval_tidy(code)), expected)
}

test_that("a scan is Reduce(), for any length and direction", {
  for (rounds in sample(20, 5)) {
    xs <- stats::runif(rounds)
    for (reverse in c(FALSE, TRUE)) {
      states <- Reduce(
        function(state, x) state / 2 + x, if (reverse) rev(xs) else xs, 1, accumulate = TRUE
      )[-1]
      expect_in_both_modes(
        op_scan(function(state, x) rep(list(state / 2 + x), 2), 1, array(xs), reverse = reverse),
        list(carry = states[[rounds]], outputs = if (reverse) rev(states) else states)
      )
    }
  }
})

test_that("states are nests, matched by name", {
  step <- function(state, x) list(list(b = state$a + state$b, a = state$b), list(first = state$a))
  expect_in_both_modes(
    op_scan(step, list(a = 0L, b = 1L), length = 6),
    list(carry = list(a = 8L, b = 13L), outputs = list(first = c(0L, 1L, 1L, 2L, 3L, 5L)))
  )
  expect_in_both_modes(
    op_while_loop(function(a, b) b > 0, function(a, b) list(b, a %% b), list(84L, 36L)),
    list(12L, 0L)
  )
  expect_in_both_modes(
    op_while_loop(function(x) TRUE, function(x) x + 1, 0, maximum_iterations = 7), 7
  )
})

test_that("a graph does not grow with the rounds", {
  nodes <- function(rounds) {
    graph <- new_graph()
    with_graph(graph, {
      w <- variable(0.5)
      gradients(
        op_scan(function(state, x) list(tanh(state * w), NULL), 1, length = rounds)$carry, w
      )
    })
    .Call(cpp_graph_info, graph$.handle)$nodes
  }
  expect_identical(nodes(2), nodes(20000))
})

test_that("only the chosen branch runs, and gives the gradient", {
  at <- function(value) {
    compute(feed_dict = list(id = value), {
      id <- placeholder("int32", name = "id")
      table <- variable(c(2, 3))
      y <- op_cond(id < 2L, function() op_gather(table, id)^2, function() -1)
      list(y, gradients(y, table)[[1]])
    })
  }
  expect_close(at(1), list(9, c(0, 6)))
  expect_close(at(5), list(-1, c(0, 0)))
})

test_that("each round draws anew, and the gradient sees the same draws", {
  for (seed in list(NULL, 3)) {
    found <- compute({
      w <- variable(1)
      inner <- function(state, x) list(state, w * op_random_normal(NULL, seed = seed))
      outer <- function(state, x) list(state, op_scan(inner, NULL, length = 20)$outputs)
      draws <- op_scan(outer, NULL, length = 20)$outputs
      list(draws = draws, slope = gradients(sum(draws), w)[[1]])
    })
    expect_length(unique(c(found$draws)), 400)
    expect_close(stats::sd(found$draws), 1, tolerance = 0.15)
    expect_close(found$slope, sum(found$draws), tolerance = 1e-4)
  }
})

test_that("a loop can run along the batch, and use its size", {
  for (rows in c(0, 3)) {
    found <- compute(feed_dict = list(x = matrix(1, rows, 2)), {
      x <- placeholder(shape = c(NA, 2), name = "x")
      count <- op_shape(x)[[1]]
      op_scan(function(total, row) list(total + sum(op_ones(list(count))) * row, row), c(0, 0), x)
    })
    expect_close(found, list(carry = rep(rows^2, 2), outputs = matrix(1, rows, 2)))
  }
})

test_that("a model with a scan trains, resumes and runs on replicas alike", {
  model_fn <- function(features, labels, mode) {
    cell <- layer_dense(units = 2, activation = "tanh")
    step <- function(state, x) list(cell(state + op_expand_dims(x, 2)), NULL)
    state <- op_scan(step, op_zeros(list(op_shape(features)[[1]], 2)), op_transpose(features))$carry
    fitted <- layer_dense(state, 1)
    if (mode == "infer") return(estimator_spec(mode, fitted))
    loss <- loss_mean_squared_error(labels, fitted)
    optimizer <- optimizer_adam(0.05, use_ema = TRUE, gradient_accumulation_steps = 3)
    estimator_spec(mode, loss = loss, train_op = minimize(optimizer, loss))
  }
  whole <- trained(estimator(model_fn, config = seeded()), cars_input(5))
  resumed <- estimator(model_fn, config = seeded())
  expect_error(
    train(resumed, cars_input(5), hooks = at_step(7, function(...) stop("planned"))), "planned"
  )
  resumed <- unserialize(serialize(suppressMessages(trained(resumed, cars_input(5))), NULL))
  expect_identical(variable_value(resumed), variable_value(whole))
  mirrors <- seeded(train_distribute = mirrored_strategy(c("cpu", "cpu")))
  mirrored <- trained(estimator(model_fn, config = mirrors), cars_input(5, batch_size = 4))
  expect_close(variable_value(mirrored), variable_value(whole), tolerance = 1e-4)
  expect_close(
    c(predictor(whole)(scaled_cars[1:3, ])), unlist(predict(whole, cars_input())[[1]][1:3])
  )
})

test_that("what a loop can't do is an error", {
  scan <- function(f) in_graph(op_scan(f, 0, length = 2))
  expect_refused(scan(function(state, x) state), "a list of a state and an output")
  expect_refused(scan(function(state, x) list(op_zeros(2), NULL)), "must be like `init`")
  expect_refused(
    scan(function(state, x) list(state, summary_scalar("s", state))), "can't have a summary"
  )
  normalize <- function(state, x) list(state, layer_batch_normalization(diag(2), training = TRUE))
  expect_refused(scan(normalize), "can't change a variable")
  expect_refused(op_scan(function(state, x) list(state, x), 0, list(1:2, 1:3)), "must agree")
  expect_refused(op_cond(c(TRUE, FALSE), function() 1, function() 2), "one logical value")
  expect_refused(in_graph(op_cond(TRUE, function() 1, function() list(1, 2))), "must be like")
  in_graph({
    w <- variable(1)
    expect_refused(
      gradients(op_while_loop(function(x) x < 9, function(x) x * 2, w), w), "no gradient"
    )
  })
  leaked <- NULL
  expect_refused(kind = "invalid_argument", regexp = "inside a loop", compute({
    op_scan(function(state, x) list(leaked <<- state + 1, NULL), 0, length = 2)
    leaked
  }))
})

test_that("Ctrl-C stops an endless loop", {
  skip_without_interrupts()
  outcome <- in_new_process(timeout = 60, function() {
    graph <- new_graph()
    endless <- with_graph(graph, op_while_loop(function(x) x >= 0, function(x) x + 1, 0))
    session <- new_session(graph)
    tryCatch(interrupt = function(condition) "interrupted", {
      system(paste0("(sleep 1; kill -INT ", Sys.getpid(), ")"), wait = FALSE)
      session$run(endless)
    })
  })
  expect_identical(outcome, "interrupted")
})

test_that("a custom gradient replaces the true one, and can be differentiated", {
  cubed <- op_custom_gradient(function(x, scale) {
    square <- x^2
    list(x * square * scale, function(upstream) list(op_clip(upstream, -1, 1) * square, NULL))
  })
  expect_in_both_modes(expected = list(c(16, 54), c(4, 9), 0, c(4, 6)), code = {
    x <- variable(c(2, 3))
    scale <- constant(2)
    y <- cubed(x, scale)
    first <- gradients(5 * y, list(x, scale))
    list(y, first[[1]], first[[2]], gradients(first[[1]], x)[[1]])
  })
  w <- variable(2, name = "w")
  expect_refused(op_custom_gradient(function(x) list(x * w, identity))(1), "uses the variable `w`")
  expect_refused(
    op_custom_gradient(function(x, y) list(x, identity))(1, 2), "must return 2 gradients"
  )
})
