months <- data.frame(month = rep(c("01", "07", "12"), 20), y = rep(c(0, 10, 4), 20))
month_numbers <- transform(months, month = as.double(month))

test_that("codes are numbers wherever numbers are asked for", {
  same <- function(make, formula, ...) {
    results <- lapply(list(csv_of(months), month_numbers), function(data) {
      model <- make(config = seeded(), ...)
      quietly(train(model, input_fn(formula, data = data, shuffle = FALSE)))
      lapply(list(csv_of(months), month_numbers), function(new) quietly(predict(model, new)))
    })
    expect_identical(results[[1]], results[[2]], label = deparse1(formula))
    expect_identical(results[[1]][[1]], results[[1]][[2]], label = deparse1(formula))
  }
  regressor <- function(column) function(...) linear_regressor(column, ...)
  same(regressor(column_numeric("month")), y ~ month)
  same(regressor(column_bucketized(column_numeric("month"), 6)), y ~ month)
  same(regressor(column_categorical_with_identity("month", num_buckets = 13)), y ~ month)
  same(regressor(column_numeric("y")), month ~ y)
  same(regressor(column_numeric("I(month > 6)")), y ~ I(month > 6))
  same(regressor(column_numeric("log(month)")), y ~ log(month))
  same(function(...) {
    estimator(function(features, labels, mode) {
      guess <- layer_dense(input_layer(features, column_numeric("month")), 1)
      if (mode == "infer") return(estimator_spec(mode, list(guess = guess)))
      loss <- loss_mean_squared_error(labels, guess)
      estimator_spec(mode, loss = loss, train_op = minimize(optimizer_adam(), loss))
    }, ...)
  }, y ~ month)

  model <- linear_regressor(column_numeric("y"), weight_column = "month")
  expect_no_error(quietly(train(model, input_fn(csv_of(months), c("month", "y"), "y"))))
})

test_that("a model reads the rows of head() as it reads their dataset", {
  dataset <- csv_of(months)
  for (formula in list(y ~ month, y ~ I(month > 6), y ~ substr(month, 1, 1), y ~ factor(month))) {
    model <- quietly(fit(linear_regressor(config = seeded()), formula, data = dataset))
    expect_equal(predict(model, head(dataset, 3)), head(predict(model, dataset), 3))
  }
  model <- trained(linear_regressor(column_numeric("month")), input_fn(y ~ month, data = dataset))
  expect_equal(predict(model, head(dataset, 3)), predict(model, month_numbers[1:3, ]))
})

test_that("fit() takes codes for categories, or for a regressor's numbers", {
  model <- quietly(fit(linear_regressor(config = seeded()), y ~ month, data = csv_of(months)))
  expect_equal(predict(model, months[1:3, ])$.pred, c(0, 10, 4), tolerance = 0.05)
  data <- csv_of(cbind(months, x = month_numbers$month))
  model <- quietly(fit(linear_regressor(config = seeded()), month ~ x, data = data))
  expect_equal(predict(model, data)$.pred[1:3], c(1, 7, 12), tolerance = 0.05)
  model <- quietly(fit(linear_classifier(config = seeded()), month ~ y, data = data))
  expect_identical(levels(predict(model, data)$.pred_class), c("01", "07", "12"))
})

test_that("a model that learned the codes as numbers still finds its categories", {
  column <- column_categorical_with_vocabulary_list("month")
  model <- trained(linear_regressor(column), input_fn(y ~ month, data = month_numbers))
  expect_identical(predict(model, csv_of(months)), predict(model, month_numbers))
  for (data in list(month_numbers, months)) {
    model <- quietly(fit(linear_regressor(config = seeded()), y ~ factor(month), data = data))
    expect_identical(predict(model, csv_of(months)), predict(model, data))
  }
})

test_that("a code that is no number is named when a number is needed", {
  dataset <- csv_dataset(file_of(c("month,y", rep("01,1", 3000), "May,2")))
  expect_identical(as.data.frame(dataset)$month[[3001]], "May")
  model <- linear_regressor(column_numeric("month"))
  expect_refused(train(model, input_fn(y ~ month, data = dataset)), "line 3,002", "bad_data")
})
