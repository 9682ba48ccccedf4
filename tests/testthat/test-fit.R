test_that("fit() leaves its argument alone, writes nothing and follows set.seed()", {
  model <- dnn_classifier(8)
  before <- list.files(tempdir(), recursive = TRUE)
  fit_iris <- function() quietly(withr::with_seed(1, fit(model, Species ~ ., iris)))
  fitted <- fit_iris()
  expect_output(print(model), "not yet")
  expect_identical(list.files(tempdir(), recursive = TRUE), before)
  expect_identical(variable_value(fit_iris()), variable_value(fitted))
  expect_gt(mean(predict(fitted, iris)$.pred_class == iris$Species), 0.9)
  expect_refused(train(model, iris_input()), "let `fit()` choose")
})

test_that("a linear fit finds lm()'s coefficients, on the scale of the data", {
  start <- as.POSIXct("2020-01-01", "UTC")
  data <- transform(mtcars, mpg = mpg * 1e4 + 1e6, at = start + 1e3 * qsec)
  fitted <- fit(linear_regressor(), mpg ~ wt + log(hp) + at, data, epochs = 3000)
  expected <- stats::lm(mpg ~ wt + log(hp) + at, data)
  expect_equal(coef(fitted), coef(expected), tolerance = 1e-3)
  expect_equal(predict(fitted, data)$.pred, unname(predict(expected)), tolerance = 1e-4)
  input <- input_fn(mpg ~ wt + log(hp) + at, data)
  expect_equal(evaluate(fitted, input)$average_loss, mean(expected$residuals^2), tolerance = 1e-3)
})

test_that("messy columns are imputed, marked, embedded or left out", {
  rows <- 400
  data <- data.frame(
    gappy = stats::rnorm(rows), flat = 1, void = NA, id = paste0("row", 1:rows),
    town = sample(paste0("town", 1:30), rows, TRUE), flag = sample(c(TRUE, FALSE, NA), rows, TRUE)
  )
  data$tags <- replicate(rows, sample(letters[1:3], sample(0:2, 1)), simplify = FALSE)
  data$y <- stats::runif(rows) < 0.3
  data$gappy[data$y] <- NA
  expect_message(fitted <- fit(dnn_classifier(8), y ~ ., data), "Left out `id`")
  expect_snapshot(fitted$estimator$model$network$columns[[6]])
  expect_identical(predict(fitted, data)$.pred_class, factor(data$y))
  data$town <- "unseen"
  expect_false(anyNA(without_surprises(predict(fitted, data, type = "prob"))))
})

test_that("classes come from the response, whatever its type", {
  responses <- list(
    factor(c("b", "a", "b"), c("b", "unused", "a")), c("yes", "no", "yes"), c(TRUE, FALSE, TRUE),
    c(10, 2, 10)
  )
  for (y in responses) {
    fitted <- fit(linear_classifier(), y ~ x, list(x = c(1, -1, 1), y = y), epochs = 200)
    expect_identical(predict(fitted, list(x = c(1, -1, 1)))$.pred_class, as.factor(y))
    probabilities <- predict(fitted, list(x = 1), type = "prob")
    expect_named(probabilities, paste0(".pred_", levels(as.factor(y))))
  }
})

test_that("the caller's choices stand", {
  model <- dnn_linear_combined_regressor(
    linear_feature_columns = column_numeric("wt"), linear_optimizer = "Ftrl", weight_column = "am",
    label_dimension = 2
  )
  steps <- recorder("global_step")
  fitted <- fit(
    model, cbind(mpg, qsec) ~ wt, mtcars, epochs = 2, batch_size = 8, hooks = steps$hook
  )
  # Of the 32 rows, 13 have a weight.
  expect_length(steps$results(), 4)
  expect_true("linear/linear_model/wt/weights/Ftrl" %in% variable_names(fitted))
  expect_named(predict(fitted, mtcars), c(".pred_mpg", ".pred_qsec"))
  weighted <- fit(linear_regressor(weight_column = "am"), mpg ~ ., mtcars[c("mpg", "wt", "am")])
  expect_equal(coef(weighted), coef(stats::lm(mpg ~ wt, mtcars, weights = am)), tolerance = 0.01)
})

test_that("validation stops the fit, on a split or on given rows", {
  noise <- function(rows) data.frame(x = random_array(rows, 20), y = stats::rnorm(rows))
  for (validation in list(NULL, noise(30))) {
    fitted <- quietly(fit(dnn_regressor(32), y ~ ., noise(120), validation = validation))
    expect_identical(training_history(fitted)$stop_reason, "early stopping")
  }
  whole <- fit(dnn_regressor(2), y ~ ., noise(128), validation = 0, epochs = 1)
  expect_identical(training_history(whole)$steps_run, 4)
})

test_that("a custom estimator can be fitted, and a second fit keeps the first's checkpoints", {
  directory <- withr::local_tempdir()
  model <- estimator(model_dir = directory, function(features, labels, mode) {
    fitted <- layer_dense(features, 1)
    if (mode == "infer") return(estimator_spec(mode, fitted))
    loss <- loss_mean_squared_error(labels, fitted)
    estimator_spec(mode, loss = loss, train_op = minimize(optimizer_sgd(0.1), loss))
  })
  fit(model, mpg ~ wt + hp, scaled_cars, epochs = 3)
  expect_message(fitted <- fit(model, mpg ~ scale(wt), scaled_cars, epochs = 200), "earlier-1")
  expected <- unname(stats::fitted(stats::lm(mpg ~ wt, scaled_cars)))
  expect_close(predict(fitted, scaled_cars[1:2, ])$.pred_predictions, expected[1:2], 1e-3)
  expect_identical(saved_steps(file.path(directory, "earlier-1")), 3)
})

