test_that("classes end with those of tfestimators", {
  x <- column_numeric("x")
  models <- list(
    regressor_linear = linear_regressor(x), regressor_dnn = dnn_regressor(2, x),
    classifier_linear = linear_classifier(x), classifier_dnn = dnn_classifier(2, x)
  )
  for (name in names(models)) {
    task <- sub("_.*", "", name)
    legacy <- c(paste0("tf_estimator_", c(paste0(name, "_", task), task)), "tf_estimator")
    expect_s3_class(models[[name]], c("tenterhook_estimator", legacy), exact = TRUE)
    expect_named(models[[name]], c("estimator", "args"))
    expect_identical(models[[name]]$args$feature_columns, x)
  }
})

test_that("a linear regressor converges to lm()'s coefficients", {
  expected <- unname(coef(lm(mpg ~ wt + hp, scaled_cars)))
  for (optimizer in list("Ftrl", optimizer_sgd(0.01))) {
    model <- trained(cars_model(optimizer), cars_input(2000, batch_size = 32))
    expect_close(linear_coefficients(model), expected, 1e-4)
  }
})

test_that("a weighted linear classifier converges to glm()'s coefficients", {
  data <- transform(scaled_cars, w = rep(1:4, 8))
  model <- linear_classifier(
    column_numeric("hp", "qsec"), weight_column = "w", optimizer = optimizer_sgd(0.01)
  )
  train(model, input_fn(am ~ hp + qsec + w, data, batch_size = 32, num_epochs = 3000))
  expected <- coef(glm(am ~ hp + qsec, binomial, data, weights = w))
  expect_close(linear_coefficients(model, c("hp", "qsec")), unname(expected), 1e-4)
})

test_that("the loss is a sum over the batch unless a mean is asked for", {
  gradient <- -2 * colSums(cbind(1, scaled_cars$wt, scaled_cars$hp)[1:8, ] * scaled_cars$mpg[1:8])
  step <- function(...) linear_coefficients(trained(cars_model(...), cars_input(), steps = 1))
  expect_close(step(), -0.01 * gradient)
  expect_close(step(loss_reduction = "sum_over_batch_size"), -0.01 * gradient / 8)
})

test_that("a named optimizer has TensorFlow 1's rate", {
  rate <- function(model) {
    record <- recorder("learning_rate")
    train(model, cars_input(), steps = 1, hooks = record$hook)
    record$results()[[1]]
  }
  expect_close(rate(cars_model("Adam")), 0.2)
  expect_close(rate(dnn_regressor(2, column_numeric("wt"))), 0.05)
})

test_that("variables have TensorFlow 1's names and shapes", {
  linear <- trained(linear_regressor(column_numeric("wt")), cars_input())
  weights <- paste0("linear/linear_model/", c("bias_weights", "wt/weights"))
  slots <- c("", "/part_0/Ftrl", "/part_0/Ftrl_1")
  expect_identical(variable_names(linear), c("global_step", paste0(rep(weights, each = 3), slots)))

  network <- trained(iris_model(), iris_input())
  shapes <- list(
    "dnn/hiddenlayer_0/bias" = 8L, "dnn/hiddenlayer_0/kernel" = c(4L, 8L),
    "dnn/logits/bias" = 3L, "dnn/logits/kernel" = c(8L, 3L)
  )
  expect_identical(
    variable_names(network),
    c(paste0(rep(names(shapes), each = 2), c("", "/t_0/Adagrad")), "global_step")
  )
  expect_identical(lapply(variable_value(network, names(shapes)), dim), shapes)
  expect_named(variable_value(network), variable_names(network))
  expect_identical(variable_value(network, "global_step"), list(global_step = 2))
  expect_refused(variable_value(network, "zz"), "Variable not found: zz", "not_found")
})

