grown <- function(data, ..., n_trees = 12, input = whole(y ~ ., data)) {
  trained(boosted_trees_regressor(tree_columns(), n_trees = n_trees, config = seeded(), ...), input)
}

# Returns the linear predictor of some rows, in columns, as `name` rises through its range.
sweep_of <- function(model, data, name, rows = 15) {
  grid <- seq(min(data[[name]], na.rm = TRUE), max(data[[name]], na.rm = TRUE), length.out = 80)
  swept <- data[rep(seq_len(rows), each = 80), ]
  swept[[name]] <- grid
  matrix(predict(model, swept, type = "link")[[1]], 80)
}

test_that("a monotone feature never moves a prediction the wrong way, however trees are grown", {
  ways <- list(
    list(), list(symmetric = TRUE, max_bins = 8, split_noise = 2, row_sample = 0.7),
    list(max_leaves = 5, l1_regularization = 0.01, category_smoothing = 3), list(learning_rate = 1)
  )
  for (seed in 1:8) {
    data <- tree_data(300, seed)
    data$a[sample(300, 30)] <- NA
    input <- input_fn(y ~ ., data = data, batch_size = if (seed > 4) 70 else 300, num_epochs = NULL)
    settings <- c(ways[[seed %% 4 + 1]], list(monotone = c(a = 1, c = -1, b = 0), input = input))
    model <- do.call(grown, c(list(data), settings))
    expect_true(all(diff(sweep_of(model, data, "a")) >= 0))
    expect_true(all(diff(sweep_of(model, data, "c")) <= 0))
    expect_true(any(diff(sweep_of(model, data, "a")) > 0))
  }
  expect_true(any(diff(sweep_of(grown(data), data, "a")) < 0))
})

test_that("every family with one output can be monotone, and any other is refused", {
  skip_if_not_installed("survival")
  data <- family_data(200)
  for (name in names(family_cases())) {
    case <- family_cases()[[name]]
    direction <- if (name %in% c("weibull", "lognormal")) -1 else 1
    grow <- function() {
      model <- case_model(case, "boosted_trees", n_trees = 15, monotone = c(a = direction))
      quietly(fit(model, case_formula(case), data, validation = 0))
    }
    if (name %in% c("quantile", "multi_label")) {
      expect_refused(grow(), "one output")
      next
    }
    steps <- direction * diff(sweep_of(grow(), data, "a"))
    expect_true(all(steps >= 0) && any(steps > 0), label = name)
  }
})

test_that("missing values are free of a feature's direction", {
  data <- data.frame(x = c(1:4, NA, NA), y = c(0, 0, 1, 1, -9, -9))
  for (direction in c(1, -1)) {
    model <- boosted_trees_regressor(
      column_numeric("x"), n_trees = 1, learning_rate = 1, monotone = c(x = direction)
    )
    expected <- if (direction > 0) data$y else c(0.5, 0.5, 0.5, 0.5, -9, -9)
    expect_close(predict(trained(model, whole(y ~ x, data)), data)$.pred, expected)
  }
})

test_that("a constraint that could not hold is refused", {
  data <- tree_data(120)
  attempt <- function(..., formula = y ~ .) {
    fit(boosted_trees_regressor(n_trees = 2, ...), formula, data)
  }
  expect_refused(attempt(monotone = 1), "by name")
  expect_refused(attempt(monotone = c(a = 2)), "1, -1 or 0")
  expect_refused(attempt(monotone = c(z = 1)), "`z`, which is not among")
  expect_refused(attempt(monotone = c(g = 1)), "as categories")
  expect_refused(attempt(monotone = c(a = 1), formula = y ~ a + I(a^2)), "reads too")
  folded <- column_numeric("a", normalizer_fn = abs)
  expect_refused(attempt(folded, monotone = c(a = 1)), "normalizer")
  expect_refused(attempt(interactions = "a"), "a list of character vectors")
  expect_refused(attempt(interactions = list(c("a", "z"))), "`z`, which is not among")
  source <- model_dir(grown(data, n_trees = 2))
  for (limit in list(list(monotone = c(a = 1)), list(interactions = list()))) {
    warm <- c(list(data, warm_start_from = source), limit)
    expect_refused(quietly(do.call(grown, warm)), "other constraints", "checkpoint_mismatch")
  }
})

test_that("a tree splits only on the features of one group, also when it is opened again", {
  data <- tree_data()
  groups <- list(c("a", "c"), c("b", "g"), c("a", "b"))
  for (symmetric in c(FALSE, TRUE)) {
    model <- grown(data, n_trees = 40, interactions = groups, symmetric = symmetric)
    model <- quietly(trained(load_estimator(model_dir(model), n_trees = 60), whole(y ~ ., data)))
    splits <- subset(nodes_of(model), feature > 0)
    used <- lapply(split(c("a", "b", "c", "g", "id")[splits$feature], splits$tree), unique)
    fits <- function(own) any(vapply(c(groups, "id"), function(group) all(own %in% group), NA))
    expect_true(all(vapply(used, fits, NA)))
    expect_true(all(c("a, c", "b, g", "id") %in% vapply(used, function(x) toString(sort(x)), "")))
  }
  additive <- sweep_of(grown(data, interactions = list()), data, "a")
  expect_lt(max(abs(diff(t(diff(additive))))), 1e-5)
})

