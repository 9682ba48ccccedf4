data <- bent_data(2000)
unseen <- bent_data(4000, seed = 2)

test_that("an exact Gaussian fit gives lm()'s intervals", {
  cars <- transform(mtcars, at = as.POSIXct("2020-01-01", "UTC") + 1e3 * qsec, twice = 2 * wt)
  formulas <- c(mpg ~ wt * factor(cyl) + poly(hp, 2), mpg ~ at + offset(wt), mpg ~ wt + twice)
  for (formula in formulas) {
    for (weights in list(rep(1, 32), cars$carb)) {
      environment(formula) <- environment()
      model <- suppressWarnings(fit(linear_regressor(), formula, cars, weights = weights))
      reference <- lm(formula, cars, weights = weights)
      expected <- suppressWarnings(predict(reference, cars, interval = "prediction", level = 0.8))
      found <- predict(model, cars, type = "pred_int", level = 0.8)
      expect_equal(unname(as.matrix(found)), unname(expected[, 2:3]), tolerance = 1e-6)
    }
  }
})

test_that("conformal intervals cover their share, and widen with the errors", {
  models <- list(
    fit(boosted_trees_regressor(config = seeded()), y ~ ., data),
    quietly(fit(dnn_regressor(8, config = seeded()), y ~ ., data, validation = 0.5, epochs = 20))
  )
  for (model in models) {
    for (level in c(0.5, 0.9)) {
      expect_lt(abs(coverage_of(model, unseen, unseen$y, level) - level), 0.04)
    }
  }
  ends <- predict(models[[1]], data.frame(a = c(0.05, 0.95), b = 0, g = "p"), type = "pred_int")
  widths <- ends$.pred_upper - ends$.pred_lower
  expect_gt(widths[[2]], 1.5 * widths[[1]])
  batches <- predict(models[[1]], unseen[1:5, ], type = "pred_int", as_iterable = TRUE)
  expect_identical(batches(), predict(models[[1]], unseen[1:5, ], type = "pred_int"))
})

test_that("the intervals of amounts stay above 0, also from a stream of held-out rows", {
  rows <- family_data(1000)
  others <- family_data(3000, seed = 2)
  model <- quietly(fit(
    linear_regressor(family = Gamma("log"), config = seeded()), amount ~ a + b + g, rows,
    validation = csv_of(family_data(1000, seed = 3))
  ))
  expect_lt(abs(coverage_of(model, others, others$amount) - 0.9), 0.03)
  expect_gte(min(predict(model, others, type = "pred_int")$.pred_lower), 0)
})

test_that("a model with nothing to go by refuses intervals", {
  refuses <- function(model, message, ...) {
    expect_refused(predict(model, mtcars, type = "pred_int", ...), message, "unavailable")
  }
  refuses(fit(linear_regressor(family = poisson()), carb ~ wt, mtcars), "no prediction intervals")
  refuses(fit(linear_classifier(), am ~ hp, mtcars), "Only a canned regressor")
  few <- quietly(fit(dnn_regressor(2), mpg ~ wt, mtcars, validation = 0.5, epochs = 5))
  refuses(few, "needs 19 held-out rows, but this model had 16", level = 0.9)
  expect_named(
    predict(few, mtcars, type = "pred_int", level = 0.8), c(".pred_lower", ".pred_upper")
  )
  train(few, input_fn(mpg ~ wt, mtcars))
  refuses(few, "no prediction intervals", level = 0.8)
  expect_refused(predict(few, mtcars, level = 0.8), "`level` needs")
  expect_refused(predict(few, mtcars, type = "pred_int", level = 1), "`level`")
})

test_that("probabilities are calibrated where that helps, and never those of an exact fit", {
  set.seed(1)
  draw <- function(n) transform(data.frame(x = rnorm(n)), y = factor(runif(n) < plogis(3 * x - 1)))
  rows <- draw(1000)
  held_out <- draw(1000)
  timid <- list(
    function() boosted_trees_classifier(n_trees = 5, max_depth = 2, config = seeded()),
    function() linear_classifier(optimizer = optimizer_sgd(0.02), config = seeded())
  )
  for (make in timid) {
    fit_with <- function(validation) {
      quietly(fit(make(), y ~ x, rows, validation = validation, epochs = 10))
    }
    calibrated <- fit_with(held_out)
    plain <- fit_with(0)
    expect_lt(
      evaluate(calibrated, held_out)$average_loss, evaluate(plain, held_out)$average_loss - 0.05
    )
    expect_equal(
      c(cor(predict(calibrated, rows, type = "link"), predict(plain, rows, type = "link"))), 1
    )
  }
  settled <- quietly(fit(linear_classifier(config = seeded()), y ~ x, rows, validation = rows))
  best <- min(training_history(settled)$evaluations$average_loss)
  expect_equal(evaluate(settled, rows)$average_loss, best, tolerance = 1e-6)
  exact <- fit(linear_classifier(), y ~ x, rows)
  expect_equal(coef(exact), coef(glm(y ~ x, binomial(), rows)), tolerance = 1e-6)
})
