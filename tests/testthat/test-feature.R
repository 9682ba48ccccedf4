names_of <- function(columns) vapply(columns, function(column) column$name, character(1))

through_columns <- function(data, ...) {
  columns <- feature_columns(...)
  input <- input_fn(data, names(data))
  model <- trained(echo_model(function(features) input_layer(features, columns)), input)
  as_rows(predict(model, input)$predictions)
}

test_that("every way to write columns gives the same flat list", {
  expected <- feature_columns(column_numeric("drat"), column_numeric("wt"))
  expect_identical(names_of(expected), c("drat", "wt"))
  for (columns in list(
    feature_columns(column_numeric("drat", "wt")),
    feature_columns(column_numeric(c("drat", "wt"))),
    feature_columns(list(list(expected[[1]]), NULL), expected[2]),
    feature_columns(column_numeric(drat, wt), names = mtcars),
    feature_columns(column_numeric(ends_with("t")), names = names(mtcars)),
    feature_columns(column_numeric(drat:wt), names = as.matrix(mtcars)),
    feature_columns(c(drat, wt) ~ column_numeric(), names = mtcars)
  )) {
    expect_identical(columns, expected)
  }
})

test_that("the last of a repeated name is kept", {
  columns <- feature_columns(column_numeric("a", "b"), column_numeric("a", shape = 2))
  expect_identical(names_of(columns), c("b", "a"))
  expect_identical(columns[[2]]$shape, 2L)
})

test_that("the input layer sorts columns byte by byte", {
  sorted <- c("B", "Z", "a.b", "a10", "a2", "a_b", "b")
  data <- rev(as.list(setNames(1:7, sorted)))
  expect_equal(through_columns(data, column_numeric(names(data))), rbind(1:7))
})

test_that("an array column is flattened row-major", {
  x <- array(1:12, c(2, 2, 3))
  expected <- t(apply(x, 1, t))
  expect_equal(through_columns(list(x = x), column_numeric("x", shape = 2:3)), expected)
  expect_equal(through_columns(list(x = x), column_numeric("x", shape = 6)), expected)
})

test_that("a default replaces missing values of any type, before the normalizer", {
  data <- list(a = c(1, NaN, Inf), b = c(NA, 2L, 3L), c = c(TRUE, NA, FALSE))
  columns <- column_numeric(names(data), default_value = 7, normalizer_fn = function(x) x - 1)
  filled <- without_surprises(through_columns(data, columns))
  expect_equal(filled, cbind(c(0, 6, 6), c(6, 1, 2), c(0, 6, -1)))
  each <- column_numeric("x", shape = 2, default_value = c(8, 9))
  expect_equal(through_columns(list(x = rbind(c(NA, 1), c(2, NA))), each), rbind(c(8, 1), c(2, 9)))
})

test_that("a float64 column is normalized before it is rounded", {
  column <- column_numeric("x", dtype = tf$float64, normalizer_fn = function(x) x - 1e9)
  data <- list(x = 1e9 + c(1, 2.5), y = c(1, 2.5))
  input <- input_fn(y ~ x, data, batch_size = 2, num_epochs = 200)
  model <- trained(linear_regressor(column, optimizer = optimizer_sgd(0.1)), input)
  expect_close(linear_coefficients(model, "x"), c(0, 1), 1e-3)
})

test_that("bad columns are named", {
  expect_refused(feature_columns(), "at least one")
  expect_refused(feature_columns("wt"), "feature columns")
  expect_refused(column_numeric(wt), "Quote them")
  expect_refused(column_numeric(1), "column names")
  expect_refused(column_numeric("a", shpae = 2), "`shpae`")
  expect_refused(column_numeric("a", shape = 0), "`shape`")
  expect_refused(column_numeric("a", default_value = 1:2), "`default_value`")
  expect_refused(column_numeric("a", dtype = tf$string), "`dtype`")
  data <- list(x = c(1, 2.5))
  expect_refused(through_columns(data, column_numeric("z")), "`z`", "not_found")
  expect_refused(through_columns(data, column_numeric("x", dtype = "int32")), "row 2", "bad_data")
  expect_refused(through_columns(data, column_numeric("x", normalizer_fn = sum)), "`x`")
})

test_that("columns print", {
  expect_snapshot({
    column_numeric("a", shape = 2:3, default_value = 0, normalizer_fn = log)
    feature_columns(column_numeric(paste0("x", 1:22)))
  })
})
