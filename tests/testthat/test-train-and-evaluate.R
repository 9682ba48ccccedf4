evaluated_steps <- function(model, steps, ...) {
  history <- train_and_evaluate(
    model, train_spec(cars_input(NULL, batch_size = 12), steps), eval_spec(cars_input(), ...)
  )
  history$evaluations$global_step
}

test_that("evaluations fall on steps, epochs or checkpoints, and at the end", {
  expect_identical(evaluated_steps(cars_model(), 10, every_n_steps = 4), c(4, 8, 10))
  expect_identical(evaluated_steps(cars_model(), 8, every_n_steps = 4), c(4, 8))
  expect_identical(evaluated_steps(cars_model(), 11, every_n_epochs = 1), c(3, 6, 8, 11))
  expect_identical(evaluated_steps(cars_model(), 3, throttle_secs = 0), c(1, 2, 3))
  expect_identical(evaluated_steps(cars_model(), 16), 16)
  saving <- function() cars_model(config = every_steps(3))
  expect_identical(evaluated_steps(saving(), 10, throttle_secs = 0), c(3, 6, 9, 10))
  expect_identical(evaluated_steps(saving(), 16), c(3, 16))
})

test_that("the metrics reach the history, the hooks and the event files", {
  model <- cars_model()
  seen <- list()
  hook <- session_run_hook(after_evaluate = function(context, metrics) {
    seen[[context$global_step / 4]] <<- metrics
  })
  history <- train_and_evaluate(
    model, train_spec(cars_input(2), hooks = hook),
    eval_spec(cars_input(), name = "held out", every_n_steps = 4)
  )
  expect_identical(history$evaluations[2, ], evaluate(model, cars_input()))
  expect_identical(seen[[1]], as.list(history$evaluations[1, 1:4]))
  expect_identical(history$evaluation_metrics$mean_losses, history$evaluations$average_loss)
  events <- read_events(file.path(model_dir(model), "eval_held out"))
  expect_close(events$value[events$tag == "loss"], history$evaluations$loss)
  expect_output(print(history), "Last of 2 evaluation")

  unwatched <- trained(cars_model(), cars_input(2))
  expect_identical(variable_value(model), variable_value(unwatched))
})

test_that("bad evaluation data is found before training", {
  model <- cars_model()
  broken <- scaled_cars
  broken$wt[[3]] <- NA
  training <- train_spec(cars_input())
  spec <- eval_spec(cars_input(data = broken))
  expect_refused(train_and_evaluate(model, training, spec), "row 3", "bad_data")
  expect_refused(train_and_evaluate(model, training, eval_spec(cars_input(NULL))), "never end")
  expect_refused(train_and_evaluate(model, spec, training), "train_spec")
  expect_output(print(model), "not yet")
})
