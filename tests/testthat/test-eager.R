test_that("ops compute at once outside a graph", {
  expect_true(executing_eagerly())
  expect_false(in_graph(executing_eagerly()))
  x <- random_array(2, 3, 4)
  expect_close(as.array(constant(x) * 2 + 1), x * 2 + 1)
  expect_identical(as.integer(op_argmax(c(1, 5, 2))), 1L)
  expect_identical(as.logical(constant(1:3) > 1), c(FALSE, TRUE, TRUE))
  expect_identical(as.matrix(constant(1:2)), matrix(1:2))
  expect_identical(as.double(constant(diag(2))), c(1, 0, 0, 1))
  expect_snapshot(constant(rbind(1:2, 3:4)) / 2)
})

test_that("random expressions and their gradients agree with a graph's", {
  unary <- list(
    tanh, op_relu, op_softmax, t, function(x) x[2:1, ], function(x) op_cast(x > 0, "float32") * x,
    function(x) x - op_mean(x, 2, keepdims = TRUE),
    function(x) op_reshape(op_reshape(x, NA), dim(x)),
    function(x) op_concatenate(list(x[, 1, drop = FALSE], x[, 2, drop = FALSE]), 2)
  )
  binary <- list(`+`, `*`, op_matmul, op_maximum, function(x, y) op_where(x > y, x, 2 * y))
  for (trial in 1:30) {
    start <- random_array(2, 2)
    steps <- lapply(1:4, function(i) c(sample(unary, 1), sample(binary, 1)))
    build <- function() {
      y <- w <- variable(start)
      for (step in steps) y <- step[[2]](step[[1]](y), w)
      list(y, gradients(sum(y^2), w)[[1]])
    }
    expect_close(lapply(build(), as.array), compute(build()))
  }
})

test_that("a tensor and its gradients outlast an assignment", {
  w <- variable(c(1, 2))
  same <- list(op_identity(w), op_cast(w, "float32"), op_squeeze(w), w[], +w, layer_dropout(w, 0.5))
  y <- sum(w^2)
  expect_invisible(op_assign_add(w, c(10, 10)))
  for (each in same) expect_identical(as.vector(each), c(1, 2))
  expect_identical(as.array(gradients(y + sum(w^2), w)[[1]]), c(2 + 22, 4 + 24))
})

test_that("an assignment and op_stop_gradient() drop a history", {
  x <- constant(2)
  w <- variable(0)
  op_assign(w, x * 3)
  expect_null(gradients(w * 1, x)[[1]])
  expect_identical(as.array(gradients(op_stop_gradient(x * 3) * x, x)[[1]]), 6)

  invisible(gc())
  before <- .Call(cpp_engine_bytes)
  total <- constant(0)
  for (i in 1:20) total <- op_stop_gradient(total + sum(op_ones(1e5)))
  invisible(gc())
  expect_lt(.Call(cpp_engine_bytes) - before, 1e5)
  expect_identical(as.array(total), 2e6)
})

test_that("every optimizer takes the same path as in a graph, sparse or dense", {
  optimizers <- list(
    optimizer_sgd(0.1, momentum = 0.5), optimizer_adagrad(0.1, global_clipnorm = 0.5),
    optimizer_adam(0.1), optimizer_adam_w(0.1, lazy = TRUE), optimizer_rmsprop(0.1),
    optimizer_ftrl(0.1), optimizer_adadelta(1),
    optimizer_sgd(learning_rate_schedule_exponential_decay(0.1, 2, 0.5))
  )
  ids <- list(c(0L, 2L), c(1L, 1L), c(0L, 1L))
  for (optimizer in optimizers) {
    make <- function() {
      list(
        table = variable(matrix(1:6 / 4, 3)),
        scale = variable(initializer_ones(), 2, regularizer = regularizer_l2(0.3))
      )
    }
    descend <- function(w, ids) minimize(optimizer, sum((op_gather(w$table, ids) * w$scale)^2))
    eager <- make()
    for (each in ids) descend(eager, each)

    graph <- new_graph()
    built <- with_graph(graph, make())
    step <- with_graph(graph, descend(built, placeholder("int32", 2, "ids")))
    session <- monitored_session(graph)
    for (each in ids) session$run(step, list(ids = each))
    expect_close(lapply(eager, as.array), session$session$run(built))
  }
})

