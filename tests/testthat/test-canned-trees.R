stump <- function(columns, ..., max_depth = 1) {
  boosted_trees_regressor(columns, n_trees = 1, max_depth = max_depth, learning_rate = 1, ...)
}

stump_predictions <- function(columns, data, ..., new_data = data) {
  predict(trained(stump(columns, ...), whole(y ~ ., data)), new_data)$.pred
}

iris_trees <- function(n_trees = 6, max_depth = 3, ...) {
  boosted_trees_classifier(
    column_numeric(names(iris)[1:4]), n_classes = 3, n_trees = n_trees, max_depth = max_depth, ...
  )
}

# A stream can't be held, so its layers are grown batch by batch.
as_stream <- function(data) generator_of(list(data))

test_that("a stump's leaves are the regularized means of its two sides", {
  data <- data.frame(x = 1:4, y = c(0, 2, 10, 12), w = c(3, 1, 1, 1))
  x <- column_numeric("x")
  expect_close(stump_predictions(x, data), c(1, 1, 11, 11))
  expect_close(stump_predictions(x, data, weight_column = "w"), c(0.5, 0.5, 11, 11))
  # On each side, G is 5 and H is 1.
  expect_close(stump_predictions(x, data, l2_regularization = 1), 6 + c(-1, -1, 1, 1) * 2.5)
  expect_close(stump_predictions(x, data, l1_regularization = 2), 6 + c(-1, -1, 1, 1) * 3)
  expect_close(stump_predictions(x, data, tree_complexity = 49), c(1, 1, 11, 11))
  expect_close(stump_predictions(x, data, tree_complexity = 51), rep(6, 4))
  expect_close(stump_predictions(x, data, max_depth = 2), data$y)
  expect_close(stump_predictions(x, data, max_depth = 2, min_node_weight = 0.6), c(1, 1, 11, 11))
})

test_that("each kind of column is split in its own way", {
  data <- data.frame(x = 1:6, word = letters[1:6], y = c(9, 0, 10, 0, 11, 0))
  word <- column_categorical_with_vocabulary_list("word")
  expect_close(stump_predictions(word, data), c(10, 0, 10, 0, 10, 0))
  expect_close(stump_predictions(column_indicator(word), data), c(3.8, 3.8, 3.8, 3.8, 11, 3.8))
  buckets <- column_bucketized(column_numeric("x"), 3)
  expect_close(stump_predictions(buckets, data, max_depth = 3), rep(c(4.5, 5.25), c(2, 4)))

  sets <- list(word = list(c("a", "b"), "b", "a", character()), y = c(4, 0, 4, 0))
  expect_close(stump_predictions(column_indicator(word), sets), sets$y)
  expect_refused(stump_predictions(word, sets), "column_indicator", "bad_data")
  expect_refused(stump(column_embedding(word, 2)), "has weights")
  hashed <- column_categorical_with_hash_bucket("word", hash_bucket_size = 1e5)
  expect_refused(stump_predictions(hashed, data), "65535 buckets")
})

test_that("missing values go the way that was learned, or else with most examples", {
  x <- column_numeric("x")
  for (y in list(c(0, 0, 8, 8, 0), c(0, 0, 8, 8, 8), c(0, 0, 0, 0, 8))) {
    expect_close(stump_predictions(x, data.frame(x = c(1:4, NA), y = y)), y)
  }
  new_data <- data.frame(x = c(NA, Inf), word = c(NA, "new"))
  data <- data.frame(x = 1:3, word = c("a", "b", "c"), y = c(0, 6, 6))
  for (column in list(x, column_categorical_with_vocabulary_list("word"))) {
    predicted <- without_surprises(stump_predictions(column, data, new_data = new_data))
    expect_close(predicted, c(6, 6))
  }
})

