fit_on <- function(x, formula = y ~ x, ...) {
  fit(linear_regressor(...), formula, list(x = x, y = seq_along(x)), epochs = 20)
}

days <- as.difftime(1:4, units = "days")
hours <- as.difftime(24 * 1:4, units = "hours")

test_that("a duration is converted to the units that the model first saw", {
  directory <- withr::local_tempdir()
  model <- fit_on(days, model_dir = directory)
  expected <- predict(model, list(x = days))
  expect_identical(predict(model, list(x = hours)), expected)
  expect_identical(predict(load_estimator(directory), list(x = hours)), expected)
  score <- predictor(model)
  for (x in list(days, hours)) expect_close(c(score(list(x = x))), expected$.pred)

  model <- fit_on(days, y ~ as.numeric(x))
  expected <- predict(model, list(x = days))$.pred
  expect_identical(predict(model, list(x = hours))$.pred, expected)
  input <- input_fn(~ as.numeric(x), list(x = hours))
  expect_close(unlist(predict(model, input)$predictions), expected)

  model <- fit_on(days, x ~ y)
  metrics <- function(x) evaluate(model, input_fn(x ~ y, list(x = x, y = 1:4), shuffle = FALSE))
  expect_identical(metrics(hours), metrics(days))
})

test_that("dates, times and durations do not stand in for each other", {
  dates <- as.Date("2020-01-01") + 1:4
  times <- as.POSIXct(dates)
  expect_refused(predict(fit_on(dates), list(x = times)), "`x` is a <POSIXct>", "bad_data")
  model <- fit_on(times)
  expect_refused(predictor(model)(list(x = dates)), "trained on a <POSIXct>", "bad_data")
  expect_refused(predict(model, list(x = days)), "`x` is a <difftime>", "bad_data")
  expect_identical(predict(model, list(x = as.POSIXlt(times))), predict(model, list(x = times)))
})

test_that("a category of another kind is refused, not taken as unseen", {
  cases <- list(
    list(c("01234", "02134"), 1234L), list(c("T", "F"), TRUE), list(factor(c("T", "F")), TRUE),
    list(factor(c("01", "02")), 1)
  )
  for (case in cases) {
    model <- fit_on(case[[1]])
    score <- predictor(model)
    score(list(x = case[[1]]))
    expect_refused(predict(model, list(x = case[[2]])), "`x` holds no labels", "bad_data")
    expect_refused(score(list(x = case[[2]])), "`x` holds no labels", "bad_data")
    unseen <- without_surprises(predict(model, list(x = "unseen")))
    expect_identical(predict(model, list(x = NA)), unseen)
  }
  learned <- column_categorical_with_vocabulary_list("x")
  expect_refused(
    predict(fit_on(c(TRUE, FALSE), feature_columns = learned), list(x = "T")), "`x`", "bad_data"
  )
  for (model in list(fit_on(factor(c(4, 6))), fit_on(c(4, 6), feature_columns = learned))) {
    expected <- predict(model, list(x = factor(c(6, 4))))
    expect_length(unique(expected$.pred), 2)
    for (x in list(c(6, 4), c("6", "4"))) expect_identical(predict(model, list(x = x)), expected)
  }
  model <- fit_on(I(list(factor("a"), c("a", "b"))))
  expect_identical(predict(model, list(x = list("b"))), predict(model, list(x = factor("b"))))
})
