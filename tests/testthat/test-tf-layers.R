contrib <- tf$contrib$layers

names_built_by <- function(build) {
  in_graph({
    build(placeholder(shape = c(NA, 4)))
    names(trainable_variables())
  })
}

test_that("layers name their variables as TensorFlow does, through a pipe too", {
  expect_identical(
    names_built_by(function(x) {
      x %>%
        tf$layers$dense(3L) %>%
        tf$layers$dense(2L, use_bias = FALSE) %>%
        tf$layers$dense(1L, name = "out")
    }),
    c("dense/kernel", "dense/bias", "dense_1/kernel", "out/kernel", "out/bias")
  )
  expect_identical(
    names_built_by(function(x) {
      x %>%
        contrib$fully_connected(2L) %>%
        contrib$stack(contrib$fully_connected, c(3L, 2L), normalizer_fn = contrib$dropout) %>%
        contrib$stack(contrib$fully_connected, 2L, biases_initializer = NULL) %>%
        contrib$stack(contrib$fully_connected, list(list(2L, NULL)), scope = "fc")
    }),
    c(
      "fully_connected/weights", "fully_connected/biases", "Stack/fully_connected_1/weights",
      "Stack/fully_connected_2/weights", "Stack_1/fully_connected_1/weights", "fc/fc_1/weights",
      "fc/fc_1/biases"
    )
  )
})

test_that("layers apply the weights, the normalizer and the activation in that order", {
  x <- rbind(c(1, 2), c(-3, -4))
  ones <- tf$ones_initializer()
  expect_computes(tf$layers$dense(x, 1L, NULL, TRUE, ones, ones), cbind(c(4, -6)))
  expect_computes(tf$layers$dense(x, 1L, tf$tanh, kernel_initializer = ones), cbind(tanh(c(3, -7))))
  expect_computes(tf$layers$dense(x, 1L, "relu", kernel_initializer = ones), cbind(c(3, 0)))
  expect_computes(contrib$fully_connected(x, 1L, weights_initializer = ones), cbind(c(3, 0)))
  expect_computes(
    contrib$fully_connected(
      x, 1L, weights_initializer = ones, normalizer_fn = tf$multiply,
      normalizer_params = list(y = -2)
    ),
    cbind(c(0, 14))
  )
  expect_equal(as.array(tf$layers$dense(x, 1L, kernel_initializer = ones)), cbind(c(3, -7)))
})

test_that("a layer's weights are shared only when asked", {
  got <- compute({
    first <- tf$layers$dense(diag(2), 3L, name = "a", reuse = tf$AUTO_REUSE)
    expect_refused(tf$layers$dense(diag(2), 3L, name = "a"), "`name` is taken")
    expect_refused(tf$layers$dense(diag(2), 2L, name = "a", reuse = TRUE), "3 units and a bias")
    expect_refused(tf$layers$dense(diag(2), 3L, name = "b", reuse = TRUE), "`reuse`", "not_found")
    list(
      first, tf$layers$dense(2 * diag(2), 3L, name = "a", reuse = TRUE),
      tf$layers$dense(diag(2), 3L, tf$negative, name = "a", reuse = tf$AUTO_REUSE)
    )
  })
  expect_close(got[-1], list(2 * got[[1]], -got[[1]]))
})

test_that("each dropout has its own default and its own meaning of the number", {
  ones <- matrix(1, 100, 100)
  expect_keeps <- function(code, share) {
    values <- compute(code)
    expect_equal(mean(values > 0), share, tolerance = 0.05)
    expect_close(max(values), 1 / share)
  }
  expect_keeps(tf$nn$dropout(ones, 0.8), 0.8)
  expect_keeps(tf$nn$dropout(ones, rate = 0.2), 0.8)
  expect_keeps(tf$layers$dropout(ones, 0.2), 1)
  expect_keeps(tf$layers$dropout(ones, 0.2, training = constant(TRUE)), 0.8)
  expect_keeps(contrib$dropout(ones, 0.8), 0.8)
  expect_keeps(contrib$dropout(ones, 0.8, is_training = FALSE), 1)
  expect_setequal(colSums(compute(tf$nn$dropout(ones, 0.5, noise_shape = c(1, 100)))), c(0, 200))
  expect_refused(tf$nn$dropout(ones), "`keep_prob` or `rate`")
  expect_refused(tf$nn$dropout(ones, 0), "`keep_prob`")
  expect_refused(contrib$dropout(ones, is_training = NA), "`is_training`")
})