test_that("a layer takes its batches, and training stops at the last tree", {
  data <- withr::with_seed(1, data.frame(x = runif(40), y = rnorm(40)))
  new_model <- function(...) boosted_trees_regressor(column_numeric("x"), max_depth = 2, ...)
  expected <- predict(trained(new_model(n_trees = 3), whole(y ~ x, data)), data)
  for (source in list(data, as_stream(data))) {
    model <- new_model(n_trees = 3, n_batches_per_layer = 4)
    history <- train(model, input_fn(y ~ x, data = source, batch_size = 10, num_epochs = NULL))
    expect_identical(
      history[c("steps_run", "stop_reason")], list(steps_run = 24, stop_reason = "tree limit")
    )
    expect_close(predict(model, data), expected)
    expect_message(train(model, whole(y ~ x, data)), "tree limit")

    model <- new_model(n_trees = 3, n_batches_per_layer = 4)
    input <- input_fn(y ~ x, data = source, batch_size = 40, num_epochs = NULL)
    for (i in 1:8) train(model, input, steps = 3)
    expect_close(predict(model, data), expected)
  }
  expect_message(train(new_model(), input_fn(y ~ x, data = data)), "0 of the 100 trees")
})

test_that("a run resumes exactly at any step, and can go on to more trees", {
  for (batches in c(2, 5)) {
    input <- iris_input(batch_size = 32, num_epochs = NULL)
    new_model <- function(...) {
      iris_trees(
        n_batches_per_layer = batches, row_sample = 0.8, column_sample = 0.5, ...,
        config = seeded(save_checkpoints_steps = 1, keep_checkpoint_max = 1)
      )
    }
    expected <- variable_value(trained(new_model(n_trees = 3), input))
    directory <- withr::local_tempdir()
    for (step in c(2, 7, 12)) {
      model <- new_model(n_trees = 3, model_dir = directory)
      expect_error(quietly(train(model, input, hooks = fail_at(step))), "planned")
    }
    resumed <- quietly(trained(new_model(n_trees = 3, model_dir = directory), input))
    expect_identical(variable_value(resumed), expected)
    larger <- quietly(trained(load_estimator(directory, n_trees = 5), input))
    expect_output(print(summary(larger)), "Trees: 5")
  }
})

test_that("the seed decides the samples, and the threads nothing", {
  run <- function(seed, threads, ...) {
    config <- run_config(tf_random_seed = seed, session_config = session_config(threads = threads))
    columns <- list(column_numeric("age"), column_categorical_with_vocabulary_list("town"))
    model <- boosted_trees_regressor(columns, n_trees = 4, config = config, ...)
    predict(trained(model, whole(spend ~ ., rbind(shoppers, shoppers))), shoppers)
  }
  expect_identical(run(1, 1), run(2, 2))
  expect_identical(run(1, 1, row_sample = 0.5), run(1, 2, row_sample = 0.5))
  expect_false(identical(run(1, 1, row_sample = 0.5), run(2, 1, row_sample = 0.5)))
  expect_false(identical(run(1, 1), run(1, 1, column_sample = 0.5)))
})

test_that("hooks see the trees' logits and loss, steer the rate, and bring back the best", {
  model <- iris_trees()
  seen <- recorder(list(loss = "loss", logits = "logits", labels = "labels"))
  input <- iris_input(batch_size = 100, num_epochs = NULL)
  train(iris_trees(n_trees = 2, n_batches_per_layer = 2, max_depth = 1), input, hooks = seen$hook)
  first <- trained(iris_trees(n_trees = 1, max_depth = 1), whole(Species ~ ., iris))
  logits <- as_rows(predict(first, iris_input())$logits)
  expect_close(seen$results()[[1]]$loss, log(3))
  expect_close(seen$results()[[4]]$logits, logits[1:100, ])
  expect_close(seen$results()[[3]]$logits, logits[51:150, ])

  halt <- at_step(3, function(context) context$session$assign("learning_rate", 0))
  train(model, whole(Species ~ ., iris), hooks = halt)
  one_tree <- trained(iris_trees(n_trees = 1), whole(Species ~ ., iris))
  expect_identical(predict(model, iris, type = "prob"), predict(one_tree, iris, type = "prob"))

  noise <- withr::with_seed(1, data.frame(x = runif(200), y = rnorm(200)))
  model <- boosted_trees_regressor(column_numeric("x"), learning_rate = 0.5)
  held_out <- input_fn(y ~ x, data = noise[101:200, ])
  hooks <- list(
    hook_early_stopping("average_loss", patience = 3), hook_best_checkpoint("average_loss")
  )
  history <- train_and_evaluate(
    model, train_spec(whole(y ~ x, noise[1:100, ]), hooks = hooks),
    eval_spec(held_out, every_n_steps = 4)
  )
  expect_identical(history$stop_reason, "early stopping")
  best <- min(history$evaluations$average_loss)
  expect_close(evaluate(model, held_out)$average_loss, best)
  expect_close(
    evaluate(model, held_out, checkpoint_path = file.path(model_dir(model), "best"))$average_loss,
    best
  )
})

