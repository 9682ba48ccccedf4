# Hooks, optimizers, warm starts and other runs must not damage a model.

line_model <- function(net = function(x) layer_dense(x, 1), step = identity, metrics = NULL, ...) {
  estimator(function(features, labels, mode) {
    predicted <- net(features)
    if (mode == "infer") return(estimator_spec(mode, list(p = predicted)))
    loss <- loss_mean_squared_error(labels, predicted)
    estimator_spec(
      mode, loss = loss, train_op = step(minimize(optimizer_adam(0.1), loss)),
      eval_metric_ops = if (mode == "eval" && !is.null(metrics)) metrics(loss)
    )
  }, ...)
}

at_start <- function(action) {
  session_run_hook(after_create_session = function(session, coord) action(session))
}

# FTRL-Proximal with a rate for each step, as McMahan et al. (2013) define it.
ftrl_reference <- function(slopes, rates, l1, l2) {
  squares <- 0.1
  linear <- weight <- 0
  curve <- sqrt(squares) / rates[[1]]
  for (i in seq_along(slopes)) {
    squares <- squares + slopes[[i]]^2
    linear <- linear + slopes[[i]] - (sqrt(squares) / rates[[i]] - curve) * weight
    curve <- sqrt(squares) / rates[[i]]
    weight <- if (abs(linear) <= l1) 0 else (sign(linear) * l1 - linear) / (curve + 2 * l2)
  }
  weight
}

test_that("FTRL follows the published rule when its rate changes, dense or sparse", {
  slopes <- c(2, -0.5, 1, 3, -1, 0.25)
  rates <- c(1, 1, 0.5, 0.1, 0.1, 0.4)
  for (used in list(1:6, c(1, 2, 5))) {
    w <- variable(c(0, 0))
    for (i in seq_along(slopes)) {
      row <- if (length(used) == 6) w[1] else op_gather(w, if (i %in% used) 0 else 1)
      optimizer <- optimizer_ftrl(
        rates[[i]], l1_regularization_strength = 0.2, l2_regularization_strength = 0.3
      )
      minimize(optimizer, row * slopes[[i]])
    }
    expect_close(as.double(w[1]), ftrl_reference(slopes[used], rates[used], 0.2, 0.3))
  }
})

test_that("a lower rate keeps an FTRL model, however it is lowered", {
  input <- cars_input(NULL, batch_size = 32)
  expected <- unname(coef(lm(mpg ~ wt + hp, scaled_cars)))
  expect_kept <- function(model) expect_close(linear_coefficients(model), expected, 1e-3)
  for (rate in c(0.001, 0)) {
    schedule <- learning_rate_schedule_piecewise_constant_decay(500, c(1, rate))
    expect_kept(trained(cars_model(optimizer_ftrl(schedule)), input, steps = 505))
    lower <- at_step(500, function(context) context$session$assign("learning_rate", rate))
    expect_kept(trained(cars_model(optimizer_ftrl(1)), input, steps = 505, hooks = lower))
  }
  directory <- model_dir(trained(cars_model(optimizer_ftrl(1)), input, steps = 500))
  go_on <- function(...) quietly(trained(cars_model(optimizer_ftrl(0.001), ...), input, steps = 2))
  expect_kept(go_on(warm_start_from = directory))
  expect_kept(go_on(model_dir = directory))
})

test_that("what a hook sets in an evaluation or a prediction lasts only for that call", {
  model <- trained(line_model(), cars_input())
  before <- variable_value(model)
  zero <- NULL
  swaps <- list(
    at_start(function(session) {
      session$assign("dense/kernel", matrix(0, 2))
      session$assign("dense/bias", 2)
      expect_identical(variable_value(model), before)
    }),
    session_run_hook(
      begin = function() {
        zero <<- Map(op_assign, trainable_variables(), list(matrix(0, 2), array(2)))
      },
      after_create_session = function(session, coord) session$run(zero)
    )
  )
  for (swap in swaps) {
    expect_close(evaluate(model, cars_input(), hooks = swap)$loss, mean((scaled_cars$mpg - 2)^2))
    expect_identical(unique(unlist(predict(model, cars_input(), hooks = swap)$p)), 2)
    expect_identical(variable_value(model), before)
  }
})