test_that("penalties have contrib's scale, and count only in the total loss", {
  graph <- new_graph()
  fetches <- with_graph(graph, {
    expect_refused(tf$losses$get_total_loss(), "no losses", "not_found")
    nothing <- tf$losses$get_regularization_loss()
    twos <- tf$constant_initializer(2)
    y <- tf$layers$dense(
      rbind(c(1, 1)), 1L, NULL, TRUE, twos, twos, contrib$l2_regularizer(0.1),
      contrib$l1_regularizer(0.5), name = "net"
    )
    loss <- tf$losses$mean_squared_error(5, y[1, ], scope = "fit")
    tf$losses$absolute_difference(0, 10, loss_collection = NULL)
    tf$losses$add_loss(0.25)
    step <- tf$train$GradientDescentOptimizer(0.1)$minimize(loss)
    list(
      nothing, tf$losses$get_regularization_loss("net"), tf$losses$get_total_loss(),
      tf$losses$get_total_loss(FALSE), tf$losses$get_total_loss(scope = "fit"), "fit/value"
    )
  })
  session <- new_session(graph)
  expect_close(unlist(session$run(fetches)), c(0, 1.4, 2.65, 1.25, 1, 1))
  session$run(step)
  expect_close(c(session$run("net/kernel")), c(1.8, 1.8))
  expect_refused(tf$losses$get_total_loss(), "only in a graph")
})

test_that("a loss whose weights are all 0 has a gradient of 0", {
  expect_computes({
    w <- variable(c(1, 2))
    gradients(tf$losses$mean_squared_error(c(0, 0), w, c(0, 0)), w)[[1]]
  }, c(0, 0))
})

test_that("layers, losses and metrics refuse bad arguments by their names", {
  x <- diag(2)
  expect_refused(tf$layers$dense("a", 1), "`inputs`")
  expect_refused(tf$layers$dense(x, 1, kernel_initializer = 1), "`kernel_initializer`")
  expect_refused(tf$layers$dense(x, 1, bias_constraint = 1), "`bias_constraint`")
  expect_refused(tf$layers$dense(x, 1, use_bias = FALSE, bias_initializer = "ones"), "no bias")
  expect_refused(contrib$fully_connected(x, 0), "`num_outputs`")
  expect_refused(contrib$fully_connected(x, 1, weights_regularizer = 1), "`weights_regularizer`")
  expect_refused(contrib$fully_connected(x, 1, normalizer_params = list(a = 1)), "`normalizer_fn`")
  expect_refused(contrib$fully_connected(x, 1, scope = 1), "`scope`")
  expect_refused(contrib$stack(x, tf$layers$dense, 2), "`layer`")
  expect_refused(contrib$l2_regularizer(-1), "`scale`")
  expect_refused(tf$losses$mean_squared_error(NULL, x), "`labels` must be a tensor")
  expect_refused(tf$losses$mean_squared_error(1:2, x), "`labels` has shape (2), but `predictions`")
  expect_refused(tf$losses$softmax_cross_entropy(0:1, x), "`onehot_labels` has shape (2)")
  expect_refused(tf$losses$log_loss(x, x, weights = 1:3), "`weights` has shape (3)")
  expect_refused(tf$losses$log_loss(x, x, reduction = "mean"), "`reduction`")
  expect_refused(tf$losses$log_loss(x, x, loss_collection = 1), "`loss_collection`")
  expect_refused(tf$metrics$accuracy(1, "a"), "`predictions`")
  expect_refused(tf$metrics$auc(1, 1, thresholds = 0.5), "`thresholds`", "unavailable")
})
