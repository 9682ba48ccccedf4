line_fn <- function(features, labels, mode) {
  fitted <- layer_dense(features, 1)
  if (mode == "infer") return(estimator_spec(mode, fitted))
  loss <- loss_mean_squared_error(labels, fitted)
  estimator_spec(mode, loss = loss, train_op = minimize(optimizer_adagrad(0.1), loss))
}
line_weights <- list("dense/kernel" = matrix(c(2, -1)), "dense/bias" = 0.5)
line_values <- 2 * scaled_cars$wt - scaled_cars$hp + 0.5
predicted <- function(model) unlist(predict(model, cars_input())[[1]])

test_that("given weights predict, evaluate and export with no training", {
  model <- set_weights(estimator(line_fn), line_weights)
  expect_close(predicted(model), line_values)
  expect_close(predicted(unserialize(serialize(model, NULL))), line_values)
  expect_close(c(predictor(model)(scaled_cars[c("wt", "hp")])), line_values)
  expect_close(evaluate(model, cars_input())$loss, mean((line_values - scaled_cars$mpg)^2))
  folder <- export_savedmodel(model, withr::local_tempfile(), cars_input())
  stored <- read_checkpoint(file.path(folder, "variables", "variables"))
  expect_close(lapply(stored, c)[names(line_weights)], lapply(line_weights, c))
})

test_that("training starts from given weights, and initialises the rest", {
  model <- set_weights(estimator(line_fn), line_weights[1])
  expect_refused(predicted(model), "gave it no `dense/bias`", "checkpoint_mismatch")
  history <- train(model, cars_input(batch_size = 32))
  expect_close(evaluate(model, cars_input())$global_step, 1)
  expect_close(history$losses$mean_losses[[1]], mean((line_values - 0.5 - scaled_cars$mpg)^2))
  expect_false(isTRUE(all.equal(get_weights(model)[["dense/kernel"]], line_weights[[1]])))
})

test_that("a trained model takes new weights, or none of them", {
  model <- trained(estimator(line_fn), cars_input())
  before <- get_weights(model)
  expect_named(before, c("dense/bias", "dense/kernel"))
  scorer <- predictor(model)
  old <- predict(model, scaled_cars)
  expect_refused(
    set_weights(model, c(line_weights, "dense/kernal" = 1)), "nearest is `dense/kernel`",
    "not_found"
  )
  expect_refused(
    set_weights(model, list("dense/kernel" = t(1:2))), "Transpose", "checkpoint_mismatch"
  )
  expect_refused(
    set_weights(model, list("dense/kernel" = matrix(1:2), "dense/bias" = 1e300)), "dense/bias"
  )
  expect_identical(get_weights(model), before)
  set_weights(model, line_weights)
  expect_close(unlist(predict(model, scaled_cars), use.names = FALSE), line_values)
  expect_close(c(scorer(scaled_cars)), unlist(old, use.names = FALSE))
})

test_that("a canned model's weights carry over, and a misspelt name stops training", {
  source <- trained_cars_model()
  expect_identical(predicted(set_weights(cars_model(), get_weights(source))), predicted(source))
  misspelt <- set_weights(estimator(line_fn), list("dense/bais" = 1))
  expect_refused(train(misspelt, cars_input()), "nearest is `dense/bias`", "not_found")
})

test_that("an untrained model does not take levels or words from the data that it predicts", {
  data <- list(kind = factor(c("a", "b")))
  model <- estimator(
    function(features, mode) estimator_spec(mode, layer_embedding(features$kind, 2, 1))
  )
  set_weights(model, list("embedding/embeddings" = matrix(1:2)))
  expect_refused(predict(model, input_fn(data, "kind")), "no codes for the levels", "bad_data")
  canned <- linear_regressor(column_categorical_with_vocabulary_list("kind"))
  weights <- get_weights(trained(canned, input_fn(c(data, list(y = 1:2)), "kind", "y")))
  fresh <- set_weights(linear_regressor(column_categorical_with_vocabulary_list("kind")), weights)
  expect_error(predict(fresh, input_fn(data, "kind")), "vocabulary", class = "tenterhook_error")
})

test_that("new weights void a solved model's standard errors", {
  model <- fit(linear_regressor(), mpg ~ wt, mtcars)
  expect_true(is.matrix(vcov(model)))
  set_weights(model, lapply(get_weights(model), `*`, 2))
  expect_error(vcov(model), "solved", class = "tenterhook_error")
})

test_that("eager layers take weights too", {
  layer <- layer_dense(units = 1)
  x <- as.matrix(scaled_cars[c("wt", "hp")])
  set_weights(trainable_variables(layer(x)), line_weights)
  expect_close(as.vector(layer(x)), line_values)
})

test_that("a trainer evaluates, predicts, exports and takes its own steps", {
  model <- function(features, labels, is_training) {
    fitted <- layer_dense(layer_dropout(features, 0.1, training = is_training), 1)
    if (is.null(labels)) return(list(predictions = fitted))
    loss <- loss_mean_squared_error(labels, fitted)
    step <- minimize(optimizer_sgd(0.05), loss)
    count <- op_assign_add(variable(0L, name = "count", trainable = FALSE), 1L)
    list(
      loss = loss, metrics = list(error = metric_mean_absolute_error(labels, fitted)),
      run_step = function(session) for (i in 1:2) session$run(list(step, count))
    )
  }
  job <- line_trainer(model = model, max_epoch = 5)
  train(job)
  expect_equal(c(job$global_step, get_weights(job)$count), c(15, 30))
  expect_lt(evaluate(job, cars_input())$error, 0.5)
  set_weights(job, line_weights)
  expect_close(job$session$run("dense/bias"), 0.5)
  expect_close(predicted(job), line_values)
  expect_close(c(predictor(job)(scaled_cars)), line_values)
  expect_close(evaluate(job, cars_input())$error, mean(abs(line_values - scaled_cars$mpg)))
  expect_true(file.exists(export_onnx(job, withr::local_tempfile())))
  expect_true(holds_saved_model(export_savedmodel(job, withr::local_tempfile())))
})

test_that("several responses are one matrix of labels, and each has its name", {
  data <- transform(iris, Species = as.character(Species))
  model_fn <- function(features, labels, mode) {
    hidden <- layer_dense(features, 8, activation = "tanh")
    logits <- layer_dense(hidden, 3)
    width <- layer_dense(hidden, 1)
    expect_identical(list(dim(labels), labels$Species$dtype), list(c(NA, 2L), tf$int32))
    loss <- loss_sparse_categorical_crossentropy(labels$Species, logits, from_logits = TRUE) +
      loss_mean_squared_error(labels[["Petal.Width"]], width)
    metrics <- list(
      accuracy = metric_accuracy(labels$Species, op_argmax(logits, 2)),
      code = metric_mean(labels$Species)
    )
    estimator_spec(mode, NULL, loss, minimize(optimizer_adam(0.05), loss), metrics)
  }
  for (source in list(data, csv_of(data))) {
    folder <- withr::local_tempfile()
    train(
      estimator(model_fn, folder),
      input_fn(source, 1:3, c("Species", "Petal.Width"), num_epochs = 150)
    )
    model <- estimator(model_fn, folder)
    last <- suppressMessages(
      evaluate(model, input_fn(data[101:150, ], 1:3, c("Petal.Width", "Species")))
    )
    expect_equal(last$code, 2)
    expect_gt(last$accuracy, 0.6)
  }
  unknown <- input_fn(transform(data, Species = "rose"), 1:3, c("Species", "Petal.Width"))
  expect_refused(evaluate(model, unknown), "unknown label", "bad_data")
})