test_that("fit() chooses columns, and its model survives saving", {
  withr::local_seed(1)
  data <- transform(shoppers[1:3000, ], time = as.POSIXct("2024-01-01", "UTC") + 1:3000 %% 50)
  data$spend <- 1e6 + 5 * (data$kind == "a") * (data$age > 0) + 3 * (1:3000 %% 50 > 20)
  data$age[data$age < -1] <- NA
  directory <- withr::local_tempdir()
  fitted <- fit(boosted_trees_regressor(model_dir = directory, n_trees = 80), spend ~ ., data)
  predictions <- predict(fitted, data)
  expect_lt(mean(abs(predictions$.pred - data$spend)), 0.05)
  expect_identical(predict(load_estimator(directory), data), predictions)
  expect_identical(predict(unserialize(serialize(fitted, NULL)), data), predictions)
  expect_identical(c(predictor(fitted)(data[1:9, ])), predictions$.pred[1:9])
  parts <- feature_contributions(fitted, data)
  expect_lt(max(abs(rowSums(parts[-1]) - predictions$.pred)), 1e-4)

  streamed <- fit(boosted_trees_classifier(n_trees = 20), Species ~ ., csv_of(iris))
  expect_gt(mean(predict(streamed, iris)$.pred_class == iris$Species), 0.95)
})

test_that("importances and contributions tell which columns matter", {
  data <- expand.grid(a = 0:1, b = 0:1, idle = 0:1)
  data$y <- 10 + 4 * data$a + 2 * data$b
  model <- trained(stump(column_numeric("idle", "b", "a"), max_depth = 2), whole(y ~ ., data))
  importances <- feature_importances(model)
  expect_equal(
    as.list(importances),
    list(feature = c("a", "b", "idle"), importance = c(0.8, 0.2, 0), splits = c(1L, 2L, 0L))
  )
  withr::local_pdf(NULL)
  expect_identical(plot(importances, n = 2), importances)
  expect_close(
    as.list(feature_contributions(model, data[2:3, ])),
    list(.row = 1:2, .baseline = c(13, 13), a = c(2, -2), b = c(-1, 1), idle = c(0, 0))
  )
  expect_identical(nrow(feature_contributions(model, data[0, ])), 0L)

  model <- trained(iris_trees(), whole(Species ~ ., iris))
  parts <- feature_contributions(model, iris)
  expect_identical(parts$.output[1:4], levels(iris$Species)[c(1:3, 1)])
  expect_close(rowSums(parts[-(1:2)]), c(t(as_rows(predict(model, iris_input())$logits))))
  expect_refused(feature_importances(trained_cars_model()), "boosted trees")
  expect_refused(feature_importances(iris_trees()), "no trained weights", "not_found")
})

test_that("data with nothing to split on gives a constant, or says why not", {
  x <- column_numeric("x")
  expect_close(stump_predictions(x, data.frame(x = 1, y = 1:3)), c(2, 2, 2))
  expect_close(stump_predictions(x, data.frame(x = NA, y = 1:3)), c(2, 2, 2))
  expect_close(stump_predictions(x, data.frame(x = 5, y = 7)), 7)
  one_class <- trained(boosted_trees_classifier(x), whole(y ~ x, data.frame(x = 1:9, y = 1)))
  expect_close(predict(one_class, data.frame(x = 3), type = "prob")$.pred_1, 1)
  data <- data.frame(x = 1:3, y = 1:3, w = 0)
  expect_refused(stump_predictions(x, data, weight_column = "w"), "weight of 0", "bad_data")
  expect_refused(stump(x, max_depth = 21), "at most 20")
  expect_refused(stump(x, row_sample = 0), "row_sample")
  expect_refused(stump(x, config = run_config(train_distribute = mirrored_strategy())), "the CPU")
})

