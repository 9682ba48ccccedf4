data <- family_data(300)
data$h <- rep(c("up", "down"), 150)

test_that("interactions give lm()'s fit, also for one new row", {
  formulas <- list(
    y ~ a * b, y ~ a * g, y ~ g * h, y ~ a:g, y ~ g / a, y ~ poly(a, 2) * g, y ~ (a + b + h)^2,
    y ~ splines::ns(a, 3) * b, y ~ a * I(b > 0.5), y ~ a * g * h, y ~ factor(w) * log(b)
  )
  for (formula in formulas) {
    model <- solve_for(formula, data)
    reference <- lm(formula, data)
    expect_like(model, reference)
    expect_equal(predict(model, data[5, ])$.pred, unname(predict(reference, data[5, ])))
  }
  few <- data[c("y", "a", "b", "g")]
  expect_like(solve_for(y ~ .^2, few), lm(y ~ .^2, few))
  expect_named(coef(solve_for(y ~ a * h, data)), c("(Intercept)", "a", "h=down", "h=up", "a:h=up"))
})

test_that("a subset keeps the bases of all the rows, as in lm()", {
  formula <- y ~ splines::ns(a, 3) * g
  expect_like(solve_for(formula, data, subset = g != "z"), lm(formula, data, subset = g != "z"))
  expect_like(solve_for(y ~ a, data, subset = c(1:50, 1:9)), lm(y ~ a, data, subset = c(1:50, 1:9)))
  expect_like(solve_for(y ~ a, data, subset = -(1:50)), lm(y ~ a, data, subset = -(1:50)))
  expect_refused(solve_for(y ~ a, data, subset = TRUE), "`subset` must be")
  expect_refused(solve_for(y ~ a, data, subset = a < 0), "leaves no row", "bad_data")
  expect_refused(solve_for(y ~ a, data, weights = 1:2), "`weights` must be")
  expect_refused(solve_for(y ~ a, data, weights = -w), "negative in row 1", "bad_data")
})

test_that("a model frame's own column of weights can be a weight_column", {
  frame <- model.frame(y ~ a, data, weights = w)
  model <- fit(linear_regressor(weight_column = "(weights)"), y ~ a, data = frame)
  expect_like(model, lm(y ~ a, data, weights = w))
  expect_equal(evaluate(model, frame)$average_loss, deviance(model) / sum(data$w))
  expect_refused(evaluate(model, data), "(weights)", "not_found")
})

test_that("a missing number counts as its mean in an interaction too, and no rows give none", {
  model <- solve_for(y ~ a * g, data)
  at <- function(a) predict(model, data.frame(a = a, g = c("z", "k")))
  expect_equal(at(NA), at(mean(data$a)))
  expect_identical(predict(model, data[0, ])$.pred, numeric())
})

test_that("an unknown level in an interaction gives one warning", {
  new <- data.frame(a = 1, g = "new")
  for (formula in list(y ~ a * g, y ~ a:g)) {
    expect_length(capture_warnings(predict(solve_for(formula, data), new)), 1)
  }
})

test_that("a model that does not know of an offset refuses it", {
  model <- trained(linear_regressor(column_numeric("b")), input_fn(y ~ b, data = data))
  expect_refused(train(model, input_fn(y ~ b + offset(a), data = data)), "no use for")
  expect_refused(solve_for(y ~ a * offset(b), data), "can only add")
  expect_refused(solve_for(y ~ a - offset(b), data), "can only add")
  data$exposure[[3]] <- 0
  expect_refused(solve_for(y ~ a + offset(log(exposure)), data), "first in row 3", "bad_data")
})

test_that("x and y may be a data frame or a matrix, with names or without", {
  reference <- lm(y ~ a + b, data)
  x <- as.matrix(data[c("a", "b")])
  for (own in list(data[c("a", "b")], x, unname(x))) {
    model <- fit(linear_regressor(), x = own, y = data$y)
    expect_like(model, reference)
    expect_equal(predict(model, own)$.pred, unname(fitted(reference)))
    expect_equal(predictor(model)(own)[, 1], unname(fitted(reference)))
  }
  expect_refused(predict(model, matrix(1, 1, 3)), "fitted on 2", "bad_data")
  expect_refused(fit(linear_regressor(), x = x, y = 1:2), "`y` has 2 rows", "bad_data")
  expect_refused(fit(linear_regressor(), y ~ a, data, x = x), "not both")
})
