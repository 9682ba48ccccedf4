test_that("early stopping waits for its patience and restores the best weights", {
  for (case in list(list(0, 7, 4), list(0.2, 5, 2))) {
    model <- cars_model()
    hooks <- list(
      scoring(c(5, 3, 4, 2.9, NaN, 2.9, 6, 1)),
      hook_early_stopping("score", patience = 3, min_delta = case[[1]])
    )
    expect_message(history <- train(model, cars_input(2), hooks = hooks), paste("step", case[[3]]))
    expect_identical(history$stop_reason, "early stopping")
    expect_identical(steps_of(model), case[[2]])
    best <- trained(cars_model(), cars_input(2), steps = case[[3]])
    expect_identical(linear_coefficients(model), linear_coefficients(best))
  }
})

test_that("the mode follows the metric's name", {
  metrics <- c("loss", "accuracy", "auc_precision_recall", "val_acc", "accumulated", "rmse")
  modes <- vapply(metrics, function(metric) hook_early_stopping(metric)$mode, "")
  expect_identical(unname(modes), c("min", "max", "max", "max", "min", "min"))
})

test_that("a hook that could never act is refused before training", {
  model <- cars_model()
  expect_refused(train(model, cars_input(), hooks = hook_early_stopping()), "train_and_evaluate")
  spec <- train_spec(cars_input(), hooks = hook_best_checkpoint("accuracy"))
  expect_refused(train_and_evaluate(model, spec, eval_spec(cars_input())), "average_loss")
  expect_output(print(model), "not yet")
  expect_warning(
    train(model, cars_input(), hooks = list(scoring(1:4), hook_early_stopping("scor"))), "`scor`"
  )
})

test_that("the best checkpoints are kept", {
  model <- cars_model()
  hooks <- list(scoring(c(1, 3, 2, 4, 0, 5, 5, 1)), hook_best_checkpoint("score", 2, mode = "max"))
  train(model, cars_input(2), hooks = hooks)
  expect_identical(saved_steps(file.path(model_dir(model), "best")), c(4, 6))
})

test_that("the learning rate falls on a plateau, with a cooldown and a floor", {
  rates <- recorder("learning_rate")
  plateau <- hook_reduce_lr_on_plateau("score", 0.5, patience = 2, cooldown = 1, min_lr = 0.003)
  hooks <- list(rates$hook, scoring(rep(1, 12)), plateau)
  history <- train(cars_model(), cars_input(3), hooks = hooks)
  expect_close(unlist(rates$results()), rep(c(0.01, 0.005, 0.003), c(3, 3, 6)))
  expect_identical(history$scalars$step[history$scalars$name == "learning_rate"], c(3, 6))

  scheduled <- cars_model(optimizer_sgd(learning_rate_schedule_cosine_decay(0.1, 10)))
  expect_refused(train(scheduled, cars_input(), hooks = hooks), "schedule")
})

test_that("hooks that log nothing don't hide a missing metric, and best checkpoints don't share", {
  for (mute in list(hook_feed(function() list()), hook_final_ops("loss"))) {
    hooks <- list(mute, hook_early_stopping("score"))
    expect_refused(train(cars_model(), cars_input(), hooks = hooks), "can never act")
  }
  hooks <- list(scoring(1:4), hook_best_checkpoint("score"), hook_best_checkpoint("score"))
  expect_refused(train(cars_model(), cars_input(), hooks = hooks), "only one")
})

test_that("a run that diverges goes back to its best weights", {
  model <- cars_model()
  steps <- 0
  poison <- hook_feed(function() {
    steps <<- steps + 1
    if (steps == 4) list(loss = NaN) else list()
  })
  hooks <- list(poison, scoring(c(2, 1, 3)), hook_early_stopping("score"))
  expect_error(train(model, cars_input(), hooks = hooks), class = "tenterhook_error")
  expect_identical(training_history(model)$stop_reason, "NaN loss")
  best <- trained(cars_model(), cars_input(), steps = 2)
  expect_identical(linear_coefficients(model), linear_coefficients(best))
})

test_that("a run that fails in or just before any evaluation resumes exactly", {
  run <- function(model, train_hooks = list(), eval_hooks = list()) {
    hooks <- c(train_hooks, list(
      hook_early_stopping("average_loss", patience = 9, mode = "max"),
      hook_reduce_lr_on_plateau("average_loss", 0.5, patience = 1, mode = "max")
    ))
    quietly(train_and_evaluate(
      model, train_spec(iris_input(batch_size = 10, num_epochs = NULL), 22, hooks),
      eval_spec(iris_input(), every_n_steps = 5, hooks = eval_hooks)
    ))
    variable_value(model)
  }
  fail_in_evaluation <- function(count) {
    session_run_hook(begin = function() if ((count <<- count - 1) == 0) stop("planned failure"))
  }
  unbroken <- run(noisy_model())
  for (count in 1:5) {
    model <- noisy_model()
    expect_error(run(model, eval_hooks = fail_in_evaluation(count)), "planned failure")
    expect_identical(run(model), unbroken)
    model <- noisy_model()
    expect_error(run(model, list(fail_at(min(5 * count, 22)))), "planned failure")
    expect_identical(run(model), unbroken)
    expect_identical(max(saved_steps(model_dir(model))), 22)
  }
})

test_that("a later run must beat the best checkpoint of an earlier one", {
  model <- cars_model()
  hooks <- list(scoring(c(3, 1, 2, 4, 5, 2, 3, 4, 2, 0.5, 3, 3)), hook_best_checkpoint("score"))
  best <- vapply(1:3, function(run) {
    train(model, cars_input(), hooks = hooks)
    saved_steps(file.path(model_dir(model), "best"))
  }, numeric(1))
  expect_identical(best, c(2, 2, 10))
})

test_that("early stopping with too few evaluations to fire says so at the start", {
  run <- function(model, ...) {
    training <- train_spec(cars_input(3), hooks = hook_early_stopping(...))
    train_and_evaluate(model, training, eval_spec(cars_input(), every_n_steps = 5))
  }
  model <- cars_model()
  expect_refused(run(model, patience = 3, restore_best = FALSE), "has 3 evaluations")
  expect_output(print(model), "not yet")
  expect_message(run(cars_model(), patience = 3), "can never stop")
  expect_silent(run(cars_model(), patience = 2, restore_best = FALSE))
})

test_that("a plateau lowers the rate of each optimizer that has a constant one", {
  last_rates <- function(dnn_optimizer) {
    rates <- recorder(list("learning_rate", "learning_rate_1"))
    model <- dnn_linear_combined_regressor(
      linear_feature_columns = column_numeric("wt"), linear_optimizer = optimizer_sgd(0.004),
      dnn_feature_columns = column_numeric("hp"), dnn_optimizer = dnn_optimizer,
      dnn_hidden_units = 2
    )
    plateau <- hook_reduce_lr_on_plateau("score", 0.5, patience = 1)
    train(model, cars_input(), hooks = list(rates$hook, scoring(rep(1, 4)), plateau))
    unlist(rates$results()[[4]])
  }
  expect_close(last_rates(optimizer_sgd(0.008)), c(0.002, 0.001))
  constant <- learning_rate_schedule_exponential_decay(0.008, 10, 1)
  expect_close(last_rates(optimizer_sgd(constant)), c(0.008, 0.001))
})