test_that("a network predicts what its weights say, with inputs sorted by name", {
  set.seed(1)
  for (activation in list(list("relu", function(z) pmax(z, 0)), list(op_tanh, tanh))) {
    model <- iris_model(activation_fn = activation[[1]], dropout = 0.3)
    train(model, iris_input(num_epochs = 5))
    dense <- function(x, layer) {
      parts <- variable_value(model, paste0("dnn/", layer, c("/kernel", "/bias")))
      unname(sweep(x %*% parts[[1]], 2, parts[[2]], "+"))
    }
    hidden <- activation[[2]](dense(as.matrix(iris[c(3, 4, 1, 2)]), "hiddenlayer_0"))
    expect_close(as_rows(predict(model, iris_input())$logits), dense(hidden, "logits"))
  }
})

test_that("dropout changes training", {
  fit <- function(dropout) {
    model <- iris_model(dropout = dropout, config = run_config(tf_random_seed = 1))
    variable_value(trained(model, iris_input()))
  }
  expect_identical(fit(0), fit(NULL))
  expect_false(identical(fit(0.5), fit(NULL)))
})

test_that("a network learns iris", {
  set.seed(1)
  model <- trained(iris_model(), iris_input(batch_size = 16, num_epochs = 200))
  expect_gt(evaluate(model, iris_input())$accuracy, 0.95)
})

test_that("several outputs come from a matrix or from several columns", {
  expected <- unname(fitted(lm(cbind(mpg, qsec) ~ wt + hp, scaled_cars)))
  data <- scaled_cars
  data$both <- cbind(data$mpg, data$qsec)
  for (response in list("both", c("mpg", "qsec"))) {
    input <- input_fn(data, c("wt", "hp"), response, batch_size = 32, num_epochs = 500)
    model <- trained(cars_model(label_dimension = 2), input)
    expect_close(as_rows(predict(model, input)$predictions), expected, 1e-4)
  }
  expect_refused(train(cars_model(), input), "`label_dimension` is 1", "bad_data")
})

test_that("classes are ids unless there are words for them", {
  classes <- function(y, ...) {
    input <- input_fn(list(x = c(-1, 1), y = y), "x", "y", num_epochs = 20)
    model <- trained(linear_classifier(column_numeric("x"), ...), input)
    result <- predict(model, input)
    paste(unlist(result$class_ids), unlist(result$classes))
  }
  for (y in list(c(1, 0), 1:0, c(TRUE, FALSE), factor(c("yes", "no")))) {
    expect_identical(classes(y), c("1 1", "0 0"))
  }
  expect_identical(classes(c("a", "B")), c("1 a", "0 B"))
  for (y in list(c("yes", "no"), factor(c("yes", "no")))) {
    expect_identical(classes(y, label_vocabulary = c("yes", "no")), c("0 yes", "1 no"))
  }
  expect_refused(classes(c("a", "b"), n_classes = 3), "`label_vocabulary`", "bad_data")
})

test_that("a response is matched by label", {
  model <- trained(iris_model(), iris_input(num_epochs = 5))
  score <- function(species, rows = 1:150) {
    evaluate(model, iris_input(data.frame(iris[rows, 1:4], Species = species), shuffle = FALSE))
  }
  expect_identical(score(factor(iris$Species, rev(levels(iris$Species)))), score(iris$Species))
  expect_identical(score(as.character(iris$Species)), score(iris$Species))
  expect_identical(score(factor("virginica"), 150), score(iris$Species[150], 150))
  expect_refused(score("rose", 1), '"rose" in row 1', "bad_data")
  expect_refused(score(1, 1), "trained on a factor or strings", "bad_data")
})

