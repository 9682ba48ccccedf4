test_that("each run is a step with hooks, until one asks to stop", {
  model <- halving_graph()
  events <- character()
  note <- function(event) function(...) if (is.null(events <<- c(events, event))) NULL
  tracer <- session_run_hook(
    note("begin"), note("session"), note("before"), note("after"), note("end")
  )
  seen <- recorder(c("loss", "w"))
  session <- monitored_session(model$graph, list(tracer, seen$hook, hook_stop_at_step(2)))
  expect_refused(with_graph(model$graph, constant(1)), "final")
  results <- list()
  while (!session$should_stop()) {
    results <- c(results, list(session$run(list(model$step, w = "w"), list(target = 8))$w))
  }
  expect_identical(results, list(4, 6))
  expect_identical(seen$results(), list(list(64, 4), list(16, 6)))
  expect_refused(session$run(model$step), "step limit", "out_of_range")
  expect_snapshot(session)

  for (i in 1:2) session$close()
  expect_identical(events, c("begin", "session", rep(c("before", "after"), 2), "end"))
  expect_identical(training_history(session)$losses$total_losses, c(64, 16))
  expect_true(session$should_stop())
  expect_refused(session$run("w"), "closed", "unavailable")
  expect_s3_class(with_graph(model$graph, constant(1)), "tenterhook_tensor")
})

test_that("a step that has no loss needs none of its feeds, and a failed one is harmless", {
  model <- halving_graph()
  with_graph(model$graph, summary_scalar("target", model$graph$get_tensor_by_name("target")))
  directory <- withr::local_tempdir()
  session <- monitored_session(model$graph, checkpoint_dir = directory)
  expect_identical(session$run("w"), 0)
  expect_refused(session$run(model$step), "`target` has no value")
  expect_identical(session$run(list("w", model$step), list(target = 2))[[1]], 1)
  expect_refused(session$run(model$step, list(target = NaN)), "NaN", "nan_loss")
  expect_identical(c(session$session$run("w"), session$global_step), c(1, 2))
  session$close()
  expect_identical(read_events(directory)$value, c(2, 4))
})

test_that("a step function makes several calls, takes arguments and can leave early", {
  model <- halving_graph()
  seen <- recorder("w")
  session <- monitored_session(model$graph, seen$hook)
  step_fn <- function(step_context, target, limit) {
    if (step_context$session$run("w") > limit) step_context$request_stop()
    step_context$run_with_hooks(model$step, list(target = target))
    "stepped"
  }
  results <- list()
  while (!session$should_stop()) {
    results <- c(results, list(session$run_step_fn(step_fn, 8, limit = 5)))
  }
  expect_identical(results, list("stepped", "stepped", NULL))
  expect_identical(seen$results(), list(4, 6))
  expect_null(session$run_step_fn(identity)$request_stop())
  expect_refused(session$run_step_fn(function() NULL), "`step_context`")
})

test_that("the session knows when its iterator is spent", {
  iterator <- as_iterator(input_fn(data.frame(x = 1:5), x, batch_size = 2, shuffle = FALSE))
  graph <- new_graph()
  x <- with_graph(graph, next_batch(iterator)$features$x)
  peek <- session_run_hook(after_run = function(context, values) context$session$run(x))
  session <- monitored_session(graph, peek)
  taken <- integer()
  while (!session$should_stop()) taken <- c(taken, session$run(x))
  expect_identical(taken, 1:5)
  expect_refused(session$run(x), "end of input", "out_of_range")
})

test_that("a step function that finds something unavailable goes back to the last checkpoint", {
  run <- function(failing_calls, directory = withr::local_tempdir()) {
    model <- withr::with_seed(1, noisy_step())
    graph <- new_graph()
    step <- with_graph(graph, model$step())
    begun <- 0
    hooks <- list(hook_stop_at_step(10), session_run_hook(begin = function() begun <<- begun + 1))
    config <- every_steps(3, tf_random_seed = 1)
    session <- monitored_session(graph, hooks, directory, config)
    on.exit(session$close(), after = FALSE, add = TRUE)
    calls <- 0
    step_fn <- function(step_context) {
      calls <<- calls + 1
      if (calls %in% failing_calls) rlang::abort("{gone}", "tenterhook_unavailable")
      step_context$run_with_hooks(step)
    }
    while (!session$should_stop()) session$run_step_fn(step_fn)
    list(weights = session$session$run(model$weights()), begun = begun, calls = calls)
  }
  expect_identical(quietly(run(c(2, 8))), utils::modifyList(run(0), list(calls = 15)))
  expect_error(quietly(run(5:8)), class = "tenterhook_unavailable")
  expect_error(run(5, directory = NULL), class = "tenterhook_unavailable")
})

test_that("a new session starts from the checkpoint, and takes over from one left open", {
  directory <- withr::local_tempdir()
  model <- halving_graph()
  old <- monitored_session(model$graph, checkpoint_dir = directory, config = every_steps(2))
  for (i in 1:3) old$run(model$step, list(target = 8))
  new <- quietly(monitored_session(halving_graph()$graph, checkpoint_dir = directory))
  expect_identical(c(new$session$run("w"), new$global_step), c(6, 2))
  expect_refused(old$run("w"), "closed", "unavailable")
  expect_refused(
    train(cars_model(model_dir = directory), cars_input()), "Another run", "unavailable"
  )
  new$close()
})

test_that("a hook can't run or close the session that calls it", {
  for (action in list(function() session$run("w"), function() session$close())) {
    model <- halving_graph()
    session <- monitored_session(model$graph, at_step(1, function(context) action()))
    error <- expect_refused(session$run("w"), "from inside")
    expect_identical(error$event, "after_run")
    expect_identical(session$run("w"), 0)
  }
})

test_that("a session that is dropped unclosed frees its directory, and its parts stay safe", {
  directory <- withr::local_tempdir()
  kept <- NULL
  local({
    keeper <- at_step(1, function(context) kept <<- context)
    monitored_session(halving_graph()$graph, keeper, directory)$run("w")
  })
  gc()
  kept$log_scalar("late", 1)
  expect_identical(kept$global_step, 1)
  kept <- NULL
  for (i in 1:3) gc()
  lock <- .Call(cpp_directory_lock, as_absolute_path(directory))
  expect_null(.Call(cpp_directory_unlock, lock))
})

test_that("a misuse that no retry could mend does not go back to a checkpoint", {
  session <- monitored_session(halving_graph()$graph, checkpoint_dir = withr::local_tempdir())
  session$run("w")
  closed <- new_session(session$graph)
  closed$close()
  expect_refused(session$run_step_fn(function(context) closed$run("w")), "closed", "unavailable")
  expect_identical(session$global_step, 1)
  session$close()
})