test_that("a layer made once keeps its weights, and each layer has its own", {
  x <- constant(diag(2))
  first <- layer_dense(units = 2)
  second <- layer_dense(units = 2)
  expect_identical(as.array(first(x)), as.array(first(x)))
  expect_false(identical(as.array(first(x)), as.array(second(x))))
  expect_length(trainable_variables(first(second(first(x)))), 4)
  for (i in 1:100) minimize(optimizer_sgd(0.5), loss_mean_squared_error(3 * diag(2), first(x)))
  expect_close(as.array(first(x)), 3 * diag(2), tolerance = 1e-3)
  expect_refused(first(constant(diag(3))), "dense/kernel")
})

test_that("random numbers follow set.seed(), and a dropout layer draws afresh", {
  draw <- function() as.array(op_random_normal(4))
  expect_identical(withr::with_seed(1, draw()), withr::with_seed(1, draw()))
  expect_false(identical(draw(), draw()))
  ones <- op_ones(50)
  expect_identical(as.array(layer_dropout(ones, 0.5)), rep(1, 50))
  masks <- function() {
    layer <- layer_dropout(rate = 0.5, seed = 3, training = TRUE)
    list(as.array(layer(ones)), as.array(layer(ones)))
  }
  expect_identical(masks(), masks())
  expect_false(do.call(identical, masks()))
})

test_that("a loss that is not finite changes nothing", {
  w <- variable(-1)
  expect_refused(minimize(optimizer_sgd(), sqrt(w)), "no variable was changed", "nan_loss")
  expect_identical(as.array(w), -1)
})

test_that("an eager tensor can be a graph's constant or feed, but an eager variable can't", {
  scale <- constant(c(1, 2)) * 2
  expect_identical(compute(scale * placeholder(name = "x"), list(x = constant(3L))), c(6, 12))
  w <- variable(1, name = "w")
  expect_refused(in_graph(w * 2), "`w` was made in eager mode")
  expect_refused(scale + in_graph(constant(1)), "belongs to a graph")
  expect_refused(as.array(in_graph(constant(1))), "no value until its graph runs")
})

test_that("what needs a graph says so", {
  expect_refused(placeholder(), "needs a graph")
  expect_refused(get_collection("losses"), "only in a graph")
  expect_refused(add_to_collection("mine", constant(1)), "only in a graph")
  expect_refused(global_variables_initializer(), "when it is made")
  expect_refused(as.array(op_assign(variable(1), 2)), "is an operation")
  expect_refused(as.array(unserialize(serialize(constant(1), NULL))), "saved", "unavailable")
})

test_that("metrics and summaries work on eager tensors", {
  expect_close(as.array(metric_accuracy(c(1, 0, 1, 1), c(1, 1, 1, 1))$value), 0.75)
  writer <- summary_writer(withr::local_tempdir())
  writer$add_summary(summary_scalar("half", constant(1) / 2), 1)
  writer$add_scalar("two", constant(2), 1)
  writer$close()
  expect_identical(read_events(writer$logdir)$value, c(0.5, 2))
})

test_that("an operand is the variable as it was, and R's numbers take the dtype beside them", {
  w <- variable(c(1, 2), dtype = "float64")
  results <- list(w * 0.1, op_reshape(w, c(1, 2)), as_tensor(w), op_stop_gradient(w), TRUE + w)
  op_assign_add(w, c(10, 10))
  expected <- list(c(0.1, 0.2), c(1, 2), c(1, 2), c(1, 2), c(2, 3))
  expect_identical(lapply(results, as.double), expected)
  expect_identical(dtype_of(constant(1L) * 0.5), "float32")
  expect_identical(dtype_of(constant(1L) * 2), "int32")
})

test_that("variables that have taken different numbers of steps each keep their own rate", {
  optimizer <- optimizer_adam(learning_rate_schedule_exponential_decay(0.1, 1, 0.5))
  step <- function(...) {
    minimize(optimizer, Reduce(`+`, lapply(list(...), function(x) sum(x^2))))
  }
  together <- lapply(1:3, function(i) variable(c(1, -2)))
  step(together[[1]])
  do.call(step, together)
  do.call(step, together)
  step(together[[3]])
  for (i in 1:3) {
    alone <- variable(c(1, -2))
    for (count in seq_len(c(3, 2, 3)[[i]])) step(alone)
    expect_identical(as.array(together[[i]]), as.array(alone))
  }
})
