test_that("an eager step gets its arguments, after one call of `initialize`", {
  calls <- character()
  step <- function(label, state) calls <<- c(calls, paste(label, state, as.array(global_step())))
  m <- monitor(step, initialize = function() calls <<- c(calls, "initialize"))
  run_steps(m, 2, "a", state = 1)
  run_steps(m, 1, "b", state = 2)
  expect_identical(calls, c("initialize", "a 1 0", "a 1 1", "b 2 2"))
  expect_null(training_history(m)$step)
})

test_that("hooks fetch what a step returns or names, and variables as tensors", {
  w <- variable(0)
  step <- function() {
    op_assign_add(w, 1)
    op_identity(w * 10, "tenfold")
    list(loss = w / 2, plain = c(1.5, 2), ignored = "text")
  }
  seen <- recorder(list(w, "loss", "plain", "tenfold"))
  run_steps(monitor(step, hooks = seen$hook), 2)
  expect_identical(seen$results()[[2]], list(2, 1, c(1.5, 2), 20))
  misspelt <- monitor(step, hooks = recorder("tenfld")$hook)
  expect_refused(run_steps(misspelt, 1), "nearest names are `tenfold`", "not_found")
  expect_refused(run_steps(monitor(step, hooks = recorder(w + 1)$hook), 1), "value is fixed")
  fed <- monitor(step, hooks = hook_feed(function() list(plain = 1)))
  expect_refused(run_steps(fed, 1), "can't be fed")
})

test_that("a hook's assignment reaches the next eager step", {
  w <- variable(1, name = "w")
  read <- list()
  reset <- at_step(1, function(context) context$session$assign("w", 7))
  run_steps(monitor(function() read <<- c(read, list(w * 1)), hooks = reset), 2)
  expect_identical(vapply(read, as.double, 0), c(1, 7))
})

test_that("variables are restored at their first use, or at once if they are given", {
  directory <- withr::local_tempdir()
  counter <- function(w, ...) {
    step <- function() op_assign_add(w, op_ones_like(w))
    quietly(monitor(step, checkpoint_dir = directory, ...))
  }
  run_steps(counter(variable(0, name = "w")), 3)

  w <- variable(0, name = "w")
  expect_warning(run_steps(counter(w), 0), "No step used the checkpoint's `w`")
  expect_identical(read_checkpoint(directory)$w, 3)
  counter(w, variables = w)
  expect_identical(as.array(w), 3)

  wider <- variable(c(0, 0), name = "w")
  expect_refused(
    run_steps(counter(wider), 1), "float32 () there and float32 (2)", "checkpoint_mismatch"
  )
  expect_identical(read_checkpoint(directory)$w, 3)
})

test_that("a step that makes its weights anew each time is refused", {
  step <- function() minimize(optimizer_sgd(), sum(layer_dense(diag(2), 1)))
  expect_refused(run_steps(monitor(step), 10), "Every step makes a new variable `dense/kernel`")
})

test_that("an error in a step keeps its class, and the monitor goes on afterwards", {
  failures <- list()
  watcher <- session_run_hook(on_error = function(error) failures <<- c(failures, list(error)))
  m <- monitor(function(fails) if (fails) rlang::abort("no", "my_error"), hooks = watcher)
  expect_error(run_steps(m, 2, TRUE), class = "my_error")
  expect_s3_class(failures[[1]], "my_error")
  expect_true(executing_eagerly())
  expect_identical(run_steps(m, 2, FALSE), 2)
})

test_that("a monitor's directory of format version 1 opens and resumes", {
  directory <- withr::local_tempdir()
  file.copy(list.files(test_path("fixtures", "monitor-v1"), full.names = TRUE), directory)
  iterator <- as_iterator(input_fn(data.frame(x = 2^(0:9)), x, batch_size = 1))
  total <- variable(0, name = "total")
  step <- function() op_assign_add(total, sum(next_batch(iterator)$features$x))
  expect_identical(run_steps(quietly(monitor(step, checkpoint_dir = directory))), 6)
  expect_identical(as.array(total), 1023)
})

test_that("an interrupt waits for the step, and a step that changed nothing keeps its batch", {
  skip_without_interrupts()
  iterator <- as_iterator(input_fn(data.frame(x = 2^(0:5)), x, batch_size = 1))
  total <- variable(0)
  calls <- 0
  m <- monitor(function() {
    x <- next_batch(iterator)$features$x
    calls <<- calls + 1
    if (calls == 4) stop("planned failure")
    op_assign_add(total, sum(x))
    if (calls == 2) {
      tools::pskill(Sys.getpid(), tools::SIGINT)
      Sys.sleep(0.01)
    }
  })
  expect_identical(tryCatch(quietly(run_steps(m)), interrupt = function(e) m$global_step), 2)
  expect_identical(training_history(m)$stop_reason, "interrupted")
  expect_error(quietly(run_steps(m)), "planned failure")
  quietly(run_steps(m))
  expect_identical(c(as.array(total), m$global_step), c(63, 6))
})

test_that("a history outlasts what a monitor's session writes to its variables", {
  w <- variable(3, name = "w")
  squares <- steps <- list()
  assigning <- session_run_hook(after_run = function(context, values) {
    squares[[length(squares) + 1]] <<- w^2
    context$session$assign("w", as.double(w) + 1)
  })
  step <- function() {
    steps[[length(steps) + 1]] <<- as_tensor(global_step())
    list(loss = w * 1)
  }
  run_steps(monitor(step, hooks = assigning), 3)
  expect_identical(vapply(squares, function(y) as.double(gradients(y, w)[[1]]), 0), c(6, 8, 10))
  expect_identical(vapply(steps, as.double, 0), c(0, 1, 2))
})
