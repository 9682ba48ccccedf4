test_that("a feed hook replaces a tensor in every step", {
  zeros <- hook_feed(function() list(labels = rep(0, 8)))
  model <- trained(cars_model(), cars_input(), hooks = zeros)
  expect_identical(linear_coefficients(model), c(0, 0, 0))
})

test_that("final ops hold the values of the last run", {
  last <- hook_final_ops(list(step = "global_step"))
  expect_null(last$values())
  model <- trained(cars_model(), cars_input(), hooks = last)
  train(model, cars_input(), hooks = last)
  expect_identical(last$values(), list(step = 8))
})

test_that("a timer fires by steps or by its clock, and once for a step", {
  fire_at <- function(timer, steps, before = identity) {
    Filter(x = steps, function(step) {
      before(step)
      fires <- timer$should_trigger_for_step(step)
      if (fires) timer$update_last_triggered_step(step)
      fires
    })
  }
  expect_identical(fire_at(step_timer(3), c(4, 8, 9, 10, 12, 13)), c(4, 8, 12))
  time <- 0
  timer <- step_timer(every_secs = 5, clock = function() time)
  pass_time <- function(step) time <<- time + 3
  expect_identical(fire_at(timer, c(1, 2, 2, 2, 3, 4), pass_time), c(1, 2, 3))
  expect_identical(timer$update_last_triggered_step(9), list(elapsed_secs = 3, elapsed_steps = 6))
  timer$reset()
  expect_null(timer$last_triggered_step())
})

test_that("a time limit ends an endless run", {
  history <- train(cars_model(), cars_input(NULL), hooks = hook_stop_after(1e-9))
  expect_identical(history$stop_reason, "time limit")
})

test_that("`on_error` gets the condition once, and only after a failure", {
  seen <- list()
  hook <- session_run_hook(on_error = function(condition) seen <<- c(seen, list(condition)))
  train(cars_model(), cars_input(), hooks = hook)
  error <- expect_error(train(cars_model(), cars_input(), hooks = list(hook, fail_at(2))))
  expect_length(seen, 1)
  expect_identical(conditionMessage(seen[[1]]), conditionMessage(error))
  expect_identical(seen[[1]]$step, 2)
})

test_that("collections are fetched by the standard keys", {
  seen <- NULL
  hook <- session_run_hook(
    before_run = function(context) {
      session_run_args(context$session$graph$get_collection(graph_keys()$TRAINABLE_VARIABLES))
    },
    after_run = function(context, values) seen <<- unlist(values$results)
  )
  model <- trained(cars_model(), cars_input(), hooks = hook)
  expect_setequal(seen, linear_coefficients(model))
  expect_length(graph_keys(), 33)
})
