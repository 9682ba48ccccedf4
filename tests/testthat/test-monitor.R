# Each gives the `monitor` and a function that reads its `weights`.
noisy_monitors <- list(
  eager = function(...) {
    model <- noisy_step()
    list(monitor = monitor(model$step, ...), weights = function() lapply(model$weights(), as.array))
  },
  graph = function(...) {
    model <- noisy_step()
    made <- graph_monitor(model$step, ..., seed = sample.int(1e6, 1))
    list(monitor = made$monitor, weights = function() made$session$run(model$weights()))
  }
)

for (kind in names(noisy_monitors)) {
  start <- function(..., seed = 1) quietly(withr::with_seed(seed, noisy_monitors[[kind]](...)))
  steps <- function(made, ...) quietly(withr::with_seed(1, run_steps(made$monitor, ...)))
  unbroken <- start()
  steps(unbroken)

  test_that(paste(kind, "runs carry on from each other and end with the data"), {
    made <- start()
    counts <- c(steps(made, 10), steps(made, 0), steps(made, 5), steps(made), steps(made, 3))
    expect_identical(counts, c(10, 0, 5, 14, 0))
    expect_identical(made$monitor$global_step, 29)
    expect_identical(made$weights(), unbroken$weights())
    expect_identical(training_history(unbroken$monitor)$step, c(1, 10, 20, 29))
    expect_identical(training_history(made$monitor)$stop_reason, "end of input")
  })

  test_that(paste(kind, "hooks see the loss, the variables, the step and the epoch"), {
    seen <- recorder(list(step = "global_step", loss = "loss", kernel = "dense_1/kernel:0"))
    epochs <- numeric()
    made <- start(hooks = list(seen$hook, at_step(12, function(context) {
      epochs <<- context$epoch
      context$request_stop("seen enough")
    })))
    expect_identical(steps(made), 12)
    expect_identical(epochs, 2)
    last <- seen$results()[[12]]
    expect_identical(last[c("step", "kernel")], list(step = 12, kernel = made$weights()[[3]]))
    expect_identical(last$loss, utils::tail(training_history(made$monitor)$losses$total_losses, 1))
  })

  test_that(paste(kind, "a new monitor recovers exactly, from a failure or a finished run"), {
    for (failing_step in c(5, 14, 28)) {
      directory <- withr::local_tempdir()
      options <- list(checkpoint_dir = directory, config = every_steps(4))
      broken <- do.call(start, c(options, list(hooks = fail_at(failing_step))))
      expect_error(steps(broken), "planned failure")
      again <- do.call(start, c(options, seed = 2))
      expect_identical(again$monitor$global_step, (failing_step - 1) %/% 4 * 4)
      steps(again, 1)
      last <- do.call(start, c(options, seed = 3))
      steps(last)
      expect_identical(last$weights(), unbroken$weights())
    }
  })

  test_that(paste(kind, "early stopping restores the best weights"), {
    hooks <- list(scoring(c(3, 2, 1, 4, 5, 6)), hook_early_stopping("score", patience = 2))
    made <- start(hooks = hooks)
    expect_identical(steps(made), 5)
    best <- start()
    steps(best, 3)
    expect_identical(made$weights(), best$weights())
  })
}

test_that("summaries and the loss reach the event file in both modes", {
  descend <- function(w) {
    summary_scalar("w", w)
    minimize(optimizer_sgd(0.25), (w - 4)^2)
  }
  config <- run_config(save_summary_steps = 2)
  directories <- file.path(withr::local_tempdir(), c("eager", "graph"))
  w <- variable(0)
  run_steps(monitor(function() descend(w), checkpoint_dir = directories[[1]], config = config), 3)
  step <- function() descend(variable(0))
  run_steps(graph_monitor(step, checkpoint_dir = directories[[2]], config = config)$monitor, 3)
  for (directory in directories) {
    events <- read_events(directory)
    expect_identical(split(events$value, events$tag), list(loss = c(16, 1), w = c(0, 3)))
  }
})

test_that("a loss that is not finite stops the run and changes nothing, in both modes", {
  descend <- function(w) minimize(optimizer_sgd(1), sqrt(w) * 4)
  w <- variable(1)
  eager <- monitor(function() descend(w))
  expect_refused(run_steps(eager), "in step 2", "nan_loss")
  expect_identical(c(as.array(w), eager$global_step), c(-1, 1))

  lenient <- hook_nan_tensor("loss", fail_on_nan_loss = FALSE)
  made <- graph_monitor(function() descend(variable(1, name = "w")), hooks = lenient)
  expect_warning(expect_identical(run_steps(made$monitor), 1), "NaN")
  expect_identical(made$session$run("w"), -1)
  made$session$assign("w", 16)
  expect_identical(run_steps(made$monitor, 2), 2)
})

test_that("a step can't start a run of its own monitor", {
  m <- monitor(function() run_steps(m, 1))
  expect_refused(run_steps(m, 1), "from inside")
})

test_that("bad arguments are named", {
  step <- function() NULL
  expect_refused(monitor(1), "`step`")
  expect_refused(monitor(step, new_session(new_graph())), "must be `NULL` in eager mode")
  expect_refused(in_graph(monitor(step)), "needs a `session`")
  expect_refused(in_graph(monitor(step, new_session(new_graph()))), "another graph")
  expect_refused(graph_monitor(step), "must return what to run")
  expect_refused(monitor(step, hooks = hook_early_stopping()) |> run_steps(1), "can never act")
  expect_refused(run_steps(monitor(step), -1), "`num_steps`")
  expect_refused(run_steps(monitor(step), 1, rate = 2), "can't take the arguments")
  expect_refused(run_steps(monitor(function(rate) NULL), 1), "needs `rate`")
  expect_refused(monitor(step, variables = constant(1)), "not a variable")
  expect_snapshot(monitor(step, hooks = hook_stop_at_step(3)))
})

test_that("any minimized loss is guarded, and variables that are not finite go back", {
  descend <- function(a, b) list(minimize(optimizer_sgd(), a^2), minimize(optimizer_sgd(), b * NaN))
  made <- graph_monitor(function() descend(variable(1, name = "a"), variable(array(1), name = "b")))
  expect_refused(run_steps(made$monitor, 3), "in step 1", "nan_loss")
  expect_identical(made$session$run(c("a", "b")), list(1, 1))

  w <- variable(1)
  step <- function(by) op_assign_add(w, by)
  m <- monitor(step, checkpoint_dir = withr::local_tempdir())
  run_steps(m, 2, by = 1)
  expect_warning(quietly(run_steps(m, 1, by = Inf)), "go back to the last checkpoint")
  expect_identical(c(as.array(w), m$global_step), c(3, 2))
})
