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