test_that("trees that are damaged, or another model's, are refused", {
  directory <- withr::local_tempdir()
  model <- trained(iris_trees(model_dir = directory), whole(Species ~ ., iris))
  other <- boosted_trees_classifier(
    column_numeric("Petal.Width"), model_dir = directory, n_classes = 3
  )
  expect_refused(quietly(predict(other, iris)), "other feature columns", "checkpoint_mismatch")
  expect_refused(
    quietly(predict(iris_model(model_dir = directory), iris)), "another model",
    "checkpoint_mismatch"
  )
  network <- trained(iris_model(), iris_input())
  expect_refused(
    quietly(train(iris_trees(model_dir = model_dir(network)), iris_input())), "another model",
    "checkpoint_mismatch"
  )
  theirs <- iris_trees(model_dir = test_path("fixtures", "tf-trees"))
  expect_refused(predict(theirs, iris), "TensorFlow's boosted trees", "checkpoint_mismatch")
})

test_that("trees of format version 1 still predict the same", {
  directory <- test_path("fixtures", "trees-v1")
  expected <- as.double(readLines(file.path(directory, "predictions.txt")))
  new_data <- data.frame(Sepal.Length = c(5, NA), Species = c("setosa", "virginica"))
  expect_close(predict(load_estimator(directory), new_data)$.pred, expected)
  expect_refused(feature_contributions(load_estimator(directory), new_data, "shap"), "without the")

  copy <- withr::local_tempdir()
  file.copy(list.files(directory, full.names = TRUE), copy)
  model <- quietly(trained(load_estimator(copy, n_trees = 7), whole(Petal.Length ~ ., iris)))
  expect_close(predict(with_first_trees(model, 5), new_data)$.pred, expected)
  expect_output(print(model), "Model has 7 trees")
})

test_that("trees of format version 2 still explain the same", {
  directory <- test_path("fixtures", "trees-v2")
  new_data <- data.frame(Sepal.Length = c(5, NA), Species = c("setosa", "virginica"))
  parts <- feature_contributions(load_estimator(directory), new_data, "shap")
  expected <- as.double(readLines(file.path(directory, "contributions.txt")))
  expect_close(unlist(parts, use.names = FALSE), expected)
})

test_that("a warm start takes all the trees, and grows on as one run would", {
  input <- whole(Species ~ ., iris)
  source <- model_dir(trained(iris_trees(2), input))
  model <- iris_trees(5, warm_start_from = source)
  expect_identical(quietly(train(model, input))$steps_run, 9)
  expect_identical(
    predict(model, iris, type = "prob"), predict(trained(iris_trees(5), input), iris, type = "prob")
  )

  start <- function(model, formula) quietly(train(model, whole(formula, iris)))
  other_columns <- boosted_trees_classifier(
    column_numeric("Petal.Width"), n_classes = 3, warm_start_from = source
  )
  expect_refused(start(other_columns, Species ~ .), "another model", "checkpoint_mismatch")
  one_output <- boosted_trees_regressor(column_numeric(names(iris)[1:4]), warm_start_from = source)
  expect_refused(
    quietly(train(one_output, input_fn(iris, 1:4, Petal.Width))), "bias", "checkpoint_mismatch"
  )
  not_trees <- iris_trees(warm_start_from = model_dir(trained_cars_model()))
  expect_refused(start(not_trees, Species ~ .), "lacks", "checkpoint_mismatch")
  expect_refused(iris_trees(warm_start_from = warm_start_settings(source, "bias")), "`vars`")
})

test_that("the loss reduction changes the loss that trees report, and not the trees", {
  scores <- lapply(c("sum", "sum_over_batch_size"), function(reduction) {
    model <- trained(iris_trees(loss_reduction = reduction), whole(Species ~ ., iris))
    evaluate(model, input_fn(Species ~ ., iris, batch_size = 150, shuffle = FALSE))
  })
  expect_identical(scores[[1]]$average_loss, scores[[2]]$average_loss)
  expect_close(c(scores[[1]]$loss / 150, scores[[2]]$loss), rep(scores[[1]]$average_loss, 2))
})