test_that("bad labels and weights are named before any step", {
  attempt <- function(y, w = c(1, 1, 1), model = linear_classifier, ...) {
    input <- input_fn(list(x = 1:3, y = y, w = w), c("x", "w"), "y")
    never <- session_run_hook(begin = function() stop("too late"))
    train(model(column_numeric("x"), weight_column = "w", ...), input, hooks = never)
  }
  expect_snapshot(error = TRUE, {
    attempt(c(0, 1, 2))
    attempt(factor(c("a", "b", "c")))
    attempt(c("a", "b", "c"))
    attempt(c("a", "b", "c"), label_vocabulary = c("a", "b"))
  })
  expect_refused(attempt(c(0, 0.5, 1)), "0.5 in row 2", "bad_data")
  expect_refused(attempt(c(0, -1, 1)), "-1 in row 2", "bad_data")
  for (y in list(c(0, NA, 1), c("a", NA, "b"), factor(c("a", NA, "b")), c(TRUE, NA, FALSE))) {
    expect_refused(attempt(y), "row 2", "bad_data")
  }
  expect_refused(attempt(diag(3)), "one class for each row", "bad_data")
  expect_refused(attempt(letters[1:3], model = linear_regressor), "numeric response", "bad_data")
  expect_refused(attempt(c(0, 1, 1), c(1, 1, -1)), "row 3", "bad_data")
  expect_refused(attempt(c(0, 1, 1), c(1, NA, 1)), "row 2", "bad_data")
  expect_refused(attempt(c(0, 1, 1), factor(1:3)), "`w` is a factor", "bad_data")
})

test_that("bad arguments are named when the model is made", {
  x <- column_numeric("x")
  expect_refused(dnn_linear_combined_regressor(dnn_feature_columns = x), "`dnn_hidden_units`")
  expect_refused(dnn_regressor(c(4, 0), x), "`hidden_units`")
  expect_refused(dnn_regressor(4, x, dropout = 1), "`dropout`")
  expect_refused(dnn_regressor(4, x, activation_fn = "rleu"), "`activation_fn`")
  expect_refused(linear_regressor("x"), "`feature_columns`")
  expect_refused(linear_regressor(x, optimizer = "adam"), '"Adam"')
  expect_refused(linear_regressor(x, loss_reduction = "mean"), "`loss_reduction`")
  expect_refused(linear_regressor(x, config = list()), "`config`")
  expect_refused(linear_classifier(x, n_classes = 1), "`n_classes`")
  expect_refused(linear_classifier(x, label_vocabulary = c("a", "a")), "`label_vocabulary`")
  expect_refused(linear_classifier(x, label_vocabulary = letters), "26 labels")
})

test_that("a regularizer shrinks every weight but the biases, and is in no reported loss", {
  step <- function(...) {
    am <- column_categorical_with_identity("am", num_buckets = 3)
    columns <- feature_columns(column_numeric("wt"), column_embedding(am, dimension = 2))
    model <- dnn_regressor(
      2, columns, optimizer = optimizer_sgd(0.1), config = run_config(tf_random_seed = 1), ...
    )
    input <- input_fn(mpg ~ wt + am, scaled_cars, batch_size = 32)
    seen <- list()
    look <- function(session, ...) {
      variables <- session$graph$get_collection("trainable_variables")
      values <- stats::setNames(session$run(variables), vapply(variables, format, ""))
      seen <<- c(seen, list(values))
    }
    hook <- session_run_hook(after_create_session = look, end = look)
    history <- train(model, input, hooks = hook)
    list(before = seen[[1]], after = seen[[2]], losses = history$losses)
  }
  plain <- step()
  shrunk <- step(regularizer = regularizer_l1_l2(0.2, 0.3))
  expect_identical(shrunk$losses, plain$losses)
  expect_length(plain$before, 5)
  for (name in names(plain$before)) {
    weight <- plain$before[[name]]
    change <- if (grepl("bias", name)) 0 else -0.1 * (0.2 * sign(weight) + 0.6 * weight)
    expect_close(shrunk$after[[name]], plain$after[[name]] + change, 1e-5, info = name)
  }
  expect_refused(cars_model(regularizer = 0.1), "`regularizer` must be a regularizer")
})
