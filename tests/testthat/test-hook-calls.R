# The engine reuses the objects of one call of a hook for the next, unless R holds them.

nested_fetches <- list(loss = "loss", more = list(c(step = "global_step"), logits = "logits"))

# Returns what `keep(context, values)` gives on each of `steps` steps.
kept_by <- function(keep, steps = 8) {
  kept <- list()
  hook <- session_run_hook(fetches = nested_fetches, after_run = function(context, values) {
    kept[length(kept) + 1] <<- list(keep(context, values))
    NULL
  })
  train(cars_model(), cars_input(NULL), steps = steps, hooks = hook)
  kept
}

test_that("later steps don't change what a hook has kept, however it holds that", {
  truth <- lapply(kept_by(function(context, values) serialize(values, NULL)), unserialize)
  results <- lapply(truth, `[[`, "results")
  expect_identical(vapply(results, function(x) x$more[[1]]$step, 0), as.double(1:8))

  expect_identical(kept_by(function(context, values) values), truth)
  for (path in list(1, c(1, 1), c(1, 2), c(1, 2, 1), c(1, 2, 1, 1), c(1, 2, 2))) {
    expect_identical(kept_by(function(context, values) values[[path]]), lapply(truth, `[[`, path))
  }
  in_attribute <- kept_by(function(context, values) structure(0, loss = values$results$loss))
  expect_identical(lapply(in_attribute, attr, "loss"), lapply(results, `[[`, "loss"))
  # The promise of `values` is still unevaluated when its step ends.
  delayed <- kept_by(function(context, values) function() values)
  expect_identical(lapply(delayed, do.call, list()), truth)
  calls <- kept_by(function(context, values) sys.call(sys.parent()))
  expect_identical(lapply(calls, `[[`, 3), truth)
  now_and_then <- kept_by(function(context, values) if (context$global_step %% 3 == 0) values)
  expect_identical(now_and_then[c(3, 6)], truth[c(3, 6)])
})

test_that("a hook's changes to its values don't reach the next step", {
  seen <- character()
  fetches <- c(step = "global_step")
  hook <- session_run_hook(fetches = fetches, after_run = function(context, values) {
    seen <<- c(seen, deparse1(values))
    class(values$results$step) <- "changed"
    names(values$results) <- "other"
    values$run_metadata <- 1
  })
  train(cars_model(), cars_input(), hooks = hook)
  expect_identical(seen, sprintf("list(results = list(step = %d), run_metadata = NULL)", 1:4))
})

test_that("the results follow requests that change from step to step", {
  requests <- list(
    list(a = "global_step"), list(b = "global_step"), list("global_step"), list(a = "labels"),
    list(a = "global_step"), list(a = list("global_step", NULL)), list(a = list(NULL, NULL))
  )
  seen <- character()
  hook <- session_run_hook(
    before_run = function(context) do.call(session_run_args, requests[[length(seen) + 1]]),
    after_run = function(context, values) seen <<- c(seen, deparse1(values$results))
  )
  data <- data.frame(wt = 1:7, hp = 0, mpg = 9)
  train(cars_model(), cars_input(data = data, batch_size = 1), hooks = hook)
  expect_identical(seen, vapply(FUN = deparse1, FUN.VALUE = "", list(
    list(a = 1), list(b = 2), list(3), list(a = matrix(9)), list(a = 5), list(a = list(6, NULL)),
    list(a = list(NULL, NULL))
  )))
})

is_compiled <- function(fn) any(startsWith(utils::capture.output(print(fn)), "<bytecode"))

test_that("a callback that runs many times is compiled, and keeps its variables", {
  level <- compiler::enableJIT(2)
  withr::defer(compiler::enableJIT(level))
  state <- new.env()
  state$total <- 0
  # The function is made by eval(), so that it is not compiled along with this test.
  after_run <- eval(envir = state, quote(function(context, values) {
    total <<- total + values$results
    running <<- sys.function()
  }))
  state$running <- NULL
  hook <- session_run_hook(fetches = "global_step", after_run = after_run)
  train(cars_model(), cars_input(NULL), steps = 6000, hooks = hook)
  expect_identical(state$total, 6000 * 6001 / 2)
  expect_true(is_compiled(state$running))

  watched <- eval(quote(function(context) NULL))
  expect_true(is_compiled(compiled_callback(watched)))
  debug(watched)
  expect_true(isdebugged(compiled_callback(watched)))
  undebug(watched)
  compiler::enableJIT(0)
  expect_false(is_compiled(compiled_callback(watched)))
})
