tracing_hook <- function(note, label = "") {
  session_run_hook(
    begin = function() note(paste0(label, "begin")),
    after_create_session = function(session, coord) note(paste0(label, "session")),
    before_run = function(context) note(paste0(label, "before")),
    after_run = function(context, values) note(paste0(label, "after")),
    end = function(session) note(paste0(label, "end"))
  )
}

# The events that are noted while `run(note)` runs.
trace_of <- function(run) {
  events <- character()
  run(function(event) {
    events <<- c(events, event)
    NULL
  })
  events
}

test_that("events come in order, once for each batch, in every verb", {
  model <- cars_model()
  for (verb in list(train, evaluate, predict)) {
    expect_identical(
      trace_of(function(note) verb(model, cars_input(), hooks = tracing_hook(note))),
      c("begin", "session", rep(c("before", "after"), 4), "end")
    )
  }
})

test_that("the hooks given run first, then the spec's for that mode", {
  events <- trace_of(function(note) {
    model <- estimator(function(features, mode) {
      loss <- variable(1)^2
      estimator_spec(
        mode, features$wt, loss, minimize(optimizer_sgd(), loss),
        training_hooks = tracing_hook(note, "t "), training_chief_hooks = tracing_hook(note, "c "),
        evaluation_hooks = list(tracing_hook(note, "e ")),
        prediction_hooks = tracing_hook(note, "p ")
      )
    })
    hooks <- list(tracing_hook(note, "1 "), NULL, tracing_hook(note, "2 "))
    for (verb in list(train, evaluate, predict)) {
      verb(model, cars_input(batch_size = 32), hooks = hooks)
    }
  })
  run <- function(...) outer(c(1, 2, ...), c("begin", "session", "before", "after", "end"), paste)
  expect_identical(events, c(run("c", "t"), run("e"), run("p")))
})

test_that("the context tells where the run is", {
  model <- trained_cars_model()
  where <- function(verb) {
    trace_of(function(note) {
      look <- function(context, ...) note(paste(context$mode, context$global_step, context$epoch))
      hook <- session_run_hook(before_run = look, after_run = look)
      verb(model, cars_input(2, batch_size = 16), hooks = hook)
    })
  }
  expect_identical(where(evaluate), paste("eval 4", rep(1:2, each = 4)))
  expect_identical(where(predict), rep("infer 4 1", 4))
  expect_identical(where(train), paste("train", c(4, 5, 5, 6, 6, 7, 7, 8), rep(1:2, each = 4)))
})

test_that("results mirror the request, which may change from step to step", {
  results <- list()
  hook <- session_run_hook(
    before_run = function(context) {
      switch(context$global_step + 1,
        session_run_args(step = "global_step:0", list(a = list("labels"))),
        NULL,
        session_run_args(context$session$graph$get_collection("global_step")),
        session_run_args()
      )
    },
    after_run = function(context, values) results <<- c(results, list(values$results))
  )
  train(cars_model(), cars_input(), hooks = hook)
  expect_close(results, list(
    list(step = 1, list(a = list(cbind(scaled_cars$mpg[1:8])))), NULL, list(list(3)), NULL
  ))
})

test_that("tensors come from before the step, and variables from after it", {
  bias <- "linear/linear_model/bias_weights"
  record <- recorder(list(loss = "loss", logits = "logits", fitted = "predictions", bias = bias))
  train(cars_model(), cars_input(), steps = 1, hooks = record$hook)
  y <- scaled_cars$mpg[1:8]
  expect_close(record$results(), list(list(
    loss = sum(y^2), logits = matrix(0, 8), fitted = matrix(0, 8), bias = 0.02 * sum(y)
  )))
})

test_that("the losses collection and original_args end with the loss", {
  seen <- NULL
  hook <- session_run_hook(
    before_run = function(context) {
      losses <- context$session$graph$get_collection("losses")
      session_run_args(losses[[length(losses)]], context$original_args$fetches)
    },
    after_run = function(context, values) seen <<- values$results
  )
  loss <- train(cars_model(), cars_input(), steps = 1, hooks = hook)$losses$total_losses
  expect_equal(seen, list(loss, list(NULL, loss)))
})

test_that("an interval counts from the first step of each run", {
  record <- recorder("global_step", every_n_steps = 3)
  model <- trained(cars_model(), cars_input(2), hooks = record$hook)
  train(model, cars_input(), hooks = record$hook)
  expect_equal(unlist(record$results()), c(1, 4, 7, 9, 12))

  steps_due <- function(seconds) {
    record <- recorder("global_step", every_n_secs = seconds)
    pause <- session_run_hook(after_run = function(context, values) Sys.sleep(0.02))
    train(cars_model(), cars_input(), hooks = list(record$hook, pause))
    unlist(record$results())
  }
  expect_equal(steps_due(1000), 1)
  expect_equal(steps_due(0.001), 1:4)
})

