batch <- cbind(c(1, 2, 6), c(10, 30, 50))
batch_variance <- c(14, 800) / 3

moving <- function(session, layer = "norm") {
  unname(session$run(as.list(paste0(layer, c("/moving_mean", "/moving_variance")))))
}

test_that("minimize() moves the statistics of the layers that its loss depends on, once", {
  graph <- new_graph()
  with_graph(graph, {
    norm <- function(x, name) {
      layer_batch_normalization(x, momentum = 0.9, training = TRUE, name = name)
    }
    y <- norm(constant(batch), "norm")
    norm(placeholder(shape = c(NA, 2)) + y, "later")
    loss <- sum(y^3)
    step <- op_group(minimize(optimizer_sgd(), loss), minimize(optimizer_sgd(), loss))
  })
  session <- new_session(graph)
  session$run(loss)
  expect_close(moving(session), list(c(0, 0), c(1, 1)))
  expect_warning(session$run(step), "var_list")
  expect_close(moving(session), list(0.1 * colMeans(batch), 0.9 + 0.1 * batch_variance))
  expect_close(moving(session, "later"), list(c(0, 0), c(1, 1)))
})

test_that("a tensor can switch between the batch's statistics and the stored ones", {
  graph <- new_graph()
  with_graph(graph, {
    training <- placeholder(tf$bool, name = "training")
    y <- layer_batch_normalization(batch, momentum = 0, name = "norm", training = training)
    step <- minimize(optimizer_sgd(0), sum(y))
  })
  session <- new_session(graph)
  expect_close(session$run(list(y, step), list(training = FALSE))[[1]], batch / sqrt(1.001))
  expect_close(moving(session), list(c(0, 0), c(1, 1)))
  standard <- session$run(list(y, step), list(training = TRUE))[[1]]
  expect_close(colMeans(standard^2), c(1, 1), tolerance = 1e-3)
  expect_close(session$run(y, list(training = FALSE)), standard)
})

test_that("an eager layer learns its statistics only from finite batches in training", {
  layer <- layer_batch_normalization(momentum = 0)
  expect_close(as.array(layer(batch)), batch / sqrt(1.001))
  standard <- as.array(layer(batch, training = TRUE))
  layer(batch * NaN, training = TRUE)
  layer(batch[0, ], training = TRUE)
  expect_close(as.array(layer(batch)), standard)
  frozen <- layer_batch_normalization(batch, trainable = FALSE, training = TRUE)
  expect_close(as.array(frozen), batch / sqrt(1.001))
})

test_that("a column far from zero keeps its digits", {
  set.seed(1)
  x <- cbind(1e4 + round(rnorm(5000) * 64) / 64)
  expected <- (x - mean(x)) / sqrt(mean((x - mean(x))^2) + 0.001)
  expect_lt(max(abs(as.array(layer_batch_normalization(x, training = TRUE)) - expected)), 1e-3)
})

test_that("center and scale leave out their weights", {
  in_graph({
    layer_layer_normalization(batch, center = FALSE, name = "a")
    layer_batch_normalization(batch, scale = FALSE, name = "b")
    expect_named(trainable_variables(), c("a/gamma", "b/beta"))
  })
  expect_refused(
    layer_layer_normalization(batch, scale = FALSE, gamma_initializer = "zeros"), "gamma"
  )
  expect_refused(layer_layer_normalization(batch, axis = 3), "`layer_normalization`")
  expect_refused(layer_batch_normalization(batch, axis = 1), "after the batch")
  expect_refused(layer_batch_normalization(batch, momentum = 2), "`momentum`")
})

test_that("a canned network normalizes under TensorFlow's names, and resumes exactly", {
  input <- iris_input(batch_size = 16, num_epochs = 3)
  whole <- trained(noisy_model(batch_norm = TRUE), input)
  prefix <- "dnn/hiddenlayer_0/batchnorm_0/"
  values <- variable_value(whole, paste0(prefix, c("gamma", "beta", "moving_mean")))
  expect_true(all(vapply(values, function(x) length(x) == 8 && any(x != 0), NA)))

  directory <- withr::local_tempdir()
  expect_error(train(noisy_model(directory, batch_norm = TRUE), input, hooks = fail_at(10)))
  resumed <- quietly(trained(noisy_model(directory, batch_norm = TRUE), input))
  expect_identical(variable_value(resumed), variable_value(whole))
  expect_identical(predict(load_estimator(directory), iris), predict(whole, iris))
  expect_refused(iris_model(batch_norm = NA), "`batch_norm`")
  expect_refused(
    dnn_linear_combined_regressor(linear_feature_columns = column_numeric("x"), batch_norm = TRUE),
    "`batch_norm`"
  )
})

test_that("fit() settles the statistics within a short run", {
  set.seed(1)
  fitted <- quietly(fit(dnn_classifier(16, batch_norm = TRUE), Species ~ ., iris))
  expect_gt(mean(predict(fitted, iris)$.pred_class == iris$Species), 0.9)
})
