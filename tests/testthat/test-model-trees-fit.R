error_on <- function(model, data) sqrt(mean((predict(model, data)$.pred - data$y)^2))

test_that("a factor of many levels is used if it matters, and does no harm if it is noise", {
  withr::local_seed(1)
  data <- data.frame(x = rnorm(6000), id = sample(300, 6000, TRUE))
  data$y <- data$x + rnorm(6000)
  effects <- rnorm(300)[data$id]
  data$id <- paste0("k", data$id)
  test_error <- function(formula, data, ...) {
    model <- fit(boosted_trees_regressor(config = seeded(), ...), formula, data[1:3000, ])
    suppressWarnings(error_on(model, data[-(1:3000), ]))
  }
  baseline <- test_error(y ~ x, data)
  expect_lt(test_error(y ~ ., data), 1.02 * baseline)
  expect_gt(test_error(y ~ ., data, category_smoothing = 0), 1.03 * baseline)
  # The mean of a level's ten rows would give 1.08, and ignoring the levels 1.41.
  expect_lt(test_error(y ~ ., transform(data, y = y + effects)), 1.12)
})

test_that("batches keep rare categories together", {
  data <- data.frame(g = rep(c("a", "b", "c", "d"), c(10, 10, 1, 1)))
  data$y <- c(a = 0, b = 4, c = -20, d = 30)[data$g]
  model <- boosted_trees_regressor(
    column_categorical_with_vocabulary_list("g"), n_trees = 1, learning_rate = 1,
    category_smoothing = 2
  )
  train(model, input_fn(y ~ g, data = generator_of(list(data)), batch_size = 22, num_epochs = NULL))
  expect_close(predict(model, list(g = c("a", "b", "c", "d")))$.pred, c(0, 4, 5, 5))
})

test_that("fit() learns from every row, unless it is told to hold some out", {
  data <- tree_data(200)
  rows_seen <- function(...) {
    seen <- recorder("features/a")
    model <- quietly(fit(boosted_trees_regressor(n_trees = 8), y ~ ., data, hooks = seen$hook, ...))
    expect_length(seen$results(), training_history(model)$steps_run)
    sort(unlist(unique(seen$results())))
  }
  expect_close(rows_seen(), sort(data$a))
  expect_length(rows_seen(validation = 0.25), 150)
  expect_length(rows_seen(patience = 2), 170)
})

test_that("fit() keeps what the user states, and a second fit chooses afresh", {
  data <- tree_data(300)
  stated <- list(
    learning_rate = 0.2, max_depth = 2, symmetric = FALSE, row_sample = 1, max_bins = NULL,
    split_noise = 0, l2_regularization = 0
  )
  directory <- withr::local_tempdir()
  model <- fit(do.call(boosted_trees_regressor, c(stated, model_dir = directory)), y ~ ., data)
  expect_identical(state_of(model)$model$settings[names(stated)], stated)
  expect_false(any(startsWith(list.files(directory), "earlier")))
  expect_identical(predict(load_estimator(directory), data), predict(model, data))
  expect_length(count_leaves(fit(boosted_trees_regressor(n_trees = 7), y ~ ., data)), 7)

  fresh <- boosted_trees_regressor(config = seeded())
  first <- fit(fresh, y ~ a, data)
  expect_identical(predict(fit(first, y ~ ., data), data), predict(fit(fresh, y ~ ., data), data))
})

test_that("printing and plots count trees, and mark the kept model", {
  data <- tree_data(300)
  model <- boosted_trees_regressor(learning_rate = 0.8, n_trees = 90, config = seeded())
  model <- quietly(fit(model, y ~ ., data, patience = 2))
  history <- training_history(model)
  kept <- length(count_leaves(model))
  expect_equal(history$trees$kept, kept)
  expect_equal(history$trees$evaluated[[which.min(history$evaluations$average_loss)]], kept)
  expect_output(print(model), paste("Model has", kept, "trees"))
  expect_output(print(history), paste("Grew", history$trees$grown, "trees.*keeps", kept, "trees"))
  tried <- fit(boosted_trees_regressor(n_trees = 30), y ~ ., data)
  expect_output(print(training_history(tried)), "of the trials")
  expect_gt(glance(tried)$validation_loss, evaluate(tried, data)$average_loss)
  withr::local_pdf(NULL)
  expect_null(plot(history, method = "base"))
  skip_if_not_installed("ggplot2")
  drawn <- ggplot2::autoplot(model)
  expect_identical(drawn$labels$x, "trees")
  expect_equal(unique(unlist(lapply(ggplot2::ggplot_build(drawn)$data, `[[`, "xintercept"))), kept)
})

test_that("sparse features give the trees that dense ones would", {
  for (seed in 1:4) {
    withr::local_seed(seed)
    words <- replicate(200, sample(c(0:4, 0:79), sample(0:6, 1), TRUE), simplify = FALSE)
    counts <- t(vapply(words, function(ids) tabulate(ids + 1, 80), numeric(80)))
    y <- cbind(pmin(counts[, 1:5], 1) %*% (1:5) + rnorm(200), rnorm(200))[, seq_len(1 + seed %% 2)]
    grow <- function(column, x) {
      data <- list(x = x, y = y)
      model <- boosted_trees_regressor(
        column, n_trees = 5, max_depth = 4, label_dimension = NCOL(y), row_sample = 0.9,
        column_sample = 0.8, config = seeded()
      )
      predict(trained(model, whole(y ~ x, data)), data)
    }
    ids <- column_indicator(column_categorical_with_identity("x", num_buckets = 80))
    expect_identical(grow(ids, words), grow(column_numeric("x", shape = 80), pmin(counts, 1)))
  }
  model <- boosted_trees_regressor(ids, symmetric = TRUE)
  expect_refused(train(model, whole(y ~ x, list(x = words, y = 1:200))), "`symmetric`")
})

test_that("a sparse matrix's values count, with their signs", {
  skip_if_not_installed("Matrix")
  withr::local_seed(1)
  dense <- matrix(sample(-2:2, 3000, TRUE, c(1, 1, 6, 1, 1)), 300)
  colnames(dense) <- letters[1:10]
  y <- dense[, 1] * 2 + (dense[, 2] < 0) + rnorm(300, sd = 0.1)
  model <- boosted_trees_regressor(n_trees = 20, max_depth = 3, learning_rate = 0.5)
  sparse <- Matrix::Matrix(dense, sparse = TRUE)
  expected <- predict(fit(model, x = dense, y = y, validation = 0), dense)
  expect_close(predict(fit(model, x = sparse, y = y, validation = 0), sparse), expected)
})

test_that("a hook changes neither the losses nor the trees, though it makes steps read features", {
  data <- transform(tree_data(100), shift = b * 3)
  run <- function(hooks) {
    model <- boosted_trees_regressor(
      column_numeric("a"), n_trees = 6, max_depth = 2, n_batches_per_layer = 2, config = seeded()
    )
    input <- input_fn(y ~ a + offset(shift), data = data, batch_size = 67, num_epochs = NULL)
    list(train(model, input, hooks = hooks)$losses, variable_value(model))
  }
  expect_identical(run(NULL), run(recorder("features/a")$hook))
})
