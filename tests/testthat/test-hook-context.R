test_that("an error in any callback keeps its class and data, and says where it arose", {
  steps <- c(begin = 0, after_create_session = 4, before_run = 5, after_run = 5, end = 8)
  for (event in names(steps)) {
    fail <- function(...) rlang::abort("no {luck} 100%", class = "mine", payload = 1:3)
    hooks <- list(hook_stop_at_step(9), do.call(session_run_hook, setNames(list(fail), event)))
    model <- trained_cars_model()
    error <- expect_error(train(model, cars_input(), hooks = hooks), class = "mine")
    expect_match(conditionMessage(error), "no {luck} 100%", fixed = TRUE)
    expect_equal(
      unclass(error)[c("payload", "hook", "event", "step")],
      list(payload = 1:3, hook = 2, event = event, step = steps[[event]])
    )
    expect_identical(training_history(model)$stop_reason, "error")
    expect_equal(quietly(train(model, cars_input()))$steps_run, if (event == "after_run") 3 else 4)
  }
})

test_that("after an error the weights and history are those of the steps that ran", {
  model <- cars_model()
  hooks <- list("my {hook}" = at_step(3, function(context) stop("no luck")))
  expect_snapshot(train(model, cars_input(), hooks = hooks), error = TRUE)
  expect_equal(training_history(model)$step, c(1, 3))
  expect_identical(
    variable_value(model), variable_value(trained(cars_model(), cars_input(), steps = 3))
  )
})

test_that("errors come out of evaluation and prediction too", {
  model <- trained_cars_model()
  hooks <- list("my {hook}" = at_step(4, function(context) cli::cli_abort("no", class = "mine")))
  for (verb in list(evaluate, predict)) {
    error <- expect_error(verb(model, cars_input(), hooks = hooks), class = "mine")
    expect_match(conditionMessage(error), '"my {hook}", at step 1', fixed = TRUE)
  }
  expect_equal(train(model, cars_input())$steps_run, 4)
})

test_that("an error that a hook catches itself changes nothing", {
  hook <- at_step(1, function(context) try(context$session$run("absent"), silent = TRUE))
  expect_identical(train(cars_model(), cars_input(), hooks = hook)$stop_reason, "end of input")
})

test_that("a warning may be muffled or caught", {
  model <- cars_model()
  warn_at <- function(step) at_step(step, function(context) rlang::warn("hm", class = "mine"))
  expect_warning(train(model, cars_input(), hooks = warn_at(2)), class = "mine")
  expect_equal(steps_of(model), 4)
  caught <- tryCatch(train(model, cars_input(), hooks = warn_at(6)), warning = identity)
  expect_s3_class(caught, "mine")
  expect_equal(steps_of(model), 6)
  expect_message(expect_equal(train(model, cars_input())$steps_run, 2), "Resuming")
})

test_that("an interrupt in a hook keeps the weights and history", {
  model <- cars_model()
  hook <- at_step(3, function(context) rlang::interrupt())
  caught <- tryCatch(quietly(train(model, cars_input(NULL), hooks = hook)), interrupt = identity)
  expect_s3_class(caught, "interrupt")
  expect_equal(
    training_history(model)[c("steps_run", "stop_reason")],
    list(steps_run = 3, stop_reason = "interrupted")
  )
  expect_equal(steps_of(quietly(trained(model, cars_input()))), 7)
})

test_that("a model can't be trained from inside its own hook", {
  model <- trained_cars_model()
  hook <- session_run_hook(after_run = function(context, values) train(model, cars_input()))
  for (verb in list(train, evaluate, predict)) {
    expect_refused(verb(model, cars_input(), hooks = hook), "its own hooks")
  }
  expect_equal(steps_of(quietly(trained(model, cars_input()))), 8)
})

test_that("what a hook kept is an error to use once the run is over", {
  for (finish in list(function() NULL, function() stop("no"))) {
    kept <- list()
    hook <- session_run_hook(
      after_create_session = function(session, coord) kept$coord <<- coord,
      after_run = function(context, values) {
        kept$context <<- context
        finish()
      }
    )
    try(train(cars_model(), cars_input(), hooks = hook), silent = TRUE)
    gc(full = FALSE)
    expect_error(kept$context$global_step, class = "tenterhook_unavailable")
    expect_error(kept$context$request_stop(), class = "tenterhook_unavailable")
    expect_error(kept$context$session$run("loss"), class = "tenterhook_unavailable")
    expect_error(kept$coord$should_stop(), class = "tenterhook_unavailable")
  }
})

test_that("an IDE can list a context after its run, and str() describes each object", {
  kept <- NULL
  train(cars_model(), cars_input(), hooks = at_step(1, function(context) kept <<- context))
  expect_null(as.list.environment(kept)[["global_step"]])
  expect_refused(kept$global_step, "This session is closed", "unavailable")
  graph <- new_graph()
  expect_snapshot(str(list(
    model = trained_cars_model(), context = kept, hook = hook_stop_at_step(3), graph = graph,
    restored = unserialize(serialize(graph, NULL))
  )))
})