test_that("bad input to fit() is named, with the row of the whole data", {
  data <- iris
  data$Species[[140]] <- NA
  expect_refused(fit(linear_classifier(), Species ~ ., data), "first in row 140", "bad_data")
  expect_refused(fit(linear_classifier(), mpg ~ wt, mtcars), "holds fractions", "bad_data")
  expect_refused(fit(linear_classifier(), am ~ wt, mtcars[1:3, ]), "only one class", "bad_data")
  expect_refused(fit(linear_regressor(), Species ~ ., iris), "is a factor", "bad_data")
  expect_refused(fit(linear_regressor(), mpg ~ wt, mtcars[0, ]), "no rows", "bad_data")
  expect_refused(fit(linear_regressor(), ~wt, mtcars), "a formula with a response")
  expect_refused(fit(linear_regressor(), mpg ~ wt, mtcars, validation = 1), "`validation`")
  expect_refused(fit(linear_regressor(), mpg ~ wt, mtcars, epoch = 1, steps = 1), "`steps`")
})

test_that("fitting a fitted model chooses again, and keeps what the caller chose", {
  refit <- function(model, ...) quietly(withr::with_seed(1, fit(model, ..., epochs = 20)))
  directory <- withr::local_tempdir()
  model <- linear_regressor(optimizer = "Adagrad", model_dir = directory)
  first <- refit(model, mpg ~ wt, mtcars)
  loaded <- load_estimator(directory)
  data <- transform(mtcars, wt = 1000 * wt)
  expected <- variable_value(refit(model, mpg ~ wt + hp, data))
  for (each in list(first, loaded)) {
    expect_identical(variable_value(refit(each, mpg ~ wt + hp, data)), expected)
  }
  two_classes <- refit(dnn_classifier(4), Species ~ ., droplevels(iris[1:100, ]))
  expect_length(predict(refit(two_classes, Species ~ ., iris), iris, type = "prob"), 3)
})

test_that("a column that is named like a chosen one does not displace it", {
  data <- data.frame(g = c("a", "b"), g_indicator = 1:32, x = c(NA, 1:31), y = c(5, 0))
  data$`x is missing` <- 32:1
  fitted <- fit(dnn_regressor(numeric()), y ~ ., data)
  expect_identical(summary(fitted)$layers$shape, "(6, 1)")
  expect_equal(predict(fitted, data)$.pred, data$y, tolerance = 0.01)
})

test_that("an empty row of a list of numbers is a missing value", {
  fit_on <- function(x) {
    withr::with_seed(1, fit(linear_regressor(), y ~ x, list(x = x, y = 1:4), epochs = 20))
  }
  for (x in list(c(1, 2, NA, 7), c(0.5, 2, NA, 7))) {
    cells <- replace(as.list(x), 3, list(NULL))
    expect_identical(coef(fit_on(cells)), coef(fit_on(x)))
    expect_identical(predict(fit_on(cells), list(x = cells[3])), predict(fit_on(x), list(x = NA)))
  }
  expect_refused(fit_on(list(0.5, NULL, c(1, 2), 3)), "2 values in row 3", "bad_data")
  expect_refused(fit_on(list(c(1, 2), 0.5, 1, 3)), "2 values in row 1", "bad_data")
  expect_named(coef(fit_on(list(1:2, 1, NULL, 2))), c("(Intercept)", "x=1", "x=2"))
})

test_that("an integer64 response holds classes", {
  skip_if_not_installed("bit64")
  labels <- c("-1", "7", "9007199254740993")
  data <- data.frame(x = rep(c("a", "b", "c"), 40), y = bit64::as.integer64(rep(labels, 40)))
  fitted <- quietly(fit(linear_classifier(), y ~ x, data, epochs = 30))
  expect_identical(predict(fitted, data[1:3, ])$.pred_class, factor(labels, labels))
})

test_that("fit() names a useless predictor and a class without a name", {
  data <- data.frame(id = paste0("row", 1:20), x = 1:20, y = addNA(factor(c("a", "b"))))
  expect_refused(quietly(fit(linear_classifier(), y ~ id, data)), "twice in `id`", "bad_data")
  fitted <- fit(linear_classifier(), y ~ x, data, epochs = 1)
  expect_named(predict(fitted, data, type = "prob"), c(".pred_a", ".pred_b"))
  data$y[3] <- NA
  expect_refused(
    fit(linear_classifier(), y ~ x, data), "`y` has the level `NA`, first in row 3", "bad_data"
  )
})

test_that("a predictor prints a summary", {
  expect_snapshot(predictor(fit(linear_regressor(), mpg ~ wt + log(hp), mtcars, epochs = 1)))
})

test_that("patience holds out rows of a small table too, and is refused with none", {
  steps <- function(...) {
    fitted <- withr::with_seed(1, quietly(fit(dnn_regressor(8), mpg ~ ., mtcars, ...)))
    training_history(fitted)$steps_run
  }
  expect_lt(steps(patience = 1), steps(patience = 5))
  expect_refused(steps(patience = 1, validation = 0), "needs a `validation` above 0")
})
