contents <- function(input) input(NULL)[c("features", "response")]

batches_of <- function(...) {
  record <- recorder("x")
  train(echo_model(), input_fn(list(x = 1:10), "x", ...), hooks = record$hook)
  record$results()
}

test_that("every way to select columns gives the same input", {
  expected <- list(features = as.list(mtcars[c("drat", "wt")]), response = as.list(mtcars["mpg"]))
  chosen <- c("drat", "wt")
  inputs <- expect_silent(list(
    input_fn(mtcars, c(drat, wt), mpg),
    input_fn(mtcars, drat:wt, "mpg"),
    input_fn(mtcars, chosen, mpg),
    input_fn(mtcars, !!chosen, 1),
    input_fn(mtcars, ends_with("t"), mpg),
    input_fn(mtcars[c("mpg", chosen)], -mpg, mpg),
    input_fn(tibble::as_tibble(mtcars), chosen, mpg),
    input_fn(as.list(mtcars), chosen, mpg),
    input_fn(as.matrix(mtcars), c(drat, wt), mpg),
    input_fn(mpg ~ drat + wt, mtcars),
    input_fn(mpg ~ drat + wt, as.matrix(mtcars)),
    input_fn(mpg ~ . - hp, mtcars[c("hp", "mpg", chosen)])
  ))
  for (input in inputs) expect_identical(contents(input), expected)
})

test_that("a formula may transform columns and go without a response", {
  power <- 2
  data <- list(y = 1:2, "a b" = c(3, 4))
  expect_identical(contents(input_fn(log(y) ~ `a b` + sqrt(y * power), data)), list(
    features = list("a b" = c(3, 4), "sqrt(y * power)" = sqrt(c(2, 4))),
    response = list("log(y)" = log(1:2))
  ))
  without <- list(features = data["y"], response = list())
  expect_identical(contents(input_fn(~ y, data)), without)
  expect_identical(contents(input_fn(absent ~ y, data, response = NULL)), without)
})

test_that("batches run on across epochs", {
  expect_identical(
    batches_of(batch_size = 4, num_epochs = 3, shuffle = FALSE),
    unname(split(rep(1:10, 3), ceiling(1:30 / 4)))
  )
})

test_that("each epoch is a new permutation", {
  set.seed(1)
  epochs <- matrix(unlist(batches_of(batch_size = 7, num_epochs = 5)), 10)
  expect_identical(apply(epochs, 2, sort), matrix(1:10, 10, 5))
  expect_equal(anyDuplicated(t(epochs)), 0)
})

test_that("shuffling keeps rows together", {
  record <- recorder(c("features/x", "labels"))
  input <- input_fn(list(x = cbind(1:20, 21:40), y = 1:20 / 4), "x", "y", batch_size = 6)
  train(echo_model(), input, hooks = record$hook)
  expect_length(record$results(), 4)
  for (batch in record$results()) expect_equal(batch[[1]], outer(4 * batch[[2]], c(0, 20), "+"))
})

test_that("a function that returns an input function is an input", {
  expect_equal(train(cars_model(), function() cars_input(2))$steps_run, 8)
})

test_that("each type of column arrives as its own", {
  data <- data.frame(
    real = c(0.5, 2), whole = 1:2, flag = c(TRUE, FALSE), level = factor(c("z", "a")),
    word = c("caf\u00e9", "b"), day = as.Date(c("1970-01-11", "1970-01-02"))
  )
  input <- input_fn(data, names(data))
  expect_identical(lapply(predict(trained(echo_model(), input), input), unlist), list(
    real = c(0.5, 2), whole = c(1, 2), flag = c(TRUE, FALSE), level = c(1, 0),
    word = data$word, day = c(10, 1)
  ))
})

test_that("a factor keeps the codes of the levels that the model first saw", {
  input <- function(x) input_fn(list(x = x), "x")
  model <- trained(echo_model(), input(factor(c("4", "6", "8"))))
  codes <- function(x) unlist(predict(model, input(x))$x)
  expect_equal(codes(factor(c("8", "4"), c("8", "4"))), c(2, 0))
  expect_equal(codes(c("6", "8")), c(1, 2))
  expect_warning(expect_equal(codes(factor(c("6", "5"))), c(1, NA)), "unseen")
  expect_warning(expect_equal(codes(NA), NA_real_), "missing")
  expect_refused(codes(c(4, 6)), "trained on a factor or strings", "bad_data")

  model <- trained(echo_model(), input(c(4, 6)))
  expect_refused(codes(factor(4)), "trained on numbers", "bad_data")
})

