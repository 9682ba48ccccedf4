test_that("numpy_input_fn() takes arrays, also one that is called `y`", {
  model <- echo_model()
  arrays <- list(y = random_array(3, 2, 2), word = c("a", "b", "c"))
  train(model, numpy_input_fn(arrays, 1:3))
  predicted <- predict(model, numpy_input_fn(arrays, batch_size = 2))
  expect_close(c(predicted$y[[3]]), c(arrays$y[3, , ]))
  expect_identical(unlist(predicted$word), arrays$word)
  expect_refused(numpy_input_fn(list(1)), "`x`")
  expect_refused(numpy_input_fn(list(a = 1:2), 1:3), "3 rows", "bad_data")
})

test_that("a function that returns a batch is that batch, repeated", {
  features <- scaled_cars[c("wt", "hp")]
  whole <- cars_input(5, batch_size = 32)
  expected <- trained(cars_model(), whole)
  forms <- list(
    function() list(features, scaled_cars$mpg),
    function() list(labels = constant(scaled_cars$mpg), features = lapply(features, constant)),
    function(estimator) function() list(as.list(features), scaled_cars$mpg)
  )
  for (form in forms) {
    model <- trained(cars_model(), form, steps = 5)
    expect_identical(linear_coefficients(model), linear_coefficients(expected))
    expect_identical(evaluate(model, form), evaluate(expected, whole))
  }
  expect_identical(predict(model, function() as.list(features)), predict(model, whole))
  expect_refused(train(model, function() 1), "a list of features and labels")
})

test_that("tibbles, data.tables and odd names are tables like any other", {
  skip_if_not_installed("data.table")
  data <- data.frame(
    "âge moyen" = 1:6, "a/b" = c("u", "v"), day = as.Date("2020-01-01") + 1:6,
    y = c(1, 3, 2, 5, 4, 6), check.names = FALSE
  )
  data$grid <- matrix(1:12, 6)
  predictions <- function(table) {
    model <- linear_regressor(config = run_config(tf_random_seed = 1))
    fitted <- fit(model, y ~ ., table, epochs = 5)
    predict(fitted, table)
  }
  expect_identical(predictions(tibble::as_tibble(data)), predictions(data))
  expect_identical(predictions(data.table::as.data.table(data[1:4])), predictions(data[1:4]))
})
