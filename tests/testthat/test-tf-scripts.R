test_that("a classifier written with tf$contrib$layers learns the irises", {
  layers <- tf$contrib$layers
  model_fn <- function(features, labels, mode, params, config) {
    logits <- features %>%
      layers$stack(
        layers$fully_connected, c(16L, 16L), normalizer_fn = layers$dropout,
        normalizer_params = list(keep_prob = 0.95, is_training = mode == "train")
      ) %>%
      layers$fully_connected(3L, activation_fn = NULL)
    guesses <- list(class = tf$argmax(logits, 1L), prob = tf$nn$softmax(logits))
    if (mode == mode_keys()$PREDICT) return(estimator_spec(mode, guesses))
    loss <- tf$losses$softmax_cross_entropy(tf$one_hot(labels, 3L, 1L, 0L), logits)
    estimator_spec(
      mode, guesses, loss, layers$optimize_loss(loss, tf$train$get_global_step(), 0.1, "Adagrad"),
      list(accuracy = tf$metrics$accuracy(labels, guesses$class))
    )
  }
  model <- estimator(model_fn, config = run_config(tf_random_seed = 1))
  train(model, iris_input(batch_size = 30, num_epochs = NULL), steps = 600)
  scores <- evaluate(model, iris_input())
  expect_gt(scores$accuracy, 0.9)
  expect_identical(scores$global_step, 600)
  guesses <- predict(model, iris_input())
  expect_equal(mean(unlist(guesses$class) + 1 == as.integer(iris$Species)), scores$accuracy)
  expect_close(rowSums(as_rows(guesses$prob)), rep(1, 150))
  events <- read_events(model_dir(model))
  expect_close(unique(events$value[events$tag == "OptimizeLoss/learning_rate"]), 0.1)
})

test_that("a decaying rate drives a custom estimator's hidden layers", {
  model_fn <- function(features, labels, mode, params, config) {
    hidden <- tf$layers$dense(features, 8L, activation = tf$nn$relu)
    loss <- tf$losses$mean_squared_error(labels, tf$reshape(tf$layers$dense(hidden, 1L), list(-1L)))
    step <- tf$train$get_global_step()
    rate <- tf$train$exponential_decay(0.2, step, decay_steps = 100L, decay_rate = 0.5)
    optimizer <- tf$train$AdagradOptimizer(learning_rate = rate)
    estimator_spec(mode = mode, loss = loss, train_op = optimizer$minimize(loss, step))
  }
  model <- estimator(model_fn, config = run_config(tf_random_seed = 1))
  input <- function(...) input_fn(scaled_cars, features = -mpg, response = mpg, ...)
  rates <- recorder("learning_rate")
  train(model, input(num_epochs = NULL), steps = 101, hooks = rates$hook)
  expect_close(unlist(rates$results())[c(1, 101)], c(0.2, 0.1))
  expect_lt(evaluate(model, input())$loss, 0.2)
})

test_that("a regressor written with tf$layers reaches least squares", {
  model_fn <- function(features, labels, mode, params) {
    x <- tf$feature_column$input_layer(features, column_numeric("wt", "hp"))
    fitted <- tf$reshape(tf$layers$dense(x, 1L), list(-1L))
    if (mode == tf$estimator$ModeKeys$PREDICT) {
      return(tf$estimator$EstimatorSpec(mode, list(mpg = fitted)))
    }
    loss <- tf$losses$mean_squared_error(labels, fitted)
    rmse <- tf$metrics$root_mean_squared_error(tf$cast(labels, tf$float64), fitted)
    optimizer <- tf$train$GradientDescentOptimizer(learning_rate = params$rate)
    tf$estimator$EstimatorSpec(
      mode, loss = loss, eval_metric_ops = list(rmse = rmse),
      train_op = optimizer$minimize(loss = loss, global_step = tf$train$get_global_step())
    )
  }
  model <- estimator(model_fn, params = list(rate = 0.2), config = tf$estimator$RunConfig())
  train(model, cars_input(200, batch_size = 32))
  exact <- lm(mpg ~ wt + hp, scaled_cars)
  expect_close(evaluate(model, cars_input())$rmse, sqrt(mean(residuals(exact)^2)), 1e-4)
  expect_close(unlist(predict(model, cars_input())$mpg), unname(fitted(exact)), 1e-4)
  expect_identical(steps_of(model), 200)
})

test_that("activations of tf$nn serve canned estimators", {
  predictions <- function(activation_fn) {
    model <- iris_model(activation_fn = activation_fn, config = run_config(tf_random_seed = 1))
    as_rows(predict(trained(model, iris_input()), iris_input())$logits)
  }
  expect_identical(predictions(tf$nn$relu), predictions("relu"))
  expect_close(predictions(tf$nn$leaky_relu), predictions(function(x) op_maximum(x, 0.2 * x)))
})

test_that("summaries reach the event file, a metric's update among them", {
  model_fn <- function(features, labels, mode) {
    step <- tf$train$get_global_step()
    expect_null(tf$summary$merge_all())
    tf$summary$scalar("rate", tf$train$exponential_decay(1, step, 1, 0.5), family = "f")
    tf$summary$scalar("mean_step", tf$metrics$mean(step)[[2]])
    tf$summary$histogram("labels", labels)
    expect_true(is_tensor(tf$summary$merge_all()))
    expect_refused(tf$summary$scalar("a", 1, "mine"), "`collections`", "unavailable")
    loss <- tf$Variable(1)^2
    estimator_spec(mode, loss = loss, train_op = tf$train$AdamOptimizer()$minimize(loss))
  }
  model <- trained(estimator(model_fn, config = run_config(save_summary_steps = 1)), cars_input())
  events <- read_events(model_dir(model))
  expect_close(events$value[events$tag == "f/f/rate"], 0.5^(0:3))
  expect_close(events$value[events$tag == "mean_step"], c(0, 0, 0.5, 1))
})

test_that("a metric is published under its name and in collections", {
  graph <- new_graph()
  with_graph(graph, tf$metrics$mean(c(1, 2), NULL, "values", list("updates"), name = "m"))
  session <- new_session(graph)
  session$run(graph$get_collection("updates"))
  expect_identical(session$run(c(graph$get_collection("values"), "m/value")), list(1.5, 1.5))
})

test_that("the verbosity filters tf$logging and the hooks", {
  withr::local_options(tenterhook.quiet = FALSE)
  withr::defer(the$verbosity <- NULL)
  logged <- function() {
    train(cars_model(), cars_input(), hooks = hook_logging_tensor("loss", every_n_iter = 9))
  }
  expect_message(tf$logging$info("step %d of %s", 3, "{a}"), "step 3 of {a}", fixed = TRUE)
  expect_message(tf$logging$warn("100%"), "100%")
  expect_silent(tf$logging$debug("hidden"))
  tf$logging$set_verbosity(tf$logging$ERROR)
  expect_identical(tf$logging$get_verbosity(), 40L)
  expect_silent(tf$logging$warn("hidden"))
  expect_silent(logged())
  expect_message(tf$logging$error("shown"), "shown")
  tf$logging$set_verbosity("DEBUG")
  expect_message(tf$logging$debug("shown"), "shown")
  expect_message(logged(), "loss =")
  expect_refused(tf$logging$set_verbosity("loud"), "`v`")
  expect_refused(tf$logging$info("%d", "a"), "`msg`")
})
