regression_fn <- function(features, labels, mode) {
  fitted <- layer_dense(features, 1, kernel_initializer = "zeros")
  if (mode == mode_keys()$PREDICT) return(estimator_spec(mode, fitted))
  loss <- loss_mean_squared_error(labels, fitted)
  estimator_spec(
    mode, loss = loss, train_op = minimize(optimizer_sgd(0.3), loss),
    eval_metric_ops = list(mae = metric_mean_absolute_error(labels, fitted))
  )
}

test_that("a custom estimator trains, evaluates and predicts", {
  reference <- lm(mpg ~ wt + hp, scaled_cars)
  model <- trained(estimator(regression_fn, class = "mine"), cars_input(200, batch_size = 32))
  expect_s3_class(
    model, c("mine", "tenterhook_estimator", "tf_custom_estimator", "tf_estimator"), exact = TRUE
  )
  errors <- residuals(reference)
  expect_close(
    evaluate(model, cars_input(), simplify = FALSE),
    list(loss = mean(errors^2), mae = mean(abs(errors)), global_step = 200)
  )
  reordered <- input_fn(scaled_cars, c(hp, wt))
  expect_close(unlist(predict(model, reordered)$predictions), unname(fitted(reference)))
})

test_that("the matrix of features can't take in a column that training did not have", {
  model <- trained(estimator(regression_fn), cars_input())
  expect_refused(predict(model, input_fn(scaled_cars, c(wt, qsec))), "`qsec`", "bad_data")
  expect_refused(predict(model, input_fn(scaled_cars, wt)), "dense/kernel", "checkpoint_mismatch")
})

test_that("the model function is called once by each verb, with arguments matched by name", {
  seen <- list()
  config <- run_config(tf_random_seed = 7)
  model_fn <- function(config, params, mode, labels, features) {
    seen[[length(seen) + 1]] <<- list(mode, is.null(labels), params$a, config$tf_random_seed)
    regression_fn(features, labels, mode)
  }
  model <- estimator(model_fn, config = config, params = list(a = 1))
  for (verb in list(train, evaluate, predict)) verb(model, cars_input())
  expect_identical(
    seen, list(list("train", FALSE, 1, 7), list("eval", FALSE, 1, 7), list("infer", TRUE, 1, 7))
  )
})

test_that("features are a named list that also serves as a matrix", {
  model <- echo_model(function(features) {
    list(
      all = features * 2, second = features[, 2], picked = abs(features["b"]),
      named = features[["a"]], centered = features$a - mean(features)
    )
  })
  input <- input_fn(list(a = 1:2, b = cbind(c(-3, -4), 5:6)), c("a", "b"))
  expect_close(lapply(predict(trained(model, input), input), as_rows), list(
    all = 2 * cbind(1:2, c(-3, -4), 5:6), second = cbind(c(-3, -4)), picked = cbind(3:4, 5:6),
    named = cbind(1:2), centered = cbind(1:2 - 7 / 6)
  ))
  expect_refused(train(echo_model(function(features) features$z), input), "`z`", "not_found")
  expect_refused(train(echo_model(function(features) features[["z"]]), input), "`z`", "not_found")
  expect_refused(train(echo_model(function(features) features[3]), input), "2 features")
})

test_that("update_ops run with each training step only", {
  model <- echo_model(function(features) {
    add_to_collection("update_ops", op_assign_add(variable(0, name = "n", trainable = FALSE), 1))
    features$wt
  })
  evaluate(trained(model, cars_input()), cars_input())
  expect_equal(variable_value(model, "n"), list(n = 4))
})