test_that("max_leaves keeps the splits that taking the best leaf first would make", {
  for (seed in 1:6) {
    data <- tree_data(200, seed)
    full <- nodes_of(grown(data, n_trees = 1, max_depth = 7))
    open <- 1
    gains <- NULL
    for (i in seq_len(2 * seed)) {
      best <- open[[which.max(full$gain[open])]]
      gains <- c(gains, full$gain[[best]])
      open <- c(setdiff(open, best), full$left[[best]] + 0:1)
    }
    limited <- nodes_of(grown(data, n_trees = 1, max_depth = 7, max_leaves = 2 * seed + 1))
    expect_identical(sort(limited$gain[limited$feature > 0]), sort(gains))
    expect_identical(sort(limited$value[limited$feature == 0]), sort(full$value[open]))
  }
  fitted <- fit(boosted_trees_regressor(max_leaves = 70, n_trees = 3), y ~ ., data)
  expect_true(all(count_leaves(fitted) == 70))
})

test_that("early stopping can go back into the middle of a tree that was later pruned", {
  data <- tree_data()
  held_out <- input_fn(y ~ ., data = data[1:300, ])
  model <- boosted_trees_regressor(tree_columns(), learning_rate = 0.9, max_leaves = 6)
  hooks <- hook_early_stopping("average_loss", patience = 6)
  history <- quietly(train_and_evaluate(
    model, train_spec(whole(y ~ ., data[-(1:300), ]), hooks = hooks),
    eval_spec(held_out, every_n_steps = 7)
  ))
  expect_lt(history$trees$kept, history$trees$grown)
  expect_close(evaluate(model, held_out)$average_loss, min(history$evaluations$average_loss))
})

test_that("the nodes of a symmetric layer share the split that is best for all", {
  data <- expand.grid(a = 0:1, b = 0:1, c = 0:1, g = "p", id = "k", stringsAsFactors = FALSE)
  data$y <- with(data, 10 * a + ifelse(a == 0, 3 * b + 2.5 * c, b + 2.5 * c))
  features <- function(...) nodes_of(grown(data, n_trees = 1, max_depth = 2, ...))$feature[1:3]
  expect_identical(features(), c(1, 2, 3))
  expect_identical(features(symmetric = TRUE), c(1, 3, 3))
})

test_that("each tree has few bins with max_bins, and the forest has many", {
  data <- tree_data()
  splits <- subset(nodes_of(grown(data, n_trees = 30, max_bins = 4)), feature == 1)
  expect_lte(max(tapply(splits$threshold, splits$tree, function(x) length(unique(x)))), 6)
  expect_gt(length(unique(splits$threshold)), 30)
  roots <- function(...) {
    with(nodes_of(grown(data, learning_rate = 1e-6, ...)), feature[!duplicated(tree)])
  }
  expect_length(unique(roots()), 1)
  expect_gt(length(unique(roots(split_noise = 10))), 1)
})

test_that("every way of growing resumes exactly, and on any threads", {
  data <- tree_data(20000)
  ways <- list(
    list(symmetric = TRUE, max_bins = 16, split_noise = 3, row_sample = 0.8),
    list(max_leaves = 5, monotone = c(a = 1), interactions = list(c("a", "id"), c("a", "b")))
  )
  data$id <- paste(data$id, data$c)
  for (way in ways) {
    new_model <- function(threads) {
      config <- seeded(session_config = session_config(threads = threads))
      settings <- list(n_trees = 6, max_depth = 4, category_smoothing = 5, config = config)
      do.call(boosted_trees_regressor, c(list(tree_columns()), settings, way))
    }
    model <- new_model(2)
    for (steps in c(6, 4, 3)) train(model, whole(y ~ ., data), steps = steps)
    model <- trained(unserialize(serialize(model, NULL)), whole(y ~ ., data))
    at_once <- trained(new_model(1), whole(y ~ ., data))
    expect_identical(variable_value(model), variable_value(at_once))
  }
})

test_that("ranks grow the trees of one process", {
  grow <- function(folder, rank) {
    set.seed(1)
    data <- data.frame(a = rnorm(500), id = sample(letters, 500, TRUE))
    data$y <- rpois(500, exp(sin(data$a) + (data$id < "h")))
    data$words <- replicate(500, paste0("w", sample(100, sample(4, 1))), simplify = FALSE)
    ranks <- if (is.null(rank)) 1 else 3
    config <- run_config(tf_random_seed = 1, train_distribute = if (ranks > 1) mpi_strategy())
    columns <- list(column_numeric("a"), column_categorical_with_vocabulary_list("id"))
    words <- column_indicator(column_categorical_with_vocabulary_list("words"))
    run <- function(columns, batch_size, ...) {
      model <- boosted_trees_regressor(
        columns, n_trees = 4, max_depth = 3, row_sample = 0.8, category_smoothing = 5,
        config = config, family = family_negative_binomial(), ...
      )
      input <- input_fn(y ~ ., data = data, batch_size = batch_size / ranks, num_epochs = NULL)
      history <- train(model, input, hooks = hook_history_saver(1))
      list(weights = variable_value(model), losses = history$losses$total_losses)
    }
    fitted <- fit(boosted_trees_regressor(n_trees = 10, config = config), y ~ a + id, data)
    list(
      run(columns, 501), run(columns, 90, n_batches_per_layer = 2),
      run(c(columns, list(words)), 501), run(c(columns, list(words)), 90),
      list(weights = variable_value(fitted))
    )
  }
  on_each <- values_on_ranks(3, grow)
  expected <- withr::with_preserve_seed(grow(NULL, NULL))
  for (values in on_each) {
    expect_identical(lapply(values, `[[`, "weights"), lapply(expected, `[[`, "weights"))
    expect_close(lapply(values, `[[`, "losses"), lapply(expected, `[[`, "losses"))
  }
})
