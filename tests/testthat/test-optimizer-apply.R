# Takes a step towards each of the `targets`, and returns the weights and their averages.
descend <- function(optimizer, targets, is_eager, ...) {
  step_of <- function(w, target) minimize(optimizer, sum((w - target)^2))
  if (is_eager) {
    w <- variable(c(1, -1), name = "w", ...)
    for (target in targets) step_of(w, target)
    has_average <- !is.null(optimizer$settings$ema_momentum)
    return(
      unlist(
        c(get_weights(list(w)), if (has_average) get_weights(list(w), TRUE)), use.names = FALSE
      )
    )
  }
  graph <- new_graph()
  step <- with_graph(
    graph, step_of(variable(c(1, -1), name = "w", ...), placeholder(name = "target"))
  )
  session <- new_session(graph)
  for (target in targets) session$run(step, list(target = target))
  variables <- graph$get_collection("variables")
  unlist(session$run(variables[names(variables) %in% c("w", "w/average")]), use.names = FALSE)
}

test_that("accumulated steps are one step on their mean, for every optimizer", {
  makers <- list(
    optimizer_sgd, optimizer_adagrad, optimizer_adam, optimizer_adam_w, optimizer_rmsprop,
    optimizer_adadelta, optimizer_ftrl
  )
  for (make in makers) {
    for (is_eager in c(FALSE, TRUE)) {
      steps <- sample(2:4, 1)
      targets <- stats::rnorm(4 * steps + 1)
      rate <- learning_rate_schedule_exponential_decay(0.1, 2, if (is_eager) 0.5 else 1)
      with_steps <- function(...) {
        make(rate, weight_decay = 0.1, clipnorm = 2, use_ema = TRUE, ema_momentum = 0.5, ...)
      }
      means <- colMeans(matrix(utils::head(targets, -1), steps))
      expect_close(
        descend(with_steps(gradient_accumulation_steps = steps), targets, is_eager),
        descend(with_steps(), means, is_eager)
      )
    }
  }
})

test_that("a constraint acts after each update, and the average follows it", {
  targets <- stats::rnorm(8)
  w <- c(1, -1)
  average <- NULL
  for (target in targets) {
    w <- pmax(w - 0.4 * (w - target), 0)
    average <- 0.75 * (average %||% w) + 0.25 * w
  }
  optimizer <- optimizer_sgd(0.2, use_ema = TRUE, ema_momentum = 0.75)
  for (is_eager in c(FALSE, TRUE)) {
    expect_close(
      descend(optimizer, targets, is_eager, constraint = constraint_nonneg()), c(w, average)
    )
  }
  expect_refused(optimizer_sgd(ema_momentum = 0.5), "needs `use_ema = TRUE`")
})

test_that("layers keep their constraints in training, with no warning of a clash", {
  model <- estimator(function(features, labels, mode) {
    hidden <- layer_dense(features, 3, kernel_constraint = constraint_unitnorm())
    fitted <- tf$layers$dense(hidden, 1L, bias_constraint = function(b) op_clip(b, 5, 6))
    loss <- loss_mean_squared_error(labels, fitted)
    estimator_spec(mode, loss = loss, train_op = minimize(optimizer_adam(0.1), loss))
  })
  expect_no_warning(train(model, cars_input(3)))
  weights <- get_weights(model)
  expect_close(colSums(weights$`dense/kernel`^2), rep(1, 3))
  expect_gte(c(weights$`dense_1/bias`), 5)
  expect_close(as.vector(constraint_minmaxnorm(1, 2, 0.5)(cbind(3:4, 0))), c(2.1, 2.8, 0, 0))
  expect_refused(variable(c(1, 2), constraint = sum), "must keep its variable")
  expect_refused(
    variable(1, constraint = function(w) w + op_random_normal(NULL)), "can't read other"
  )
})

test_that("a diverged step changes no average and applies no constraint", {
  model <- estimator(function(features, mode) {
    loss <- sum(variable(1, name = "w", constraint = function(w) w + 1) * 0 * log(features$x))
    estimator_spec(mode, loss = loss, train_op = minimize(optimizer_sgd(use_ema = TRUE), loss))
  })
  input <- input_fn(list(x = c(1, -1)), "x", batch_size = 1, shuffle = FALSE)
  expect_error(train(model, input), class = "tenterhook_nan_loss")
  expect_equal(c(get_weights(model), get_weights(model, averaged = TRUE)), list(w = 2, w = 2))
})

test_that("gradients and then apply_gradients() are minimize()", {
  weights_after <- function(step) {
    model <- estimator(config = seeded(), function(features, labels, mode) {
      loss <- loss_mean_squared_error(labels, layer_dense(layer_batch_normalization(features), 1))
      estimator_spec(mode, loss = loss, train_op = step(tf$train$AdamOptimizer(0.1), loss))
    })
    variable_value(trained(model, cars_input(2)))
  }
  expected <- weights_after(minimize)
  expect_identical(expected, weights_after(function(optimizer, loss) {
    apply_gradients(optimizer, gradients(loss, trainable_variables()), trainable_variables())
  }))
  expect_identical(expected, weights_after(function(optimizer, loss) {
    optimizer$apply_gradients(optimizer$compute_gradients(loss), tf$train$get_global_step())
  }))
  w <- variable(c(1, 2), name = "w")
  expect_refused(apply_gradients(optimizer_sgd(), list(1:3), w), "its gradient has (3)")
  expect_refused(
    apply_gradients(optimizer_sgd(), list(c(1, NaN)), w), "NaN or infinite", "nan_loss"
  )
  expect_refused(apply_gradients(optimizer_sgd(), list(1:2, 1:2), list(w, w)), "twice")
  expect_equal(as.vector(w), 1:2)
})
