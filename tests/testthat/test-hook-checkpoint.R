test_that("a saver saves at the start, every n steps and the end, as TensorFlow's does", {
  cases <- list(list(25, c(0, 7, 14, 21, 25)), list(14, c(0, 7, 14)), list(15, c(0, 7, 14, 15)))
  for (case in cases) {
    directory <- withr::local_tempdir()
    trace <- character()
    note <- function(event) function(session, step) trace <<- c(trace, paste(event, step))
    listener <- checkpoint_listener(
      function() trace <<- "begin", note("before"), note("after"), note("end")
    )
    hook <- hook_checkpoint_saver(directory, save_steps = 7, listeners = listener)
    train(cars_model(model_dir = directory), cars_input(NULL), steps = case[[1]], hooks = hook)
    saves <- paste(c("before", "after"), rep(case[[2]], each = 2))
    expect_identical(trace, c("begin", saves, paste("end", case[[1]])))
    expect_identical(saved_steps(directory), case[[2]])
  }
})

test_that("the interval counts from the start of each run, and old checkpoints go", {
  model <- cars_model(config = every_steps(2, keep_checkpoint_max = 2))
  train(model, cars_input(NULL), steps = 13)
  expect_identical(saved_steps(model_dir(model)), c(12, 13))
  train(model, cars_input(NULL), steps = 3)
  expect_identical(saved_steps(model_dir(model)), c(15, 16))
  expect_length(list.files(model_dir(model), "model.ckpt"), 4)
})

test_that("a saver elsewhere runs beside the default one", {
  other <- file.path(withr::local_tempdir(), "not", "there", "yet")
  model <- cars_model()
  hook <- hook_checkpoint_saver(
    other, save_steps = 3, checkpoint_basename = "copy", scaffold = scaffold(saver(2))
  )
  train(model, cars_input(2), hooks = hook)
  expect_identical(basename(list_checkpoints(other)), c("copy-6", "copy-8"))
  expect_identical(saved_steps(model_dir(model)), c(0, 8))
  expect_identical(read_checkpoint(other)[variable_names(model)], variable_value(model))
})

test_that("a listener can stop training, but not at the first save", {
  stopper <- checkpoint_listener(after_save = function(session, step) TRUE)
  model <- cars_model(config = every_steps(3))
  history <- train(model, cars_input(NULL), saving_listeners = stopper)
  expect_identical(history$steps_run, 3)
  expect_match(history$stop_reason, "listener")
})

test_that("the final checkpoint has what the hooks' `end` left", {
  model <- cars_model()
  bias <- "linear/linear_model/bias_weights"
  hook <- session_run_hook(end = function(session) session$assign(bias, 5))
  train(model, cars_input(), hooks = hook)
  expect_identical(c(read_checkpoint(model_dir(model))[[bias]]), 5)
})

test_that("weights that are not finite are never saved, and the model goes back", {
  model <- cars_model(config = every_steps(2))
  poison <- at_step(4, function(context) {
    context$session$assign("linear/linear_model/bias_weights", NaN)
  })
  expect_warning(
    expect_refused(train(model, cars_input(3), hooks = poison), "step 5", "nan_loss"),
    "goes back to its checkpoint of step 2"
  )
  expect_identical(saved_steps(model_dir(model)), c(0, 2))
  expect_identical(steps_of(model), 2)
})

test_that("with checkpoints off, nothing is written", {
  directory <- withr::local_tempdir()
  model <- trained_cars_model(model_dir = directory, config = run_config(checkpoints = FALSE))
  evaluate(model, cars_input())
  expect_identical(list.files(directory, all.files = TRUE, no.. = TRUE), character())
  expect_null(model_dir(cars_model(config = run_config(checkpoints = FALSE))))
  expect_refused(train(model, cars_input(), hooks = hook_profiler(1)), "nowhere to write")
  expect_refused(train(model, cars_input(), saving_listeners = checkpoint_listener()), "to be on")
})

test_that("a directory that can't be written is an error that keeps the weights", {
  model <- trained_cars_model()
  before <- variable_value(model)
  blocked <- withr::local_tempfile(lines = "a file")
  hook <- hook_checkpoint_saver(file.path(blocked, "sub"), save_steps = 1)
  expect_refused(train(model, cars_input(), hooks = hook), basename(blocked), "io")
  expect_identical(variable_value(model), before)
})

test_that("a second run can't train into the same directory", {
  directory <- withr::local_tempdir()
  rival <- at_step(1, function(context) train(cars_model(model_dir = directory), cars_input()))
  model <- cars_model(model_dir = directory)
  expect_refused(train(model, cars_input(), hooks = rival), "Another run", "unavailable")
  expect_identical(quietly(train(model, cars_input()))$steps_run, 3)
})

test_that("a waiter holds an evaluation until another process has trained", {
  skip_if_not_installed("callr")
  directory <- withr::local_tempdir()
  trainer <- callr::r_bg(args = list(directory), function(directory) {
    model <- tenterhook::linear_regressor(tenterhook::column_numeric("wt"), directory)
    tenterhook::train(model, tenterhook::input_fn(mpg ~ wt, mtcars, num_epochs = NULL), steps = 9)
  })
  withr::defer(trainer$kill())
  setTimeLimit(elapsed = 60, transient = TRUE)
  withr::defer(setTimeLimit())
  follower <- linear_regressor(column_numeric("wt"), directory)
  waiter <- hook_global_step_waiter(5)
  scores <- quietly(evaluate(follower, input_fn(mpg ~ wt, mtcars), hooks = waiter))
  expect_identical(scores$global_step, 9)
  expect_refused(train(cars_model(), cars_input(), hooks = waiter), "wait for ever")
})

test_that("the saver's arguments are checked", {
  expect_refused(hook_checkpoint_saver("a"), "`save_steps` or `save_secs`")
  expect_refused(hook_checkpoint_saver("a", 1, 1), "not both")
  expect_refused(hook_checkpoint_saver("a", 1, checkpoint_basename = "b/c"), "no slash")
  expect_refused(hook_checkpoint_saver("a", 1, listeners = list(1)), "checkpoint_listener")
  hook <- hook_checkpoint_saver("a", 1)
  expect_refused(evaluate(trained_cars_model(), cars_input(), hooks = hook), "Only training")
})

test_that("a saver displaces only its own model's checkpoints of its own base name", {
  other <- trained(iris_model(config = every_steps(1)), iris_input())
  before <- tools::md5sum(list.files(model_dir(other), "ckpt", full.names = TRUE))
  intruder <- hook_checkpoint_saver(model_dir(other), save_steps = 1, saver = saver(1))
  expect_refused(
    train(cars_model(), cars_input(), hooks = intruder), "another model", "checkpoint_mismatch"
  )
  guest <- hook_checkpoint_saver(
    model_dir(other), save_steps = 1, saver = saver(1), checkpoint_basename = "guest"
  )
  train(cars_model(), cars_input(), hooks = guest)
  expect_identical(tools::md5sum(names(before)), before)
  expect_identical(
    basename(list_checkpoints(model_dir(other))), c(paste0("model.ckpt-", 0:2), "guest-4")
  )
})

test_that("a model does not save into a directory that another has refilled", {
  directory <- withr::local_tempdir()
  model <- trained_cars_model(model_dir = directory)
  unlink(directory, recursive = TRUE)
  train(iris_model(model_dir = directory), iris_input())
  expect_refused(train(model, cars_input()), "another model", "checkpoint_mismatch")
  expect_identical(saved_steps(directory), c(0, 2))
})