test_that("an assignment between the batches of an evaluation reaches the later ones", {
  model <- trained(line_model(), cars_input())
  set_bias <- session_run_hook(after_run = function(context, values) {
    context$session$assign("dense/bias", 100)
  })
  shift <- unlist(predict(model, cars_input(), hooks = set_bias)$p) -
    unlist(predict(model, cars_input())$p)
  expect_close(shift, rep(c(0, 100 - variable_value(model, "dense/bias")[[1]]), c(8, 24)))
})

test_that("validation changes no weight, and each one starts from the live weights", {
  nudging <- function(loss) {
    bias <- get_collection("trainable_variables")[[2]]
    list(bias = list(op_identity(bias), op_assign_add(bias, array(1))))
  }
  plain <- trained(line_model(config = run_config(tf_random_seed = 1)), cars_input(3))
  bias <- variable_value(plain, "dense/bias")[[1]]
  for (hooks in list(
    NULL, at_start(function(session) session$assign("dense/kernel", matrix(9, 2)))
  )) {
    model <- line_model(metrics = nudging, config = run_config(tf_random_seed = 1))
    history <- train_and_evaluate(
      model, train_spec(cars_input(3)), eval_spec(cars_input(), hooks = hooks, every_n_steps = 4)
    )
    expect_identical(variable_value(model), variable_value(plain))
    expect_close(c(utils::tail(history$evaluations$bias, 1)), c(bias) + 4)
  }
})

test_that("a model trains on without the hook that kept a copy of its weights", {
  shadow <- function(name, shape) {
    session_run_hook(begin = function() variable(array(0, shape), name = name, trainable = FALSE))
  }
  model <- trained(line_model(), cars_input(), hooks = shadow("ema/dense/kernel", 2:1))
  expect_identical(train(model, cars_input())$steps_run, 4)
  canned <- trained(iris_model(), iris_input(), hooks = shadow("ema/dnn/logits/kernel", c(8, 3)))
  expect_no_error(evaluate(canned, iris_input()))
})

test_that("two writes to one variable in a step give one warning", {
  train_with <- function(write) {
    step <- function(step) op_group(step, lapply(trainable_variables(), write))
    testthat::capture_warnings(train(line_model(step = step), cars_input(batch_size = 10)))
  }
  warned <- train_with(function(w) op_assign(w, op_clip(w, -9, 9)))
  expect_length(warned, 1)
  expect_match(gsub("\\s+", " ", warned), "2 times: by an optimizer, then by an assignment")
  expect_match(train_with(function(w) op_assign_add(global_step(), 1)), "global step by itself")

  twice <- function(assign) {
    compute({
      w <- variable(0)
      list(w, assign(w, 1), assign(w, 2))
    })[[1]]
  }
  expect_warning(twice(op_assign), class = "tenterhook_warning")
  expect_no_warning(expect_identical(twice(op_assign_add), 3))
})

test_that("a warm start takes frozen layers and statistics, but no counter or slot", {
  net <- function(trainable, units = 3) {
    function(x) {
      add_to_collection("update_ops", op_assign_add(variable(0, name = "n", trainable = FALSE), 1))
      x |>
        layer_dense(units, name = "body", trainable = trainable) |>
        layer_batch_normalization(name = "bn", momentum = 0.5) |>
        layer_dense(1)
    }
  }
  source <- trained(line_model(net(TRUE)), cars_input())
  names <- c("body/kernel", "bn/moving_mean", "bn/moving_variance", "dense/kernel/Adam", "n")
  taken <- function(vars) {
    values <- NULL
    model <- line_model(net(FALSE), warm_start_from = warm_start_settings(model_dir(source), vars))
    look <- at_start(function(session) values <<- session$run(names))
    quietly(train(model, cars_input(), steps = 1, hooks = look))
    names[mapply(function(a, b) all(a == b), values, variable_value(source, names))]
  }
  expect_identical(taken(".*"), names[1:3])
  expect_identical(taken(c("body", "^n$")), names[c(1, 5)])
})

