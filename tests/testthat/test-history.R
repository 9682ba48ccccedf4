test_that("a history records the first step, every tenth and the last", {
  model <- cars_model()
  record <- recorder("loss")
  history <- train(model, cars_input(NULL), steps = 25, hooks = record$hook)
  totals <- unlist(record$results())[c(1, 10, 20, 25)]
  expect_s3_class(history, c("tenterhook_history", "tf_estimator_history"), exact = TRUE)
  expect_close(unclass(history), list(
    params = list(metrics = c("mean_losses", "total_losses"), steps = 25),
    losses = list(mean_losses = totals / 8, total_losses = totals), step = c(1, 10, 20, 25),
    evaluation_metrics = NULL, steps_run = 25, stop_reason = "step limit", evaluations = NULL,
    scalars = NULL, learning_rates = rep(0.01, 4), best_step = NULL, kept_step = NULL
  ))
  expect_identical(training_history(model), history)
  expect_close(as.data.frame(history), data.frame(
    step = c(1, 10, 20, 25), metric = rep(c("mean_losses", "total_losses"), each = 4),
    value = c(totals / 8, totals)
  ))
  expect_equal(train(model, cars_input(NULL), steps = 11)$step, c(26, 35, 36))
})

test_that("a history saver of one's own sets the interval", {
  history <- train(cars_model(), cars_input(2), hooks = hook_history_saver(3))
  expect_equal(history$step, c(1, 3, 6, 8))
})

test_that("two classes record a true mean", {
  history <- train(linear_classifier(column_numeric("wt")), input_fn(am ~ wt, mtcars))
  expect_close(history$losses, list(mean_losses = log(2), total_losses = 32 * log(2)))
})

test_that("evaluation records its batches when asked", {
  metrics <- evaluate(trained_cars_model(), cars_input(), hooks = hook_history_saver(1))
  history <- attr(metrics, "history")
  expect_output(print(history), "^Evaluated for")
  expect_equal(history$step, 1:4)
  expect_close(mean(history$losses$total_losses), metrics$loss)
})

test_that("data.frame() takes a history", {
  history <- train(cars_model(), cars_input())
  expect_identical(data.frame(history), as.data.frame(history))
})

test_that("a history prints", {
  expect_snapshot({
    print(train(cars_model(), cars_input(5)))
    print(train(cars_model(), cars_input(), hooks = hook_stop_at_step(0)))
  })
})

test_that("a history has the rate of each recorded step, unless the rate is fed", {
  schedule <- learning_rate_schedule_piecewise_constant_decay(14, c(0.01, 0.002))
  history <- train(cars_model(optimizer_sgd(schedule)), cars_input(NULL), steps = 30)
  expect_close(history$learning_rates, c(0.01, 0.01, 0.002, 0.002))

  graph <- new_graph()
  with_graph(graph, {
    loss <- variable(2, name = "w")^2
    descend <- minimize(optimizer_sgd(placeholder(shape = integer(), name = "rate")), loss)
  })
  session <- monitored_session(graph)
  session$run(list(descend, loss), list(rate = 0.25))
  expect_equal(session$run(loss), 1)
  session$close()
  expect_null(training_history(session)$learning_rates)
})

test_that("the best step follows the goal, and the kept step is the one that was restored", {
  scores <- c(1, 5, 5.5, 2, 3, 4)
  log <- session_run_hook(after_run = function(context, values) {
    context$log_scalar("score", scores[[context$global_step]])
  })
  steps_with <- function(...) {
    hooks <- list(log, hook_early_stopping("score", 3, min_delta = 1, mode = "max", ...))
    quietly(train(cars_model(), cars_input(2), hooks = hooks))[c("best_step", "kept_step")]
  }
  expect_identical(steps_with(), list(best_step = 3, kept_step = 2))
  expect_identical(steps_with(restore_best = FALSE), list(best_step = 3, kept_step = NULL))
})
