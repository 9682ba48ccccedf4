groups <- data.frame(g = rep(c("a", "b"), 20), y = rep(c(0, 10), 20))

warnings_of <- function(code) gsub("\\s+", " ", testthat::capture_warnings(code))

test_that("unknown categories give one warning, with the column, the count and an example", {
  new_data <- data.frame(g = c("A", "a", "A", NA, "B"), y = 1)
  models <- list(linear_regressor(), dnn_regressor(2), boosted_trees_regressor(n_trees = 2))
  for (model in lapply(models, fit, y ~ g, groups, epochs = 12)) {
    score <- predictor(model)
    said <- c(
      warnings_of(predict(model, new_data)), warnings_of(predict(model, csv_of(new_data))),
      warnings_of(score(new_data)), warnings_of(score(new_data)),
      warnings_of(evaluate(model, input_fn(y ~ g, data = csv_of(new_data), num_epochs = 3)))
    )
    expect_length(said, 5)
    expect_match(said, 'Column `g` has 3 values that the model does not know, such as "A"')
    expect_warning(predict(model, new_data), class = "tenterhook_unknown_values")
    expect_no_warning(export_onnx(model, withr::local_tempfile()))
  }
})

test_that("unknown categories pass in silence where they are to be expected", {
  columns <- list(
    column_categorical_with_hash_bucket("g", hash_bucket_size = 9),
    column_categorical_with_vocabulary_list("g", num_oov_buckets = 1),
    column_categorical_with_vocabulary_list("g", default_value = 0)
  )
  for (column in columns) {
    model <- trained(linear_regressor(column), input_fn(y ~ g, data = groups))
    expect_no_warning(predict(model, list(g = "new")))
  }
  ids <- data.frame(g = paste0("user", c(1:60, 1:30)), y = 1:90)
  expect_no_warning(predict(fit(linear_regressor(), y ~ g, ids, epochs = 1), list(g = "new")))
  # The one rare town is left out of the vocabulary, but was in the training data.
  towns <- data.frame(g = c(rep(letters, 5), "rare"), y = 1:131)
  model <- fit(linear_regressor(), y ~ g, towns, epochs = 1)
  expect_no_warning(predict(model, towns))
  expect_warning(predict(model, list(g = "new")), "does not know")
})

test_that("a value beyond float32 is an error, and an infinite one is mentioned", {
  for (model in list(linear_regressor(), boosted_trees_regressor(n_trees = 2))) {
    fitted <- fit(model, mpg ~ wt, mtcars, epochs = 12)
    score <- predictor(fitted)
    score(list(wt = 1))
    expect_refused(predict(fitted, list(wt = c(1, 1e39))), "has 1e+39 in row 2", "bad_data")
    expect_refused(score(list(wt = -1e39)), "too large for float32", "bad_data")
    expect_match(warnings_of(score(list(wt = Inf))), "takes as missing, such as Inf")
  }
  input <- input_fn(mpg ~ wt, data = list(wt = 1e39, mpg = 1))
  model <- linear_regressor(column_numeric("wt", default_value = 0))
  expect_refused(train(model, input), "too large for float32", "bad_data")
})

test_that("a row in which the model overflows predicts NA, and no class", {
  model <- fit(linear_classifier(), Species ~ ., iris, epochs = 100, validation = 0)
  rows <- transform(iris[1:2, ], Petal.Width = c(0.2, 3e38))
  expect_warning(classes <- predict(model, rows)$.pred_class, "first row 2")
  expect_identical(as.character(classes), c("setosa", NA))
})

test_that("train() warns of a response that float32 can't resolve", {
  input <- function(offset) input_fn(I(mpg + offset) ~ wt, data = mtcars)
  expect_warning(train(linear_regressor(column_numeric("wt")), input(1e9)), "float32 holds its")
  expect_no_warning(train(linear_regressor(column_numeric("wt")), input(2000)))
})

test_that("random ops in prediction follow R's seed, unless the config has one", {
  noise <- function(features) list(x = op_random_uniform(1) + features$x)
  draw <- function(model, seed) withr::with_seed(seed, predict(model, list(x = 0))$.pred_x)
  model <- trained(echo_model(noise), input_fn(list(x = 0), x))
  expect_identical(draw(model, 1), draw(model, 1))
  expect_false(draw(model, 1) == draw(model, 2))
  model$estimator$config$tf_random_seed <- 5
  expect_identical(draw(model, 1), draw(model, 2))
  plain <- trained_cars_model()
  before <- .Random.seed
  predict(plain, cars_input())
  expect_identical(.Random.seed, before)
})
