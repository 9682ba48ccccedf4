# Replays runs of TensorFlow's own hooks. Where we differ on purpose, the test says how.

reference_cases <- function(section) {
  skip_if_not_installed("jsonlite")
  path <- test_path("fixtures", "hooks.json")
  jsonlite::fromJSON(path, simplifyDataFrame = FALSE)[[section]]
}

counting_input <- function(batches = NULL) {
  input_fn(list(x = seq_len(batches %||% 200) + 0), "x", batch_size = 1, shuffle = FALSE)
}

# Batch n has the loss n, and a step only advances the global step.
toy_model <- function(start_step = 0, ...) {
  model <- estimator(..., function(features, mode) {
    x <- op_identity(sum(features$x), "x")
    summary_scalar("x", x)
    estimator_spec(mode, features$x, x, op_group())
  })
  if (start_step > 0) train(model, counting_input(), steps = start_step)
  model
}

test_that("events come in TensorFlow's order, and stop where its do", {
  events <- c("begin", "after_create_session", "before_run", "after_run", "end")
  for (case in reference_cases("lifecycle")) {
    setup <- case$setup
    trace <- character()
    tracer <- function(name, plan = NULL) {
      callbacks <- lapply(stats::setNames(nm = events), function(event) {
        function(context = NULL, ...) {
          trace <<- c(trace, paste0(name, ".", event))
          if (identical(plan$`in`, event) && sum(trace == trace[[length(trace)]]) == plan$call) {
            if (plan$do == "raise_error") stop("planned") else context$request_stop()
          }
          NULL
        }
      })
      do.call(session_run_hook, callbacks)
    }
    arguments <- list(
      toy_model(setup$start_step), counting_input(setup$batches), steps = setup[["steps"]],
      hooks = list(tracer("A", setup$A), tracer("B"))
    )
    outcome <- try(do.call(setup$mode, drop_null(arguments)), silent = TRUE)
    expect_identical(inherits(outcome, "try-error"), !is.null(case$observed$error))

    # We call `before_run` only for a step that has a batch.
    expected <- case$observed$trace
    if (is.null(setup[["steps"]])) expected <- expected[-(length(expected) - 2:3)]
    expect_identical(trace, expected)
  }
})

test_that("logging falls on TensorFlow's steps", {
  for (case in reference_cases("logging_tensor")) {
    setup <- case$setup
    logged <- NULL
    note <- function(values) {
      logged <<- rbind(logged, unlist(values))
      ""
    }
    hook <- rlang::exec(hook_logging_tensor, c("x", "global_step"), !!!setup$hook, formatter = note)
    quietly(train(toy_model(setup$start_step), counting_input(setup$batches), setup$steps, hook))

    # At the end we log the last batch, where TensorFlow takes another or fails for want of one.
    last <- if (isTRUE(setup$hook$at_end)) case$observed$steps_run
    expected <- c(setdiff(unlist(case$observed$logged_x), last + 1), last)
    expect_equal(unname(logged[, "x"]), expected)
    expect_equal(unname(logged[, "global_step"]), setup$start_step + expected)
  }
})

test_that("checkpoints fall on TensorFlow's steps", {
  for (case in reference_cases("checkpoint_saver")) {
    setup <- case$setup
    model <- toy_model(setup$start_step)
    saved <- NULL
    answer <- function(...) identical(unname(setup$L1_returns_true), list(...))
    listener <- checkpoint_listener(
      before_save = function(session, step) answer("before_save", as.integer(step)),
      after_save = function(session, step) {
        saved <<- c(saved, step)
        answer("after_save", as.integer(step))
      }
    )
    directory <- if (is.null(setup$other_directory)) model_dir(model) else withr::local_tempdir()
    hook <- hook_checkpoint_saver(directory, NULL, setup$hook$save_steps, listeners = listener)
    train(model, counting_input(), setup$steps, hook)
    expect_equal(saved, case$observed$saved_at)
    expect_equal(saved_steps(directory), case$observed$checkpoints_in_hook_directory)
  }
})

test_that("the checkpoints that stay are TensorFlow's", {
  for (case in reference_cases("keep_checkpoint_max")) {
    config <- every_steps(2, keep_checkpoint_max = case$setup$keep_checkpoint_max)
    model <- toy_model(config = config)
    for (call in 1:2) {
      train(model, counting_input(), case$setup$steps_per_call[[call]])
      expect_equal(saved_steps(model_dir(model)), case$observed[[call]]$checkpoints)
    }
  }
})

test_that("summaries and step counts fall on TensorFlow's steps", {
  makers <- list(
    summary_saver = function(...) hook_summary_saver(..., summary_op = "summaries/x"),
    step_counter = hook_step_counter
  )
  for (section in names(makers)) {
    for (case in reference_cases(section)) {
      directory <- withr::local_tempdir()
      hook <- rlang::exec(makers[[section]], !!!case$setup$hook, output_dir = directory)
      quietly(train(toy_model(case$setup$start_step), counting_input(), case$setup$steps, hook))
      events <- read_events(directory)
      expect_equal(events$step, as.double(case$observed$written_at))
      if (section == "summary_saver") expect_equal(events$value, case$observed$values)
    }
  }
})
