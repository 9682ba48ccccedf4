# Returns the text that `code` sends to the console as messages.
console_of <- function(code, interactive = TRUE, ...) {
  withr::local_options(
    rlang_interactive = interactive, cli.progress_show_after = 0, cli.dynamic = TRUE,
    cli.num_colors = 1, ...
  )
  paste(capture_messages(code), collapse = "")
}

short_run <- function(steps = 1e5, hooks = NULL, model = cars_model()) {
  train(model, cars_input(NULL), steps, hooks = c(hooks, list(hook_stop_at_step(4))))
}

test_that("the bar has the steps, the loss and the time, and is cleared", {
  counted <- console_of(short_run())
  expect_match(counted, "Training .* 4/100,000 \\| loss [0-9.]+ \\| .* left.*\r +\r$")
  expect_match(console_of(short_run(NULL)), "Training .* step 4 \\| loss [0-9.]+ \\| .* so far")
  expect_equal(cli::cli_progress_num(), 0)
})

test_that("the bar makes way for a message", {
  log <- hook_logging_tensor("global_step", every_n_iter = 2)
  expect_match(console_of(short_run(hooks = list(log))), "Training.*\r +\rglobal_step = 3")
})

test_that("progress comes in whole lines beside a hook that may print, and in a job", {
  lines <- "^(Training [1-4]/100,000 \\| loss [0-9.]+ \\| [^\r\n]* left\n?)+$"
  expect_match(console_of(short_run(hooks = list(at_step(2, identity)))), lines)
  expect_match(console_of(short_run(hooks = list(hook_progress_bar())), FALSE), lines)
  withr::local_envvar(RSTUDIO_CHILD_PROCESS_PANE = "job")
  expect_match(console_of(short_run(), FALSE), lines)
})

test_that("a script shows no progress unless it asks, and a quiet session never does", {
  expect_identical(console_of(short_run(), FALSE), "")
  expect_identical(
    console_of(short_run(hooks = list(hook_progress_bar())), tenterhook.quiet = TRUE), ""
  )
})

test_that("the time left comes from the pace so far", {
  expect_identical(describe_time(100, 400, 25, FALSE), "1m 15s left")
  expect_identical(describe_time(1, 3, 1900, TRUE), "up to 1h 3m left")
})

test_that("an interrupt says what was kept, and the resumed run counts only what is left", {
  model <- cars_model()
  interrupt <- at_step(3, function(context) rlang::interrupt())
  said_by <- function(code) {
    gsub("\\s+", " ", console_of(tryCatch(code, interrupt = function(condition) NULL), FALSE))
  }
  said <- said_by(train(model, cars_input(5), hooks = interrupt))
  expect_match(said, "Interrupted at step 3. The model keeps its weights.*Train it again")
  resumed <- console_of(train(model, cars_input(5)))
  expect_match(resumed, " 17/17 ")
  expect_match(
    said_by(fit(dnn_regressor(2), mpg ~ wt, mtcars, hooks = interrupt)), "`fit()` returns no model",
    fixed = TRUE
  )
})