test_that("a warm start names the frozen variables that the checkpoint can't fill", {
  net <- function(name, inner) {
    function(x) {
      x <- layer_dense(x, inner, name = name, trainable = FALSE)
      layer_dense(op_sum(x, 2, keepdims = TRUE), 1)
    }
  }
  source <- model_dir(trained(line_model(net("a", 3)), cars_input()))
  for (other in list(list("b", 3), list("a", 4))) {
    model <- line_model(do.call(net, other), warm_start_from = source)
    expect_warning(quietly(train(model, cars_input())), paste0(other[[1]], "/kernel"))
    expect_identical(steps_of(model), 4)
  }
})

test_that("a run stops if another has taken over its directory, and writes nothing there", {
  for (config in list(run_config(save_checkpoints_steps = 3), run_config())) {
    directory <- withr::local_tempdir()
    intrude <- at_step(5, function(context) {
      unlink(directory, recursive = TRUE)
      train(cars_model(model_dir = directory), cars_input(10))
    })
    model <- cars_model(model_dir = directory, config = config)
    expect_refused(train(model, cars_input(3), hooks = intrude), "taken over", "unavailable")
    expect_identical(saved_steps(directory), c(0, 40))
  }
})

test_that("a run whose directory was only deleted claims it again", {
  directory <- withr::local_tempdir()
  model <- cars_model(model_dir = directory, config = run_config(save_checkpoints_steps = 4))
  hooks <- list(
    at_step(2, function(context) unlink(directory, recursive = TRUE)),
    at_step(6, function(context) {
      other <- cars_model(model_dir = directory)
      expect_refused(train(other, cars_input()), "Another run is training", "unavailable")
    })
  )
  train(model, cars_input(2), hooks = hooks)
  expect_identical(saved_steps(directory), c(4, 8))
})

test_that("a long list of checkpoints is right during a run, and tidy after it", {
  for (keep in c(0, 70)) {
    model <- cars_model(config = run_config(save_checkpoints_steps = 1, keep_checkpoint_max = keep))
    kept <- function(step) utils::tail(0:step, if (keep > 0) keep else Inf) + 0
    look <- at_step(90, function(context) {
      expect_identical(basename(latest_checkpoint(model_dir(model))), "model.ckpt-89")
      expect_identical(saved_steps(model_dir(model)), kept(89))
    })
    train(model, cars_input(25), hooks = look)
    expect_identical(readLines(file.path(model_dir(model), "checkpoint")), c(
      "model_checkpoint_path: \"model.ckpt-100\"",
      sprintf("all_model_checkpoint_paths: \"model.ckpt-%d\"", kept(100))
    ))
    expect_length(list.files(model_dir(model), "^model"), 2 * length(kept(100)))
  }
})

test_that("a hook's ops on R's values compute at once", {
  got <- NULL
  hook <- at_step(1, function(context) got <<- as.array(op_softmax(c(0, 0)) + op_ones(2)))
  train(cars_model(), cars_input(), hooks = hook)
  expect_identical(got, c(1.5, 1.5))

  # The model's own layer must not answer with new weights.
  dense <- layer_dense(units = 1)
  reuse <- at_step(1, function(context) dense(matrix(1, 1, 2)))
  expect_refused(train(line_model(dense), cars_input(), hooks = reuse), "final")
})

test_that("a trainer has its model's summary", {
  job <- trainer(train_config(function(features, labels, is_training) {
    loss <- loss_mean_squared_error(labels, layer_dense(features, 1))
    list(loss = loss, train_op = minimize(optimizer_adam(), loss))
  }, cars_input()))
  train(job)
  expect_identical(summary(job)$parameters, 3)
  expect_refused(summary(job$session), "no summary")
})
