test_that("steps add to the global step, and max_steps is absolute", {
  model <- cars_model()
  expect_invisible(train(model, cars_input(NULL), steps = 5))
  train(model, cars_input(NULL), steps = 3L)
  expect_equal(steps_of(model), 8)
  expect_equal(train(model, cars_input(NULL), max_steps = 10)$steps_run, 2)

  never <- session_run_hook(begin = function() stop("ran"))
  expect_message(history <- train(model, cars_input(), max_steps = 10, hooks = never), "already")
  expect_equal(steps_of(model), 10)
  expect_null(unlist(history[c("params", "losses", "step", "evaluation_metrics")]))
})

test_that("an input that ends early says so, and only then", {
  expect_message(
    history <- train(cars_model(), cars_input(), steps = 50),
    "Training completed after 4 steps but 50 steps was specified"
  )
  expect_identical(history$stop_reason, "end of input")
  expect_silent(train(cars_model(), cars_input(), steps = 4))
})

test_that("training in two calls equals training in one", {
  whole <- trained(cars_model("Adam"), cars_input(2))
  halves <- trained(trained(cars_model("Adam"), cars_input()), cars_input())
  expect_identical(variable_value(halves), variable_value(whole))
})

test_that("set.seed() or a config's seed reproduces a fit", {
  fit <- function(seed, ...) {
    set.seed(seed)
    variable_value(trained(iris_model(dropout = 0.2, ...), iris_input(batch_size = 16)))
  }
  expect_identical(fit(1), fit(1))
  expect_false(identical(fit(1), fit(2)))
  config <- run_config(tf_random_seed = -3)
  expect_identical(fit(1, config = config), fit(2, config = config))
})

test_that("neither threads nor a watching hook change a bit of the result", {
  set.seed(1)
  data <- list(x = random_array(300, 784), y = sample(0:9, 300, replace = TRUE))
  input <- input_fn(data, "x", "y", num_epochs = 2)
  fit <- function(threads, hooks = NULL) {
    model <- dnn_classifier(
      256, column_numeric("x", shape = 784), n_classes = 10, optimizer = optimizer_adam(),
      dropout = 0.1,
      config = run_config(tf_random_seed = 1, session_config = session_config(threads = threads))
    )
    history <- train(model, input, hooks = hooks)
    list(history, variable_value(model), evaluate(model, input), predict(model, input)$logits)
  }
  plain <- fit(1)
  record <- recorder(c("dnn/hiddenlayer_0", "probabilities"), every_n_steps = 2)
  expect_true(identical(fit(2), plain))
  expect_true(identical(fit(2, record$hook), plain))
  expect_identical(dim(record$results()[[1]][[1]]), c(128L, 256L))
})

test_that("bad arguments are named", {
  model <- cars_model()
  expect_snapshot(error = TRUE, {
    train(model, cars_input(), steps = 2.5)
    train(model, cars_input(), stpes = 2)
    train(model, scaled_cars)
    train(model, cars_input(), hooks = hook_progress_bar)
  })
  expect_refused(train(model, cars_input(), steps = 1, max_steps = 1), "not both")
  expect_refused(train(model, cars_input(), hooks = list(NULL, 1)), "`hooks[[2]]`")
  expect_refused(train(model, function() scaled_cars), "must return")
  expect_refused(train(model, input_fn(scaled_cars, c(wt, hp))), "`response`")
  expect_refused(train(mtcars), "an estimator")
  expect_null(training_history(model))
})

test_that("an impossible allocation is an error that leaves the model untrained", {
  for (units in list(c(1e5, 1e9), c(1e7, 1e7), 1e15)) {
    model <- dnn_regressor(units, column_numeric("wt"))
    expect_error(train(model, cars_input()), class = "tenterhook_resource_exhausted")
    expect_output(print(model), "not yet been trained")
  }
  expect_error(compute(op_ones(c(1e7, 1e7))), class = "tenterhook_resource_exhausted")
})

test_that("a batch size far above the data's costs nothing", {
  expect_equal(train(cars_model(), cars_input(batch_size = 2e9))$steps_run, 1)
})
