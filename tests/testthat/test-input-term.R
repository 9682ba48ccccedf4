test_that("a saved model keeps what its formula names, and nothing else of its caller's", {
  make <- function() {
    unrelated <- stats::runif(2e5)
    shift <- 3
    power <- function(x, n) if (n == 0) x^0 else (x + shift) * power(x, n - 1)
    fit(linear_regressor(), mpg ~ power(wt, 2) + log(hp + shift), mtcars, epochs = 5)
  }
  environment(make) <- list2env(list(fit = fit, linear_regressor = linear_regressor), globalenv())
  model <- make()
  bytes <- serialize(model, NULL)
  expect_lt(length(bytes), 1e5)
  expect_identical(predict(unserialize(bytes), mtcars), predict(model, mtcars))

  shift <- 1
  model <- fit(linear_regressor(), mpg ~ I(wt + shift), mtcars, epochs = 5)
  expected <- predict(model, mtcars)
  shift <- 2
  expect_identical(predict(model, mtcars), expected)
})

test_that("a directory restores the terms that call only listed functions", {
  skip_if_not_installed("splines")
  degree <- 2
  formula <- log(mpg) ~ poly(wt, degree) + splines::ns(hp, 3) + factor(cyl) + I(disp / 0.1 > pi)
  directory <- withr::local_tempdir()
  model <- fit(linear_regressor(model_dir = directory), formula, mtcars, epochs = 5)
  expect_identical(augment(load_estimator(directory), mtcars[3, ]), augment(model, mtcars[3, ]))

  log <- function(x) -x
  directory <- withr::local_tempdir()
  model <- fit(linear_regressor(model_dir = directory), mpg ~ log(wt), mtcars, epochs = 5)
  loaded <- load_estimator(directory)
  expect_refused(predict(loaded, mtcars), "no column `log(wt)`", "not_found")
  expect_identical(predict(loaded, list(`log(wt)` = -mtcars$wt)), predict(model, mtcars))
})

test_that("stored code is not evaluated if it reaches beyond the list", {
  term <- function(text) term_of_source(list(text = text, columns = "x", constants = list(k = 2)))
  expect_identical(compute_term(term("base::log(x + k)"), "t", list(x = 1)), log(3))
  refused <- c(
    "stop(x)", "base::stop(x)", "base:::log(x)", "stats::log(x)", "(stop)(x)", "log(x + stop)",
    "log(x, base::stop)", "(function(y) y)(x)", "x <- 1", "{x}", "log(", "x",
    paste0(strrep("-", 500), "x")
  )
  for (text in refused) expect_null(term(text), label = text)
})

test_that("terms that are not supported are refused", {
  for (term in c("(1 | cyl)", "(wt | cyl)", "s(hp)", "strata(cyl)")) {
    formula <- stats::as.formula(paste("mpg ~ wt +", term))
    expect_refused(input_fn(formula, data = mtcars), "can't have the term")
  }
  s <- sqrt
  input <- input_fn(mpg ~ s(hp) + (am == 1 | vs == 1), data = mtcars)(NULL)
  expect_identical(unname(input$features), with(mtcars, list(sqrt(hp), am | vs)))
})

test_that("a term that depends on the other rows draws a warning", {
  for (formula in list(mpg ~ I(wt - mean(wt)), mpg ~ cut(wt, 3), mpg ~ rank(wt))) {
    expect_warning(fit(linear_regressor(), formula, mtcars, epochs = 1), "on the other rows")
  }
  expect_no_warning(fit(linear_regressor(), mpg ~ scale(wt) + factor(cyl), mtcars, epochs = 1))
})

test_that("a term sees a factor with the codes that it had in training", {
  model <- fit(linear_regressor(), Petal.Width ~ as.integer(Species), iris, epochs = 5)
  expect_identical(predict(model, list(Species = factor("virginica"))), predict(model, iris[150, ]))
})

test_that("a dot stands for the same columns, in the same order, as in terms()", {
  data <- as.data.frame(matrix(1:12, 1))
  formulas <- list(
    V1 ~ ., V5 ~ V9 + . - V2, log(V12) ~ . + log(V3) - V3 - V4, ~., V6 ~ V2 + V1 + V2, V1 + V2 ~ .
  )
  for (formula in formulas) {
    expected <- attr(stats::terms(formula, data = data), "term.labels")
    expect_named(formula_codes(formula, data, FALSE)$features, expected)
  }
})
