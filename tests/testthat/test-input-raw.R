as_bytes <- function(data) lapply(data, function(x) `storage.mode<-`(x, "raw"))

pixels <- withr::with_seed(1, list(
  x = matrix(as.double(sample(0:255, 120 * 20, TRUE)), 120), z = as.double(sample(0:20, 120, TRUE)),
  y = rep(0:2, 40)
))
pixel_bytes <- as_bytes(pixels)

pixel_model <- function(...) {
  columns <- list(
    column_numeric("x", shape = 20, normalizer_fn = function(x) x / 255), column_numeric("z")
  )
  dnn_classifier(4, columns, n_classes = 3, config = run_config(tf_random_seed = 1, ...))
}

pixel_input <- function(data, ...) input_fn(data, c("x", "z"), "y", batch_size = 32, ...)

test_that("a raw array reaches a model as its numbers, in any order of rows", {
  cube <- array(as.raw(c(0, 255, 1:22)), c(2, 3, 4))
  input <- input_fn(list(x = cube), "x", shuffle = FALSE, num_epochs = 2, batch_size = 2)
  seen <- next_batch(as_iterator(input))$features$x
  expect_identical(dtype_of(seen), "float32")
  expect_identical(as.array(seen), `storage.mode<-`(cube, "double"))

  expected <- variable_value(trained(pixel_model(), pixel_input(pixels, num_epochs = 2)))
  mixed <- replace(pixels, "x", pixel_bytes["x"])
  framed <- data.frame(x = I(pixel_bytes$x), z = pixel_bytes$z, y = pixel_bytes$y)
  for (data in list(pixel_bytes, mixed, framed)) {
    input <- pixel_input(data, num_epochs = 2)
    expect_type(prepare_run(pixel_model(), input(NULL), "train")$columns[[1]]$values, "raw")
    expect_identical(variable_value(trained(pixel_model(), input)), expected)
  }
})

test_that("a model takes bytes and numbers alike, whichever it was trained on", {
  model <- trained(pixel_model(), pixel_input(pixel_bytes))
  expect_identical(predict(model, pixel_bytes), predict(model, pixels))
  expect_identical(evaluate(model, pixel_input(pixel_bytes)), evaluate(model, pixel_input(pixels)))
  score <- predictor(unserialize(serialize(model, NULL)))
  expected <- score(pixels)
  expect_identical(score(pixel_bytes), expected)
  expect_identical(score(cbind(pixel_bytes$x, pixel_bytes$z, deparse.level = 0)), expected)
  dependence <- function(data) partial_dependence(model, data, "z", points = 3)
  expect_identical(dependence(pixel_bytes), dependence(pixels))
  inputs <- plan_export(model)$inputs
  expect_identical(vapply(inputs, `[[`, "", "dtype"), c(x = "float32", z = "float32"))
})

test_that("fit() gives the same model for bytes as for their numbers", {
  for (make in list(linear_regressor, function() boosted_trees_regressor(n_trees = 3))) {
    predicted <- function(data) {
      predict(withr::with_seed(1, fit(make(), y ~ x + z, data, validation = 0)), data)
    }
    expect_identical(predicted(pixel_bytes), predicted(pixels))
  }
})

test_that("bytes work with replicas, and a run on them resumes exactly", {
  weights_from <- function(data, ...) {
    variable_value(trained(pixel_model(...), pixel_input(data, num_epochs = 2)))
  }
  mirrors <- mirrored_strategy(c("cpu", "cpu"))
  expect_identical(
    weights_from(pixel_bytes, train_distribute = mirrors),
    weights_from(pixels, train_distribute = mirrors)
  )
  model <- pixel_model()
  input <- pixel_input(pixel_bytes, num_epochs = 2)
  expect_error(train(model, input, hooks = at_step(3, function(context) stop("Halt"))), "Halt")
  expect_message(train(model, input), "after step 3")
  expect_identical(variable_value(model), weights_from(pixels))
})

test_that("a stream can hold bytes, but can't change between bytes and numbers", {
  stream_of <- function(...) {
    frames <- list(...)
    generator_dataset(function() {
      left <- frames
      function() {
        on.exit(left <<- left[-1])
        if (length(left) > 0) left[[1]]
      }
    })
  }
  weights_from <- function(data) {
    variable_value(trained(pixel_model(), pixel_input(stream_of(data, data))))
  }
  expect_identical(weights_from(pixel_bytes), weights_from(pixels))
  expect_refused(stream_of(pixel_bytes, pixels), "`x`", "bad_data")
  expect_refused(stream_of(pixel_bytes["z"], list(z = NA)), "`z`", "bad_data")
})

test_that("as categories, bytes and numbers don't stand in for each other", {
  trained_on <- function(data) {
    column <- column_categorical_with_vocabulary_list("z")
    trained(linear_regressor(column), input_fn(data, "z", "y"))
  }
  expect_refused(predict(trained_on(pixels), pixel_bytes), "must hold numbers", "bad_data")
  expect_refused(predict(trained_on(pixel_bytes), pixels), "must hold raw bytes", "bad_data")
})

test_that("a vocabulary may spell raw labels as numbers or in hexadecimal", {
  weights_from <- function(data, words) {
    model <- linear_classifier(column_numeric("z"), n_classes = 3, label_vocabulary = words)
    variable_value(trained(model, input_fn(data, "z", "y", shuffle = FALSE)))
  }
  expected <- weights_from(pixels, c("2", "0", "1"))
  expect_identical(weights_from(pixel_bytes, c("2", "0", "1")), expected)
  expect_identical(weights_from(pixel_bytes, c("02", "00", "01")), expected)
})

test_that("an eager input layer and residuals take bytes", {
  expect_identical(as.double(input_layer(pixel_bytes, column_numeric("z"))), pixels$z)
  model <- fit(linear_regressor(), y ~ z, pixels)
  residuals_of <- function(data) generics::augment(model, list2DF(data[c("y", "z")]))$.resid
  expect_equal(residuals_of(pixel_bytes), unname(stats::residuals(stats::lm(y ~ z, pixels))))
})
