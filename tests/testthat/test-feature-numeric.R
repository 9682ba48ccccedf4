test_that("a number's embedding is a linear spline between its boundaries", {
  column <- column_numeric_embedding(column_numeric("x"), c(0, 1, 3))
  expect_computes(
    input_layer(list(x = c(-1, 0.5, 2, 9)), column), rbind(c(0, 0), c(0.5, 0), c(1, 0.5), c(1, 1))
  )
  set.seed(1)
  data <- transform(data.frame(x = runif(200, 0, 3)), y = abs(x - 1))
  expect_equal(
    unname(coef(fit(linear_regressor(column), y ~ x, data))), c(1, -1, 2), tolerance = 1e-5
  )

  learned <- column_numeric_embedding(column_numeric("x"), 0:3, dimension = 2)
  model <- dnn_regressor(list(), learned, optimizer = optimizer_adam(0.05), config = seeded())
  train(model, input_fn(y ~ x, data, num_epochs = 300))
  expect_lt(evaluate(model, data)$average_loss, 1e-4)
  expect_true(file.exists(export_onnx(model, tempfile())))
})

test_that("a number's embedding refuses bad boundaries, and trees refuse it", {
  x <- column_numeric("x")
  expect_refused(column_numeric_embedding(x, 1), "two or more numbers")
  expect_refused(column_numeric_embedding(x, c(2, 1)), "must increase")
  expect_refused(column_numeric_embedding(x, c(0, Inf)), "finite")
  expect_refused(boosted_trees_regressor(column_numeric_embedding(x, 0:1)), "the number itself")
})
