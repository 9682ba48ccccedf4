heavy_cars <- mtcars[mtcars$wt > 3.5, ]

test_that("an input function's terms keep what they took from the training data", {
  formulas <- list(
    mpg ~ scale(wt), mpg ~ poly(wt, 2) + hp, mpg ~ splines::ns(wt, 2), scale(mpg) ~ wt
  )
  for (formula in formulas) {
    directory <- withr::local_tempdir()
    fitted <- fit(linear_regressor(model_dir = directory), formula, mtcars, epochs = 50)
    expected <- predict(fitted, mtcars)$.pred[mtcars$wt > 3.5]
    truth <- stats::model.frame(formula, mtcars)[[1]][mtcars$wt > 3.5]
    error <- mean((truth - expected)^2)
    input <- input_fn(formula, heavy_cars)
    for (model in list(fitted, load_estimator(directory))) {
      expect_close(unlist(predict(model, input)$predictions), expected)
      expect_equal(evaluate(model, input)$average_loss, error, tolerance = 1e-4)
    }
  }
})

test_that("training on goes by the first input's terms", {
  model <- linear_regressor(column_numeric("scale(wt)"))
  train(model, input_fn(mpg ~ scale(wt), mtcars))
  for (each in list(model, load_estimator(model_dir(model)))) {
    record <- recorder("features/scale(wt)")
    quietly(train(each, input_fn(mpg ~ scale(wt), mtcars[1, ]), hooks = record$hook))
    scaled <- scale(mtcars$wt)[[1]]
    expect_close(c(record$results()[[1]]), scaled)
    expect_close(predict(each, mtcars[1, ])$.pred, sum(coef(each) * c(1, scaled)))
  }
})

test_that("validation rows go through the training rows' terms", {
  two <- mtcars[1:2, ]
  fitted <- quietly(
    fit(linear_regressor(), mpg ~ poly(wt, 2), mtcars, validation = two, epochs = 5)
  )
  error <- mean((predict(fitted, two)$.pred - two$mpg)^2)
  expect_equal(training_history(fitted)$evaluations$average_loss, error, tolerance = 1e-4)
})

test_that("a term reads the columns and the constants that it first read", {
  power <- 2
  data <- data.frame(hp = 1:9, time = 9:1, y = 1:9)
  fitted <- fit(linear_regressor(), y ~ I(hp^power) + log(time), data, epochs = 5)
  hp <- c(50, 60)
  expect_refused(predict(fitted, list(time = 1:2)), "no column `hp`", "not_found")
  expect_refused(predict(fitted, list(hp = 1:2)), "no column `time`", "not_found")
  expect_identical(predict(fitted, cbind(data, power = 5)), predict(fitted, data))

  outside <- 1:9
  fitted <- fit(linear_regressor(), y ~ I(hp * outside), data, epochs = 5)
  expect_refused(predict(fitted, data[1, ]), "`I(hp * outside)` has 9 rows", "bad_data")
  expect_refused(input_fn(data$y ~ data$hp, data), "`data$hp` reads no column", "not_found")
  expect_refused(input_fn(mpg ~ log(time), mtcars), "no column `time`", "not_found")
  expect_identical(input_fn(~ m[, 2], list(m = diag(2)))(NULL)$features[[1]], c(0, 1))
})

test_that("a name that is left out must be a column", {
  for (formula in list(mpg ~ . - wtt, mpg ~ hp - wtt, mpg ~ . - log(wtt))) {
    expect_no_warning(expect_refused(input_fn(formula, mtcars), "no column `wtt`", "not_found"))
  }
})

test_that("a matrix is read by its names, and through the formula", {
  fit_cars <- function(formula, data = mtcars) fit(linear_regressor(), formula, data, epochs = 5)
  scorers <- function(model) {
    warm <- predictor(model)
    warm(cars)
    list(function(x) predict(model, x)$.pred, predictor(model), warm)
  }
  cars <- transform(mtcars, both = I(cbind(wt, hp)))[1, ]
  for (formula in list(mpg ~ log(hp), mpg ~ poly(hp, 2), mpg ~ log(hp) + log(wt))) {
    model <- fit_cars(formula)
    row <- as.matrix(cars[all.vars(formula)[-1]])
    for (score in scorers(model)) {
      for (x in list(row, cbind(row, z = 0))) expect_close(c(score(x)), predict(model, cars)$.pred)
      expect_refused(score(unname(row)), "needs column names")
    }
  }
  for (score in scorers(fit_cars(mpg ~ wt))) {
    expect_refused(score(cbind(hp = 110)), "no column `wt`", "not_found")
    expect_identical(score(matrix(3)), score(cbind(wt = 3)))
  }
  model <- fit_cars(mpg ~ both, list(mpg = mtcars$mpg, both = as.matrix(mtcars[c("wt", "hp")])))
  for (score in scorers(model)) {
    expect_close(c(score(unclass(cars$both))), predict(model, cars)$.pred)
  }
})
