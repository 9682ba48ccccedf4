cell <- function(x) structure(x, dim = length(x), class = c("tf_prediction", "array"))

test_that("a regressor gives a cell for each row, once and in order", {
  set.seed(1)
  input <- input_fn(mpg ~ wt + hp, scaled_cars, batch_size = 5, shuffle = TRUE, num_epochs = 3)
  model <- trained(cars_model(), input)
  expected <- drop(cbind(1, scaled_cars$wt, scaled_cars$hp) %*% linear_coefficients(model))
  expect_close(predict(model, input), tibble::tibble(predictions = lapply(expected, cell)))
  expect_close(
    predict(model, input, simplify = FALSE),
    lapply(expected, function(value) list(predictions = array(value)))
  )
  batches <- predict(model, input, simplify = FALSE, yield_single_examples = FALSE)
  expect_length(batches, 7)
  expect_close(batches[[7]], list(predictions = cbind(expected[31:32])))
})

test_that("a two-class model's keys agree with each other", {
  input <- input_fn(am ~ wt, scaled_cars)
  model <- trained(linear_classifier(column_numeric("wt")), input)
  z <- drop(cbind(1, scaled_cars$wt) %*% linear_coefficients(model, "wt"))
  expect_close(predict(model, input), tibble::tibble(
    logits = lapply(z, cell), logistic = lapply(plogis(z), cell),
    probabilities = lapply(z, function(z) cell(plogis(c(-z, z)))),
    class_ids = lapply(as.double(z > 0), cell), classes = lapply(ifelse(z > 0, "1", "0"), cell)
  ))
})

test_that("predict_keys picks among a many-class model's keys", {
  model <- trained(iris_model(), iris_input())
  all <- predict(model, iris_input())
  expect_named(all, c("logits", "probabilities", "class_ids", "classes"))
  expect_close(as_rows(all$probabilities), softmax_rows(as_rows(all$logits)))
  expect_identical(unlist(all$class_ids), max.col(as_rows(all$logits), "first") - 1)
  with_keys <- function(...) predict(model, iris_input(), predict_keys = c(...))
  expect_identical(with_keys("classes", "logistic", "logits"), all[c("logits", "classes")])
  expect_refused(with_keys("probs"), "probs", "not_found")
  expect_refused(with_keys("logistic"), "logistic", "not_found")
  expect_named(predict(trained_cars_model(), cars_input(), predict_keys = "logits"), "predictions")
})

test_that("cells keep the dimensions of an array", {
  x <- array(as.double(1:24), c(4, 3, 2))
  input <- input_fn(list(x = x), "x", batch_size = 3)
  model <- trained(echo_model(), input)
  expect_identical(predict(model, input, simplify = FALSE)[[4]]$x, x[4, , ])
  batches <- predict(model, input, simplify = FALSE, yield_single_examples = FALSE)
  expect_identical(batches[[1]]$x, x[1:3, , ])
})

test_that("rows with missing values predict NA, with one warning", {
  model <- trained(iris_model(), iris_input())
  data <- iris[1:4, ]
  complete <- predict(model, iris_input(data))
  data$Sepal.Width[2] <- NA
  data$Petal.Width[4] <- -Inf
  warnings <- capture_warnings(result <- predict(model, iris_input(data)))
  expect_length(warnings, 1)
  expect_match(warnings, "2 rows")
  expect_identical(result[c(1, 3), ], complete[c(1, 3), ])
  expect_true(all(is.na(unlist(result[c(2, 4), ]))))
})

test_that("zero rows predict to zero rows", {
  model <- trained(iris_model(), iris_input())
  expect_identical(predict(model, iris_input(iris[0, ])), predict(model, iris_input())[0, ])
  expect_identical(predict(model, iris_input(iris[0, ]), simplify = FALSE), list())
})

test_that("a hook that stops prediction keeps the rows so far", {
  model <- trained_cars_model()
  first <- predict(model, cars_input(), hooks = hook_stop_at_step(num_steps = 2))
  expect_identical(first, predict(model, cars_input())[1:16, ])
})

test_that("printed predictions show their values", {
  model <- echo_model(function(features) list(one = features$one, five = features$five))
  input <- input_fn(list(one = c(0.5, 1234.5), five = matrix(1:10 / 3, 2)), c("one", "five"))
  result <- predict(trained(model, input), input)
  printed <- paste(format(result), collapse = "\n")
  expect_match(printed, "0.5", fixed = TRUE)
  expect_match(printed, "0.333, 1, 1.67, ...", fixed = TRUE)
  expect_output(print(result$one[[2]]), "^\\[1\\] 1234.5$")
})

test_that("what can't be predicted is refused", {
  model <- trained_cars_model()
  expect_refused(predict(cars_model(), cars_input()), "no trained weights", "not_found")
  expect_refused(predict(model, input_fn(scaled_cars, wt)), "`hp`", "not_found")
  expect_refused(predict(model, data = scaled_cars), "`data`")
})