test_that("an unseen level stops training", {
  input <- function(x) input_fn(y ~ x, list(x = factor(x), y = 1:2))
  model <- trained(linear_regressor(column_numeric("x")), input(c("a", "b")))
  expect_refused(train(model, input(c("b", "c"))), "unseen values in 1 row", "bad_data")
})

test_that("a missing number of any type stops training, naming its column and row", {
  model <- linear_regressor(column_numeric("x"))
  bad <- list(c(1, NA), c(1, NaN), c(1, Inf), c(1, 1e300), c(1L, NA), c(TRUE, NA), factor(c(1, NA)))
  for (x in bad) {
    error <- expect_refused(train(model, input_fn(y ~ x, list(x = x, y = 1:2))), "`x`", "bad_data")
    expect_match(conditionMessage(error), "row 2")
  }
  wide <- input_fn(y ~ x, list(x = cbind(1:3, c(1, 2, NA)), y = 1:3))
  expect_refused(train(linear_regressor(column_numeric("x", shape = 2)), wide), "row 3", "bad_data")
})

test_that("missing values in a column that is not read do no harm", {
  input <- input_fn(mpg ~ ., transform(scaled_cars, junk = NA), batch_size = 8, shuffle = FALSE)
  expect_identical(
    variable_value(trained(cars_model(), input)), variable_value(trained_cars_model())
  )
  expect_equal(train(echo_model(function(features) features$wt), input)$steps_run, 4)
})

test_that("columns that are not numbers are refused", {
  attempt <- function(x) {
    train(linear_regressor(column_numeric("x")), input_fn(list(x = x, y = 1:2), "x", "y"))
  }
  expect_refused(attempt(c("1", "2")), "`x` must hold numbers, not strings.", "bad_data")
  expect_refused(attempt(list(1, 2:3)), "`x` has 2 values in row 2", "bad_data")
  expect_refused(attempt(c(1i, 2i)), "not complex values.", "bad_data")
  expect_refused(attempt(data.frame(a = c("u", "v"))), "`x`", "bad_data")
  expect_error(attempt(diag(2)), "`x`", class = "tenterhook_error")
  expect_refused(train(cars_model(), cars_input(data = scaled_cars[0, ])), "no rows", "bad_data")
})

test_that("the user's data is never changed", {
  make <- function() {
    data.frame(x = c(1, NA, 3), n = c(NA, 2L, 3L), f = factor(c("b", "a", "b")), y = c(1, 0, 1))
  }
  data <- make()
  model <- linear_classifier(column_numeric("x", "n", "f", default_value = 0, normalizer_fn = exp))
  input <- input_fn(y ~ ., data, num_epochs = 2)
  for (verb in list(train, evaluate, predict)) verb(model, input)
  echo <- trained(echo_model(), input_fn(y ~ ., data[3, ]))
  expect_warning(predict(echo, input), "2 rows")
  expect_identical(data, make())
})

test_that("bad selections and settings are named", {
  expect_snapshot(error = TRUE, {
    input_fn(mtcars, c("wt", "hpp"), "mpg")
    input_fn(list(x = 1:3, y = 1:2), "x", "y")
    input_fn(diag(2), 1)
  })
  expect_refused(input_fn(mtcars, c(wt, hpp)), "hpp", "not_found")
  expect_refused(input_fn(mtcars, wt, mgp), "mgp", "not_found")
  expect_refused(input_fn(mpg ~ log(hpp), mtcars), "hpp", "not_found")
  expect_refused(input_fn(Species ~ log(Species), iris), "log(Species)", "bad_data")
  expect_refused(input_fn(mpg ~ wt - 1, mtcars), "intercept")
  expect_refused(input_fn(mpg ~ 1, mtcars), "at least one")
  expect_refused(input_fn(mpg ~ wt), "`data`")
  expect_refused(input_fn(mpg ~ wt, mtcars, features = hp), "`features`")
  expect_refused(input_fn(mtcars), "`features`")
  expect_refused(input_fn(mtcars, starts_with("z")), "at least one")
  expect_refused(input_fn(list(1, a = 2), "a"), "needs a name")
  expect_refused(input_fn(list(a = 1, a = 2), "a"), "several", "bad_data")
  expect_refused(input_fn(1:3), "data frame")
  expect_refused(input_fn(mtcars, wt, batch_size = 0), "`batch_size`")
  expect_refused(input_fn(mtcars, wt, num_epochs = 1.5), "`num_epochs`")
  expect_refused(input_fn(mtcars, wt, shuffle = "yes"), "`shuffle`")
  expect_refused(input_fn(mpg ~ wt, mtcars, epochs = 2), "`epochs`")
})

test_that("an input prints", {
  expect_snapshot(cars_input(NULL))
})
