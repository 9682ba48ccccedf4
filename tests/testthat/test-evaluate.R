weighted_cars <- transform(scaled_cars, w = rep(c(1, 2, 0.5, 0), 8))

test_that("a regressor's metrics are what its predictions give", {
  input <- input_fn(mpg ~ wt + hp + w, weighted_cars, batch_size = 10, shuffle = FALSE)
  model <- trained(cars_model(weight_column = "w"), input)
  p <- unlist(predict(model, input)$predictions)
  y <- weighted_cars$mpg
  w <- weighted_cars$w
  expected <- list(
    average_loss = weighted.mean((y - p)^2, w), "label/mean" = weighted.mean(y, w),
    loss = sum(w * (y - p)^2) / 4, "prediction/mean" = weighted.mean(p, w), global_step = 4
  )
  expect_close(evaluate(model, input, simplify = FALSE), expected)
  expect_close(evaluate(model, input), tibble::as_tibble(expected))
})

test_that("a two-class model's metrics are what its predictions give", {
  input <- input_fn(am ~ wt + w, weighted_cars, batch_size = 10, shuffle = FALSE)
  model <- trained(linear_classifier(column_numeric("wt"), weight_column = "w"), input)
  p <- unlist(predict(model, input)$logistic)
  y <- weighted_cars$am
  w <- weighted_cars$w
  losses <- -dbinom(y, 1, p, log = TRUE)
  ordered <- outer(p, p, ">") + outer(p, p, "==") / 2
  precisions <- vapply(p[w > 0], function(cut) weighted.mean(y, w * (p >= cut)), 0)
  expect_close(evaluate(model, input, simplify = FALSE), list(
    accuracy = weighted.mean((p > 0.5) == y, w),
    accuracy_baseline = max(weighted.mean(y, w), weighted.mean(1 - y, w)),
    auc = weighted.mean(ordered, outer(w * y, w * (1 - y))),
    auc_precision_recall = weighted.mean(precisions, (w * y)[w > 0]),
    average_loss = weighted.mean(losses, w), "label/mean" = weighted.mean(y, w),
    loss = sum(w * losses) / 4, precision = weighted.mean(y, w * (p > 0.5)),
    "prediction/mean" = weighted.mean(p, w), recall = weighted.mean(p > 0.5, w * y),
    global_step = 4
  ))
})

test_that("the areas hold for rare events in any order, beyond the scores that are kept", {
  set.seed(1)
  model <- trained(linear_classifier(column_numeric("wt")), input_fn(am ~ wt, mtcars))
  for (intercept in c(-9, 0)) {
    data <- data.frame(wt = rnorm(7e5))
    data$am <- rbinom(7e5, 1, plogis(intercept - data$wt))
    score <- predictor(model, "logits")(data)[, 1]
    sorted <- data$am[order(-score)]
    events <- sum(sorted)
    auc <- (mean(rank(score)[data$am == 1]) - (events + 1) / 2) / (7e5 - events)
    precision <- mean((cumsum(sorted) / seq_along(sorted))[sorted == 1])
    for (rows in list(seq_len(7e5), order(score), order(data$am))) {
      metrics <- evaluate(model, input_fn(am ~ wt, data[rows, ], batch_size = 1e4, shuffle = FALSE))
      expect_lt(abs(metrics$auc - auc), 2e-4)
      expect_lt(abs(metrics$auc_precision_recall - precision), 2e-4)
    }
  }
})

test_that("the areas are NA with one class", {
  model <- trained(linear_classifier(column_numeric("wt")), input_fn(am ~ wt, mtcars))
  for (class in 0:1) {
    metrics <- evaluate(model, input_fn(am ~ wt, mtcars[mtcars$am == class, ]))
    expect_identical(c(metrics$auc, metrics$auc_precision_recall), c(NA_real_, NA_real_))
  }
})

test_that("a many-class model's metrics are what its predictions give", {
  model <- trained(iris_model(), iris_input(num_epochs = 10))
  p <- as_rows(predict(model, iris_input())$probabilities)
  y <- as.integer(iris$Species)
  losses <- -log(p[cbind(1:150, y)])
  expect_close(evaluate(model, iris_input(), simplify = FALSE), list(
    accuracy = mean(max.col(p, "first") == y), average_loss = mean(losses), loss = sum(losses) / 2,
    global_step = 12
  ))
})

test_that("steps limits the batches, and nothing is changed or carried over", {
  model <- trained_cars_model()
  before <- list(variable_value(model), training_history(model))
  expect_identical(
    evaluate(model, cars_input(NULL), steps = 2),
    evaluate(model, cars_input(data = scaled_cars[1:16, ]))
  )
  expect_identical(list(variable_value(model), training_history(model)), before)
})

test_that("an evaluation that can't give an answer is refused", {
  model <- trained_cars_model()
  expect_refused(evaluate(model, cars_input(NULL)), "never end")
  unreachable <- hook_stop_at_step(last_step = 5)
  expect_refused(evaluate(model, cars_input(NULL), hooks = unreachable), "never end")
  expect_refused(
    evaluate(model, cars_input(), hooks = hook_stop_at_step(0)), "first batch", "out_of_range"
  )
  expect_refused(evaluate(model, cars_input(data = scaled_cars[0, ])), "no rows", "bad_data")
  expect_refused(evaluate(cars_model(), cars_input()), "no trained weights", "not_found")
  expect_refused(evaluate(1), "an estimator")
})

test_that("hooks that can't stop an endless evaluation don't let it start", {
  for (hook in list(hook_feed(function() list()), hook_final_ops("loss"))) {
    expect_refused(evaluate(trained_cars_model(), cars_input(NULL), hooks = hook), "never end")
  }
})
