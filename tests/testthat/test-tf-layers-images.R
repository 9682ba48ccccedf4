test_that("tf$layers' window layers are the package's own, under TensorFlow's names", {
  set.seed(1)
  for (rank in 1:3) {
    x <- do.call(random_array, as.list(c(2, rep(5, rank), 2)))
    member <- function(stem) tf$layers[[paste0(stem, rank, "d")]]
    own <- function(stem) match.fun(paste0("layer_", stem, "_", rank, "d"))
    expect_identical(
      compute(member("conv")(x, 3L, as.list(rep(2L, rank)), 2L, "SAME", activation = tf$nn$relu)),
      compute(own("conv")(x, 3, 2, 2, "same", activation = "relu"))
    )
    for (stem in c("max_pooling", "average_pooling")) {
      expect_identical(
        compute(member(stem)(x, 3L, 2L, "same")), compute(own(stem)(x, 3, 2, "same"))
      )
    }
  }
  expect_refused(tf$layers$max_pooling3d(x, 2L), "`strides` must be given")
  expect_refused(tf$layers$conv3d(x, 1L, 1L, data_format = "channels_first"), "", "unavailable")
})

test_that("a convolution is reused only with the same settings", {
  in_graph({
    x <- placeholder(shape = c(NA, 5, 2))
    tf$layers$conv1d(x, 3L, 2L, name = "c", use_bias = FALSE)
    tf$layers$conv1d(x, 3L, 2L, name = "c", use_bias = FALSE, reuse = TRUE)
    expect_length(trainable_variables(), 1)
    expect_refused(tf$layers$conv1d(x, 4L, 2L, name = "c", reuse = TRUE), "has filters = 3")
  })
})

test_that("a script's control dependencies run with its train op, each once", {
  graph <- new_graph()
  with_graph(graph, {
    x <- tf$constant(cbind(c(2, 4)))
    y <- tf$layers$batch_normalization(x, momentum = 0.5, training = TRUE, name = "norm")
    stored <- tf$layers$batch_normalization(x, momentum = 0.5, name = "norm", reuse = TRUE)
    count <- tf$Variable(0, trainable = FALSE)
    updates <- c(tf$get_collection(tf$GraphKeys$UPDATE_OPS), tf$assign_add(count, 1))
    with(tf$control_dependencies(updates), {
      train_op <- tf$train$GradientDescentOptimizer(0)$minimize(tf$reduce_sum(y))
    })
    expect_refused(
      with(tf$control_dependencies(updates), tf$identity(y)), "$minimize", "unavailable"
    )
  })
  session <- new_session(graph)
  session$run(train_op)
  expect_close(session$run(list(count, stored)), list(1, cbind(c(0.5, 2.5)) / sqrt(1.001)))
})
