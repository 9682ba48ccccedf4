test_that("output shapes follow the window, known or not", {
  in_graph({
    images <- placeholder(shape = c(NA, 28, NA, 3))
    expect_equal(dim(layer_conv_2d(images, 8, 3)), c(NA, 26, NA, 8))
    expect_equal(dim(layer_conv_2d(images, 8, 3, strides = 3, padding = "same")), c(NA, 10, NA, 8))
    expect_equal(dim(layer_conv_2d(images, 8, c(5, 1), dilation_rate = 2)), c(NA, 20, NA, 8))
    expect_equal(dim(layer_average_pooling_2d(images, 3)), c(NA, 9, NA, 3))
    expect_equal(dim(layer_global_max_pooling_2d(images)), c(NA, 3))
    expect_equal(dim(layer_flatten(placeholder(shape = c(NA, 2, 3, 4)))), c(NA, 24))
  })
})

test_that("one graph takes images of any size, and empty batches", {
  graph <- new_graph()
  y <- with_graph(graph, {
    placeholder(shape = c(NA, NA, NA, 1), name = "x") |>
      layer_conv_2d(1, 2, kernel_initializer = "ones") |>
      layer_global_average_pooling_2d() |>
      layer_flatten()
  })
  session <- new_session(graph)
  expect_close(session$run(y, list(x = array(1, c(2, 3, 5, 1)))), cbind(c(4, 4)))
  expect_close(session$run(y, list(x = array(2, c(1, 9, 2, 1)))), cbind(8))
  expect_equal(dim(session$run(y, list(x = array(0, c(0, 3, 3, 1))))), c(0, 1))
  expect_refused(session$run(y, list(x = array(0, c(1, 1, 3, 1)))), "conv2d")
})

test_that("a convolution agrees with stats::filter(), and a causal one never looks ahead", {
  set.seed(1)
  for (size in 1:5) {
    x <- rnorm(12)
    taps <- rnorm(size)
    y <- layer_conv_1d(
      array(x, c(1, 12, 1)), 1, size, padding = "causal", use_bias = FALSE,
      kernel_initializer = initializer_constant(if (size > 1) array(taps, c(size, 1, 1)) else taps)
    )
    expected <- stats::filter(c(numeric(size - 1), x), rev(taps), sides = 1)[size - 1 + 1:12]
    expect_close(c(as.array(y)), expected)
  }
})

test_that("of equal maxima the first gets the gradient, and a NaN is passed on", {
  x <- constant(array(c(2, 2, 1, 1), c(1, 4, 1)))
  expect_equal(c(as.array(gradients(sum(layer_max_pooling_1d(x)), list(x))[[1]])), c(1, 0, 1, 0))
  expect_equal(c(as.array(layer_max_pooling_1d(array(c(NaN, 1, 1, NaN), c(1, 4, 1))))), c(NaN, NaN))
})

test_that("a shape mistake names the layer and the shapes", {
  in_graph({
    images <- placeholder(shape = c(NA, 4, 6, 3))
    shared <- layer_conv_2d(filters = 2, kernel_size = 3, name = "shared")
    shared(images)
    expect_snapshot(error = TRUE, {
      layer_conv_2d(images, 8, 5)
      layer_conv_2d(images, 8, 3, dilation_rate = 2, name = "wide")
      layer_max_pooling_2d(images, c(2, 7))
      layer_conv_3d(images, 8, 1)
      layer_reshape(images, c(5, NA))
      shared(placeholder(shape = c(NA, 4, 6, 1)))
    })
  })
})

test_that("bad settings are refused", {
  images <- array(0, c(1, 4, 4, 1))
  expect_refused(layer_conv_2d(images, 2), "`kernel_size` must be given")
  expect_refused(layer_conv_2d(images, 2, c(1, 2, 3)), "`kernel_size` must be one positive")
  expect_refused(layer_conv_2d(images, 2, 2, strides = 0), "`strides`")
  expect_refused(layer_conv_2d(images, 2, 2, padding = "causal"), "`padding`")
  expect_refused(
    layer_conv_2d(images, 2, 2, use_bias = FALSE, bias_initializer = "ones"), "no bias"
  )
  expect_refused(layer_max_pooling_2d(images, 1.5), "`pool_size`")
})

test_that("a convolutional estimator learns, and gives the same bits on two threads", {
  set.seed(1)
  is_upright <- rep(0:1, 64)
  images <- array(rnorm(128 * 144, sd = 0.3), c(128, 12, 12))
  for (i in 1:128) {
    at <- sample(12, 1)
    if (is_upright[[i]] == 1) images[i, , at] <- 2 else images[i, at, ] <- 2
  }
  input <- function(...) input_fn(list(x = images, y = is_upright), "x", "y", batch_size = 64, ...)
  model_fn <- function(features, labels, mode) {
    logits <- layer_reshape(features$x, c(12, 12, 1)) |>
      layer_conv_2d(16, 3, padding = "same") |>
      layer_batch_normalization(momentum = 0.5) |>
      op_relu() |>
      layer_max_pooling_2d() |>
      layer_conv_2d(16, 3, activation = "relu") |>
      layer_global_max_pooling_2d() |>
      layer_dense(2)
    loss <- loss_sparse_categorical_crossentropy(labels, logits, from_logits = TRUE)
    estimator_spec(
      mode, loss = loss, train_op = minimize(optimizer_adam(0.01), loss),
      eval_metric_ops = list(accuracy = metric_accuracy(labels, op_argmax(logits, 2)))
    )
  }
  models <- lapply(1:2, function(threads) {
    config <- run_config(tf_random_seed = 1, session_config = session_config(threads = threads))
    trained(estimator(model_fn, config = config), input(num_epochs = 15))
  })
  expect_identical(variable_value(models[[1]]), variable_value(models[[2]]))
  expect_equal(evaluate(models[[1]], input())$accuracy, 1)
})