test_that("a feed replaces a tensor for that step only", {
  feeder <- session_run_hook(before_run = function(context) {
    if (context$global_step == 0) session_run_args(.feed_dict = list(labels = rep(2, 8)))
  })
  hooks <- list(feeder, hook_history_saver(1))
  history <- train(cars_model(optimizer_sgd(0)), cars_input(), steps = 2, hooks = hooks)
  expect_close(history$losses$total_losses, c(32, sum(scaled_cars$mpg[9:16]^2)))
  expect_refused(train(cars_model(), cars_input(), hooks = list(feeder, feeder)), "fed")
})

test_that("begin may add to the graph, and later callbacks may not", {
  record <- recorder("double", begin = function() op_identity(2 * global_step(), name = "double"))
  train(cars_model(), cars_input(), hooks = record$hook)
  expect_equal(unlist(record$results()), c(0, 2, 4, 6))
  late <- at_step(1, function(context) global_step() + 1)
  expect_refused(train(cars_model(), cars_input(), hooks = late), "final")
})

test_that("a hook's session sees the current batch and takes none", {
  labels <- NULL
  final_step <- NULL
  hook <- session_run_hook(
    after_run = function(context, values) labels <<- c(labels, context$session$run("labels")),
    end = function(session) final_step <<- session$run("global_step")
  )
  model <- trained(cars_model(), cars_input(), hooks = hook)
  expect_close(labels, scaled_cars$mpg)
  expect_equal(final_step, 4)
  expect_identical(variable_value(model), variable_value(trained_cars_model()))

  early <- session_run_hook(after_create_session = function(session, coord) session$run("loss"))
  expect_refused(train(model, cars_input(), hooks = early), "batch", "out_of_range")
})

test_that("a hook can set the learning rate", {
  freeze <- at_step(2, function(context) context$session$assign("learning_rate", 0))
  expect_identical(
    linear_coefficients(trained(cars_model(), cars_input(), hooks = freeze)),
    linear_coefficients(trained(cars_model(), cars_input(), steps = 2))
  )
})

test_that("a stop request ends the run after that step, and others see it", {
  flags <- NULL
  watcher <- session_run_hook(after_run = function(context, values) {
    flags <<- c(flags, context$stop_requested)
  })
  stopper <- at_step(2, function(context) context$request_stop("enough"))
  history <- train(cars_model(), cars_input(NULL), hooks = list(stopper, watcher))
  expect_equal(history[c("steps_run", "stop_reason")], list(steps_run = 2, stop_reason = "enough"))
  expect_identical(flags, c(FALSE, TRUE))

  before <- session_run_hook(before_run = function(context) context$request_stop())
  expect_equal(train(cars_model(), cars_input(NULL), hooks = before)$steps_run, 1)
})

test_that("the coordinator can stop a run before its first step", {
  flags <- NULL
  hook <- session_run_hook(after_create_session = function(session, coord) {
    flags <<- coord$should_stop()
    coord$request_stop()
    flags <<- c(flags, coord$should_stop())
  })
  expect_message(history <- train(cars_model(), cars_input(), hooks = hook), "before its first")
  expect_equal(history$steps_run, 0)
  expect_identical(flags, c(FALSE, TRUE))
})

test_that("a hook may evaluate its own model and train another", {
  model <- cars_model()
  other <- cars_model()
  scores <- NULL
  hook <- at_step(2, function(context) {
    scores <<- evaluate(model, cars_input())
    train(other, cars_input())
  })
  train(model, cars_input(), hooks = hook)
  expect_identical(scores, evaluate(trained(cars_model(), cars_input(), steps = 2), cars_input()))
  expect_identical(variable_value(model), variable_value(other))
})

test_that("bad hooks and requests are named", {
  with_hook <- function(...) train(cars_model(), cars_input(), hooks = session_run_hook(...))
  expect_snapshot(error = TRUE, {
    session_run_hook(after_run = function(context) NULL)
    with_hook(before_run = function(context) 1)
    with_hook(fetches = "los")
    with_hook(before_run = function(context) context$step)
  })
  expect_refused(session_run_hook(begin = 1), "`begin`")
  expect_refused(session_run_hook(fetches = 1), "`fetches`")
  expect_refused(session_run_hook(every_n_steps = 1, every_n_secs = 1), "not both")
  expect_refused(session_run_args(.feed_dict = list(1)), "`.feed_dict`")
  expect_refused(
    with_hook(fetches = "loss", before_run = function(context) session_run_args("loss")), "fixed"
  )
  expect_refused(
    with_hook(after_run = function(context, values) context$global_step <- 1), "`global_step`"
  )
})

test_that("hooks and what they get print", {
  hook <- session_run_hook(
    after_create_session = function(session, coord) print(coord),
    after_run = function(context, values) print(context),
    fetches = c("loss", "logits"), every_n_steps = 10
  )
  expect_snapshot({
    hook
    hook_stop_at_step(5)
    session_run_args("loss", .feed_dict = list(labels = 1))
    train(cars_model(), cars_input(), hooks = hook)
  })
})
