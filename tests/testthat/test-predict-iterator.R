all_batches <- function(iterator) {
  batches <- list()
  while (!is.null(batch <- next_batch(iterator))) batches[[length(batches) + 1]] <- batch
  batches
}

test_that("the batches add up to the whole prediction, in each of its forms", {
  model <- trained(iris_model(), iris_input())
  input <- iris_input(batch_size = 64)
  batches <- all_batches(predict(model, input, as_iterable = TRUE))
  expect_identical(vapply(batches, nrow, 0L), c(64L, 64L, 22L))
  expect_identical(do.call(rbind, batches), predict(model, input))
  lists <- all_batches(predict(model, input, as_iterable = TRUE, simplify = FALSE))
  expect_identical(do.call(c, lists), predict(model, input, simplify = FALSE))

  many <- iris[rep(1:150, 4), ]
  for (data in list(many, csv_of(many))) {
    batches <- all_batches(predict(model, data, type = "prob", as_iterable = TRUE))
    expect_identical(do.call(rbind, batches), predict(model, many, type = "prob"))
  }
})

test_that("it reads no further than it is asked, and keeps the weights that it started with", {
  model <- trained_cars_model()
  expected <- predict(model, scaled_cars[rep(1:32, 16), ])
  endless <- generator_dataset(function() function() scaled_cars)
  batches <- predict(model, endless, as_iterable = TRUE)
  train(model, cars_input())
  expect_identical(batches(), expected)
  expect_identical(batches(), expected)
  expect_output(print(batches), "1,024")
})

test_that("hooks see each batch and the end, and can stop it", {
  ends <- 0
  hooks <- list(hook_stop_at_step(2), session_run_hook(end = function(session) ends <<- ends + 1))
  batches <- predict(trained_cars_model(), cars_input(), hooks = hooks, as_iterable = TRUE)
  expect_length(all_batches(batches), 2)
  expect_null(batches())
  expect_identical(ends, 1)

  again <- session_run_hook(after_run = function(context, values) batches())
  batches <- predict(trained_cars_model(), cars_input(), hooks = again, as_iterable = TRUE)
  expect_refused(batches(), "inside one of")
})

test_that("incomplete rows of a stream predict NA in their places, with one warning", {
  model <- trained(linear_regressor(column_numeric("age")), input_fn(spend ~ age, data = shoppers))
  rows <- c(700L, 10000L, 10001L, 24999L)
  data <- shoppers
  data$age[rows] <- NA
  dataset <- csv_of(data)
  expect_warning(whole <- predict(model, dataset), "4 rows, first row 700")
  expect_identical(which(is.na(whole$.pred)), rows)
  warnings <- capture_warnings(batches <- all_batches(predict(model, dataset, as_iterable = TRUE)))
  expect_length(warnings, 1)
  expect_identical(do.call(rbind, batches), whole)
})

test_that("a failure ends it for good, and a restored one says that it is stale", {
  model <- trained(linear_regressor(column_numeric("age")), input_fn(spend ~ age, data = shoppers))
  dataset <- csv_dataset(file_of(c("age", rep(1, 11000), "oops")))
  batches <- predict(model, dataset, as_iterable = TRUE)
  restored <- unserialize(serialize(batches, NULL))
  expect_refused(all_batches(batches), "Line 11002", "bad_data")
  expect_refused(batches(), "has failed", "unavailable")
  expect_refused(restored(), "saved and restored", "unavailable")
})
