mirrors <- function(count) mirrored_strategy(rep("cpu", count))

test_that("mirrors match one device with all their rows", {
  shared <- replica_models()
  expected <- shared$train_models()
  for (count in 2:3) expect_same_numbers(shared$train_models(mirrors(count), count), expected)
  expect_identical(shared$train_models(mpi_strategy()), expected)
  expect_identical(shared$train_models(mirrors(1)), expected)
})

test_that("batch normalization averages each replica's own statistics", {
  normalized <- replica_models()$normalized
  expect_close(normalized(NULL, 1), c(6.5, mean((1:12 - 6.5)^2)))
  expect_close(normalized(mirrors(2), 2), c(6.5, mean((1:6 - 3.5)^2)))
})

test_that("hooks run once, see the first mirror's rows, and set variables on all", {
  run <- function(strategy, batch_size) {
    labels <- recorder("labels")
    reset <- at_step(2, function(context) {
      context$session$assign("linear/linear_model/bias_weights", 3)
    })
    model <- cars_model(config = run_config(train_distribute = strategy))
    train(model, cars_input(batch_size = batch_size), hooks = list(labels$hook, reset))
    list(labels = labels$results(), weights = variable_value(model))
  }
  mirrored <- run(mirrors(2), 4)
  expect_close(lapply(mirrored$labels, c), lapply(0:3, function(i) scaled_cars$mpg[8 * i + 1:4]))
  expect_same_numbers(mirrored$weights, run(NULL, 8)$weights)
})

test_that("mirrors resume exactly, and work with streams, trainers and fit()", {
  new_model <- function(...) {
    config <- seeded(train_distribute = mirrors(2), save_checkpoints_steps = 3)
    iris_model(dropout = 0.2, config = config, ...)
  }
  input <- iris_input(csv_of(iris), batch_size = 10, num_epochs = 2)
  directory <- withr::local_tempdir()
  expect_error(train(new_model(model_dir = directory), input, hooks = fail_at(8)), "planned")
  resumed <- quietly(trained(new_model(model_dir = directory), input))
  expect_identical(variable_value(resumed), variable_value(trained(new_model(), input)))

  dataflow <- input_fn(mpg ~ wt + hp, data = scaled_cars, batch_size = 6)
  config <- run_config(train_distribute = mirrors(2))
  job <- trainer(train_config(line_model, dataflow, max_epoch = 2, config = config))
  train(job)
  expect_identical(job$global_step, 6)

  fitted <- fit(
    linear_classifier(config = seeded(train_distribute = mirrors(2))), Species ~ ., iris
  )
  expect_gt(mean(predict(fitted, iris)$.pred_class == iris$Species), 0.9)
})

test_that("a divergence or an error on a later mirror stops the step on all", {
  new_model <- function(transform) {
    estimator(config = run_config(train_distribute = mirrors(2)), function(features, mode) {
      loss <- mean(transform(features$x) * variable(1, name = "w"))
      estimator_spec(mode, loss = loss, train_op = minimize(optimizer_sgd(), loss))
    })
  }
  input <- input_fn(list(x = c(1L, 1L, 1L, 1L, 1L, 7L)), "x", batch_size = 1, shuffle = FALSE)
  model <- new_model(function(x) log(2 - op_cast(x, "float32")))
  expect_error(train(model, input), class = "tenterhook_nan_loss")
  expect_identical(steps_of(model), 2)
  model <- new_model(function(x) op_gather(constant(c(1, 2)), x))
  expect_error(train(model, input), "replica 1 failed", class = "tenterhook_error")
  expect_identical(steps_of(model), 2)
})

test_that("strategies check their settings", {
  expect_identical(
    mirrored_strategy(c("/device:GPU:1", "gpu"))$devices, c("gpu:1", "gpu:0")
  )
  expect_refused(mirrored_strategy(c("gpu", "/cpu:0")), "mix")
  expect_refused(mirrored_strategy("tpu"), "unknown device")
  expect_refused(mirrored_strategy(c("gpu", "gpu:0")), "twice")
  expect_refused(mirrored_strategy(2), "devices")
  expect_refused(mpi_strategy("columns"), "shard")
  expect_refused(run_config(train_distribute = mpi_strategy), "forget to call")
  expect_refused(
    run_config(train_distribute = mirrors(2), session_config = session_config("gpu")), "asks for"
  )
  config <- run_config(train_distribute = mirrored_strategy("gpu:99"))
  expect_error(train(cars_model(config = config), cars_input()), class = "tenterhook_unavailable")
  expect_refused(new_session(new_graph(), config), "only with an estimator")
  expect_snapshot(list(mirrors(2), mirrored_strategy(), mpi_strategy()))
})

test_that("with no launcher a process is the chief, and still can't wait for a step", {
  config <- run_config(train_distribute = mpi_strategy())
  expect_identical(
    unclass(config)[c("is_chief", "task_type", "task_id", "num_worker_replicas")],
    list(is_chief = TRUE, task_type = task_type()$CHIEF, task_id = 0L, num_worker_replicas = 1L)
  )
  model <- cars_model(config = config, model_dir = withr::local_tempdir())
  expect_refused(train(model, cars_input(), hooks = hook_global_step_waiter(1)), "for ever")
  train(model, cars_input())
  expect_identical(train(model, cars_input(), hooks = hook_global_step_waiter(4))$steps_run, 4)
})