test_that("a model function or spec that can't work is refused", {
  with_spec <- function(make) train(estimator(function(mode) make(mode)), cars_input())
  expect_refused(estimator(function(features, lables) NULL), "`lables`")
  expect_refused(estimator(regression_fn, params = list(a = 1)), "`params`")
  expect_refused(with_spec(identity), "estimator_spec")
  expect_refused(with_spec(function(mode) estimator_spec("eval", loss = constant(1))), '"eval"')
  expect_refused(with_spec(function(mode) estimator_spec(mode, train_op = op_group())), "loss")
  expect_refused(with_spec(function(mode) estimator_spec(mode, loss = constant(1))), "train_op")
  expect_refused(
    with_spec(function(mode) estimator_spec(mode, loss = constant(1:2 / 2), train_op = op_group())),
    "one floating-point number"
  )
  expect_refused(
    with_spec(function(mode) estimator_spec(mode, loss = variable(1), train_op = constant(1))),
    "`train_op` must be an operation"
  )
  expect_refused(estimator_spec("predict"), '"infer"')
  expect_refused(estimator_spec("infer", list(a = 1)), "`predictions`")
  expect_refused(estimator_spec("eval", eval_metric_ops = list(a = 1)), "`eval_metric_ops$a`")
  for (name in c("loss", "global_step")) {
    metrics <- setNames(list(in_graph(metric_mean(1))), name)
    expect_refused(estimator_spec("eval", eval_metric_ops = metrics), name)
  }
  whole_batch <- trained(echo_model(sum), cars_input())
  expect_refused(predict(whole_batch, cars_input()), "row")
})

test_that("an error in the model function keeps its class", {
  model <- estimator(function() rlang::abort("no", class = "mine"))
  expect_error(train(model, cars_input()), class = "mine")
})

test_that("weights that belong to another model are refused, and kept", {
  units <- 1
  model <- echo_model(function(features) layer_dense(features, units))
  before <- variable_value(trained(model, cars_input()))
  units <- 2
  expect_refused(train(model, cars_input()), "dense/", "checkpoint_mismatch")
  expect_identical(variable_value(model), before)
})

test_that("a copy made by serializing is independent and trains on alike", {
  model <- trained_cars_model("Adam")
  copy <- unserialize(serialize(model, NULL))
  train(model, cars_input())
  expect_equal(steps_of(copy), 4)
  expect_identical(variable_value(trained(copy, cars_input())), variable_value(model))
  expect_equal(steps_of(unserialize(serialize(model, NULL))), 8)
})

test_that("a saved estimator works in a new process", {
  model <- trained(iris_model(activation_fn = op_tanh), iris_input(num_epochs = 3))
  path <- withr::local_tempfile(fileext = ".rds")
  saveRDS(model, path)
  carry_on <- function(model) {
    if (is.character(model)) model <- readRDS(model)
    input <- input_fn(Species ~ ., data = iris)
    list(predict(model, input), train(model, input), variable_value(model))
  }
  expect_identical(in_new_process(carry_on, list(path), timeout = 60), carry_on(model))
})

test_that("damaged weights are an error", {
  saved <- serialize(trained_cars_model(), NULL)
  bytes <- unserialize(saved)$estimator$weights
  places <- c(seq(1, length(bytes), by = 7), length(bytes))
  flipped <- lapply(places, function(i) replace(bytes, i, !bytes[i]))
  for (damaged in c(flipped, list(bytes[-1], head(bytes, -1), c(bytes, bytes), raw(), "text"))) {
    model <- unserialize(saved)
    model$estimator$weights <- damaged
    expect_error(predict(model, cars_input()), class = "tenterhook_data_loss")
  }
})

test_that("an untrained model has no variables", {
  expect_refused(variable_names(cars_model()), "no trained weights", "not_found")
  expect_refused(variable_value(cars_model()), "no trained weights", "not_found")
})

test_that("estimators and their parts print", {
  expect_snapshot({
    iris_model()
    trained_cars_model()
    str(trained_cars_model())
    estimator(regression_fn)
    in_graph(estimator_spec("eval", loss = placeholder(name = "loss")))
    in_graph(new_features(list(wt = placeholder(shape = NA, name = "wt"))))
  })
})
