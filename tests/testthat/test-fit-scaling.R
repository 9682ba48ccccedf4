test_that("a fitted directory is refused by a model that would prepare its data otherwise", {
  refused <- function(code) expect_refused(code, "`load_estimator()`", "checkpoint_mismatch")
  directory <- withr::local_tempdir()
  own_columns <- linear_regressor(column_numeric("wt"), directory)
  fitted <- fit(own_columns, mpg ~ wt, mtcars, epochs = 5)
  input <- input_fn(mpg ~ wt, mtcars)
  refused(predict(own_columns, mtcars))
  refused(coef(own_columns))
  refused(evaluate(own_columns, input))
  refused(train(own_columns, input))
  other <- fit(linear_regressor(column_numeric("wt")), mpg ~ wt, mtcars[1:9, ], epochs = 5)
  refused(predict(other, mtcars, checkpoint_path = directory))
  expect_identical(predict(fitted, mtcars, checkpoint_path = directory), predict(fitted, mtcars))

  for (formula in list(am ~ wt, am ~ factor(cyl))) {
    directory <- withr::local_tempdir()
    fit(linear_classifier(model_dir = directory), formula, mtcars, epochs = 5)
    refused(predict(linear_classifier(model_dir = directory), mtcars))
    if (is.symbol(formula[[3]])) refused(coef(linear_classifier(column_numeric("wt"), directory)))
  }
})

test_that("a response far from zero keeps its digits", {
  x <- seq(-2, 2, length.out = 32)
  for (y in list(1.6e9 + 10 * x, .POSIXct(1.6e9 + 10 * x, "UTC"))) {
    directory <- withr::local_tempdir()
    fitted <- fit(linear_regressor(model_dir = directory), y ~ x, list(x = x, y = y))
    expect_near <- function(actual, expected) expect_lt(max(abs(actual - expected)), 0.05)
    expect_near(coef(fitted), c(1.6e9, 10))
    expect_near(predict(load_estimator(directory), list(x = x))$.pred, as.double(y))
    score <- predictor(fitted)
    for (pass in 1:2) expect_near(score(list(x = x)), as.double(y))

    record <- recorder(c("labels", "predictions", "logits"))
    input <- input_fn(y ~ x, list(x = x[1:8], y = y[1:8]), shuffle = FALSE)
    metrics <- evaluate(fitted, input, hooks = record$hook)
    expect_near(metrics$average_loss, 0)
    expect_near(unlist(metrics[c("label/mean", "prediction/mean")]), mean(as.double(y[1:8])))
    expect_near(unlist(record$results()), as.double(y[1:8]))
  }
  both <- fit(linear_regressor(), cbind(a, b) ~ x, list(x = x, a = 1.6e9 + x, b = -x))
  expect_near(unlist(predict(both, list(x = 1))), c(1.6e9 + 1, -1))
})
