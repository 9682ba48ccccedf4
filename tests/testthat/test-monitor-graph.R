test_that("a graph's step is built once, and `initialize` runs once", {
  builds <- 0
  step <- function() {
    builds <<- builds + 1
    list(doubled = count * 2, op_assign_add(count, 1))
  }
  count <- NULL
  initialize <- function() op_assign(count <<- variable(0), 10)
  seen <- recorder("doubled")
  made <- graph_monitor(step, initialize = initialize, hooks = seen$hook)
  run_steps(made$monitor, 2)
  size <- .Call(cpp_graph_info, made$session$graph$.handle)$nodes
  run_steps(made$monitor, 1)
  expect_identical(unlist(seen$results()), c(20, 22, 24))
  expect_identical(builds, 1)
  expect_identical(.Call(cpp_graph_info, made$session$graph$.handle)[c("nodes", "finalized")],
                   list(nodes = size, finalized = FALSE))
  expect_null(training_history(made$monitor))
})

test_that("a step with parameters is built by the first run, with its arguments", {
  made <- graph_monitor(function(by = 1) op_assign_add(variable(0, name = "count"), by))
  run_steps(made$monitor, 2, by = 5)
  run_steps(made$monitor, 1)
  run_steps(made$monitor, 1, by = 5)
  expect_identical(made$session$run("count"), 20)
  expect_refused(run_steps(made$monitor, 1, by = 6), "can't change")
  made$session$close()
  expect_refused(run_steps(made$monitor, 1), "closed", "unavailable")
})

test_that("a step that fails before its update does not lose its batch", {
  iterator <- as_iterator(input_fn(data.frame(x = 2^(0:5)), x, batch_size = 1))
  fails <- TRUE
  once <- session_run_hook(before_run = function(context) {
    if (context$global_step == 3 && fails) stop("planned failure")
  })
  step <- function() {
    op_assign_add(variable(0, name = "total"), sum(next_batch(iterator)$features$x))
  }
  made <- graph_monitor(step, hooks = once)
  expect_error(run_steps(made$monitor), "planned failure")
  fails <- FALSE
  expect_message(expect_identical(run_steps(made$monitor), 3), "Resuming")
  expect_identical(made$session$run("total"), 63)
})

test_that("the session draws afresh after a run", {
  made <- graph_monitor(function() list(noise = op_random_normal(3)))
  run_steps(made$monitor, 2)
  expect_false(identical(made$session$run("noise"), made$session$run("noise")))
})

test_that("another model's checkpoint is refused, and left as it is", {
  directory <- withr::local_tempdir()
  descend <- function(name) function() minimize(optimizer_sgd(), variable(1, name = name)^2)
  run_steps(graph_monitor(descend("a"), checkpoint_dir = directory)$monitor, 2)
  expect_refused(
    graph_monitor(descend("b"), checkpoint_dir = directory), "`b` is absent", "checkpoint_mismatch"
  )
  expect_identical(saved_steps(directory), c(0, 2))
})
