skip_if_not_installed("Matrix")

sparse_data <- function(rows, columns, density) {
  x <- Matrix::rsparsematrix(rows, columns, density)
  `colnames<-`(x, paste0("x", seq_len(columns)))
}

test_that("a sparse matrix gives the fit of the same dense one", {
  set.seed(1)
  x <- sparse_data(300, 12, 0.3)
  dense <- as.data.frame(as.matrix(x))
  reference <- lm(x1 ~ . - x2 + I(x3^2), dense)
  model <- solve_for(x1 ~ . - x2 + I(x3^2), x)
  expect_equal(coef(model)[names(coef(reference))], coef(reference), tolerance = 1e-6)
  expect_equal(vcov(model)["x7", "x7"], vcov(reference)["x7", "x7"], tolerance = 1e-6)
  for (new in list(x, x[, 12:1], as.matrix(x), dense)) {
    expect_equal(predict(model, new)$.pred, unname(fitted(reference)), tolerance = 1e-6)
  }
  expect_equal(
    predictor(model)(x[2, , drop = FALSE])[[1]], fitted(reference)[[2]], tolerance = 1e-6
  )
  expect_equal(evaluate(model, x)$average_loss, mean(residuals(reference)^2), tolerance = 1e-6)
  expect_equal(residuals(model), unname(residuals(reference)), tolerance = 1e-5)
  expect_refused(predict(model, x[, -7]), "no column `x7`", "not_found")
  expect_refused(export_onnx(model, tempfile()), "sparse matrix", "unavailable")
  x[5, 9] <- NA
  expect_refused(solve_for(x1 ~ ., x), "row 5", "bad_data")
})

test_that("every kind of model learns from a matrix that could not be dense", {
  set.seed(1)
  x <- cbind(signal = rbinom(20000, 1, 0.5), sparse_data(20000, 2e5, 2e-5))
  y <- 3 * x[, 1] + rnorm(20000, sd = 0.1)
  error <- function(model, ...) sd(predict(quietly(fit(model, x = x, y = y, ...)), x)$.pred - y)
  expect_lt(error(linear_regressor()), 0.3)
  expect_lt(error(boosted_trees_regressor(n_trees = 20)), 0.3)
  expect_lt(error(dnn_regressor(4, optimizer = optimizer_adam(0.03, lazy = TRUE)), epochs = 4), 0.3)
})

test_that("train() takes the columns that a model names out of a sparse matrix", {
  set.seed(1)
  x <- sparse_data(100, 5, 0.5)
  weights <- lapply(list(x, as.matrix(x)), function(data) {
    model <- linear_regressor(column_numeric("x2", "x4"), config = seeded())
    variable_value(trained(model, input_fn(x1 ~ ., data = data)))
  })
  expect_identical(weights[[1]], weights[[2]])
})
