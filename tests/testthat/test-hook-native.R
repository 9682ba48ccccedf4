log_of <- function(..., model = cars_model(optimizer_sgd(0)), verb = train) {
  lines <- capture_messages(verb(model, cars_input(2), hooks = hook_logging_tensor(...)))
  sub("( \\([0-9.e-]+ sec\\))?\n$", "", lines)
}

test_that("logging fires on the first step, at its interval, and at the end", {
  expect_identical(log_of("global_step", 3), paste("global_step =", c(1, 4, 7)))
  expect_identical(log_of("global_step", 5, at_end = TRUE), paste("global_step =", c(1, 6, 8)))
  expect_identical(log_of("global_step", at_end = TRUE), "global_step = 8")
  expect_identical(log_of("global_step", every_n_secs = 1000), "global_step = 1")
  expect_identical(
    log_of(list("100% {n}" = "global_step", "learning_rate"), 100),
    "100% {n} = 1, learning_rate = 0"
  )
  expect_identical(
    log_of("global_step", 4, model = trained_cars_model(), verb = evaluate),
    rep("global_step = 4", 2)
  )
})

test_that("a formatter gets the named values, and its errors come through", {
  formatter <- function(values) sprintf("%s %.3f", names(values), values$l)
  expected <- sprintf("l %.3f", sum(scaled_cars$mpg[1:8]^2))
  expect_identical(log_of(c(l = "loss"), 100, formatter = formatter), expected)
  expect_error(log_of("loss", 1, formatter = function(values) stop("no luck")), "no luck")
  expect_refused(log_of("loss", 1, formatter = function(values) NULL), "formatter")
})

test_that("the quiet option silences logging", {
  withr::local_options(tenterhook.quiet = TRUE)
  expect_identical(log_of("loss", 1), character())
})

test_that("num_steps counts from each run's start, and last_step is absolute", {
  model <- cars_model()
  steps <- function(hook) quietly(train(model, cars_input(NULL), hooks = hook))$steps_run
  three <- hook_stop_at_step(num_steps = 3)
  tenth <- hook_stop_at_step(last_step = 10)
  expect_equal(c(steps(three), steps(three), steps(tenth), steps(tenth)), c(3, 3, 4, 0))
  expect_equal(train(model, cars_input(NULL), steps = 2, hooks = three)$steps_run, 2)
  expect_identical(training_history(model)$stop_reason, "step limit")
})

test_that("a loss that is not finite applies no update, and fails or warns", {
  good <- variable_value(trained(cars_model(), cars_input(), steps = 2))
  for (value in c(NaN, 1e30)) {
    poison <- session_run_hook(before_run = function(context) {
      if (context$global_step == 2) session_run_args(.feed_dict = list(labels = rep(value, 8)))
    })
    model <- cars_model()
    expect_refused(train(model, cars_input(), hooks = poison), "step 3", "nan_loss")
    expect_identical(variable_value(model), good)
    expect_identical(training_history(model)$stop_reason, "NaN loss")

    model <- cars_model()
    lenient <- list(poison, hook_nan_tensor("loss", fail_on_nan_loss = FALSE))
    expect_warning(train(model, cars_input(), hooks = lenient), class = "tenterhook_warning")
    expect_identical(variable_value(model), good)
    expect_identical(training_history(model)$stop_reason, "NaN loss")
  }
})

test_that("the NaN hook can watch another tensor", {
  model <- echo_model(function(features) list(root = sqrt(features$wt)))
  expect_refused(train(model, cars_input(), hooks = hook_nan_tensor("root")), "step 1", "nan_loss")
})

test_that("weights that are not finite leave the model untrained, and trainable", {
  model <- cars_model()
  spoil <- at_step(4, function(context) {
    context$session$assign("linear/linear_model/bias_weights", Inf)
  })
  expect_warning(train(model, cars_input(), hooks = spoil), "untrained again")
  expect_refused(predict(model, cars_input()), "no trained weights", "not_found")
  expect_identical(
    variable_value(trained(model, cars_input())), variable_value(trained_cars_model())
  )
})

test_that("bad settings are named", {
  expect_refused(hook_logging_tensor("loss"), "`every_n_iter`")
  expect_refused(hook_logging_tensor(1, 1), "`tensors`")
  expect_refused(hook_logging_tensor(list(), 1), "at least one")
  expect_refused(log_of("los", 1), "loss", "not_found")
  expect_refused(hook_stop_at_step(), "`num_steps`")
  expect_refused(hook_stop_at_step(1, 1), "not both")
  expect_refused(hook_nan_tensor(1), "`loss_tensor`")
  expect_refused(hook_history_saver(0), "`every_n_step`")
  model <- trained_cars_model()
  twice <- list(hook_history_saver(), hook_history_saver())
  expect_refused(train(model, cars_input(), hooks = twice), "only one")
  expect_refused(predict(model, cars_input(), hooks = hook_history_saver()), "no loss")
})
