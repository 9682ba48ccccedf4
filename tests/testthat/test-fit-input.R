noisy_table <- function(rows = 300) {
  data <- data.frame(x = stats::rnorm(rows), g = sample(letters[1:4], rows, TRUE))
  data$y <- 2 * data$x + (data$g == "a") + stats::rnorm(rows, sd = 0.1)
  data$w <- stats::runif(rows, 0.5, 2)
  data
}

each_family <- function(...) {
  config <- run_config(tf_random_seed = 1)
  list(
    linear_regressor(config = config, ...), dnn_regressor(8, config = config, ...),
    boosted_trees_regressor(n_trees = 40, max_depth = 3, learning_rate = 0.1, config = config, ...)
  )
}

fitted_values <- function(model, data, new_data = data, ...) {
  predict(quietly(fit(model, y ~ x + g, data, ...)), new_data)$.pred
}

test_that("neither the scale of the weights nor rows of weight 0 change a prediction", {
  data <- noisy_table()
  junk <- data.frame(x = c(1e9, NA), g = "junk", y = c(NA, 999999), w = 0)
  padded <- rbind(junk, data[1:100, ], junk, data[-(1:100), ])
  for (model in each_family(weight_column = "w")) {
    expected <- fitted_values(model, data)
    for (factor in c(1 / 300, 1e60)) {
      expect_close(fitted_values(model, transform(data, w = w * factor)), expected, 1e-4)
    }
    expect_identical(fitted_values(model, padded, data), expected)
    expect_close(fitted_values(model, csv_of(padded), data), expected, 1e-4)
    expect_refused(fit(model, y ~ x, transform(data, w = 0)), "weight of 0", "bad_data")
  }
  padded$y[[5]] <- NA
  expect_refused(fit(model, y ~ x, padded), "first in row 5", "bad_data")
})

test_that("a response or a feature of any size is learned alike", {
  data <- noisy_table()
  for (model in each_family()) {
    expected <- fitted_values(model, data)
    for (factor in c(1e-100, 1e18, 1e100)) {
      scaled <- transform(data, x = x / factor, y = y * factor)
      expect_close(fitted_values(model, scaled) / factor, expected, 0.02)
    }
  }
  huge <- transform(data, y = y * 1e300)
  expect_warning(predicted <- fitted_values(each_family()[[1]], huge), "loss has another scale")
  expect_close(predicted / 1e300, data$y, 0.1)
})

test_that("one wild value does not flatten its column", {
  data <- transform(noisy_table(), x = 1.7e9 + 100 * x)
  wild <- transform(data, x = replace(x, 7, 0))
  for (model in each_family()) {
    predicted <- suppressWarnings(fitted_values(model, wild, data))
    expect_lt(mean((predicted - data$y)^2), 0.2)
  }
  expect_warning(fitted <- fit(model <- linear_regressor(), y ~ x, wild), "`x` has 0, far from")
  expect_warning(predict(fitted, list(x = 5)), "takes as missing, such as 5")
  expect_warning(fit(model, x ~ y, wild, epochs = 1), "response `x` has 0, far from")
  skewed <- data.frame(x = exp(stats::rnorm(2000, sd = 2)), rare = c(1e3, numeric(1999)), y = 1)
  expect_no_warning(fit(model, y ~ ., skewed, epochs = 1))
})

test_that("the moments of pieces add up to those of the whole", {
  for (values in list(stats::rnorm(1000, 1e9), stats::rexp(450) * 1e200, 1:3)) {
    pieces <- split(values, sample(4, length(values), TRUE))
    lane <- Reduce(add_to_lane, pieces, NULL)
    unit <- max(values)
    expected <- list(center = mean(values), scale = stats::sd(values / unit) * unit)
    expect_equal(moments_of(list(lanes = list(lane))), expected, tolerance = 1e-6)
  }
})

test_that("a small dataset is fitted exactly as its table, and its errors name its lines", {
  data <- noisy_table()
  for (model in each_family()) {
    streamed <- fitted_values(model, generator_of(list(data)), data)
    expect_identical(streamed, fitted_values(model, data))
  }
  data$y[[200]] <- NA
  expect_refused(fit(model, y ~ x, csv_of(data)), "line 201 of", "bad_data")
})

test_that("a large dataset in any order gives the scales and the loss of its table", {
  limit <- the$most_values_in_memory
  withr::defer(the$most_values_in_memory <- limit)
  data <- noisy_table(6000)
  loss <- function(fitted) mean((predict(fitted, data)$.pred - data$y)^2)
  for (model in each_family()) {
    the$most_values_in_memory <- limit
    table <- fit(model, y ~ x + g, data)
    the$most_values_in_memory <- 8000
    for (rows in list(order(data$y), order(data$g))) {
      expect_message(streamed <- fit(model, y ~ x + g, csv_of(data[rows, ])), "temporary files")
      parts <- function(fitted) state_of(fitted)$model[c("columns", "response")]
      expect_equal(parts(streamed), parts(table))
      expect_lt(loss(streamed), 1.3 * loss(table))
    }
  }
  expect_length(list.files(tempdir(), "^rows"), 0)
  data$y[[5000]] <- NA
  expect_refused(quietly(fit(model, y ~ x, csv_of(data))), "line 5,001 of", "bad_data")
})

test_that("a large dataset's held-out rows are never trained on", {
  limit <- the$most_values_in_memory
  withr::defer(the$most_values_in_memory <- limit)
  the$most_values_in_memory <- 500
  seen <- list()
  model <- estimator(config = seeded(), function(features, labels, mode) {
    loss <- mean((variable(1, name = "w") - labels)^2)
    note <- session_run_hook(fetches = features$x, after_run = function(context, values) {
      seen[[mode]] <<- c(seen[[mode]], values$results)
    })
    estimator_spec(
      mode, loss = loss, train_op = minimize(optimizer_sgd(), loss), training_hooks = note,
      evaluation_hooks = note
    )
  })
  quietly(fit(model, y ~ x, csv_of(data.frame(x = 1:1000, y = 1)), epochs = 2, validation = 0.2))
  expect_identical(sort(c(unique(seen$train), unique(seen$eval))), as.double(1:1000))
  expect_equal(length(unique(seen$eval)), 200, tolerance = 0.2)
})

test_that("train() warns when a stream's later rows fall outside the trees' bins", {
  frames <- lapply(c(0, 0, 5), function(start) data.frame(x = start + stats::runif(110000), y = 1))
  grow <- function(frames) {
    model <- boosted_trees_regressor(column_numeric("x"), n_trees = 4, max_depth = 1)
    train(model, input_fn(y ~ x, data = generator_of(frames), batch_size = 82500))
  }
  expect_warning(grow(frames), "Later rows of `x` fall outside the bins")
  expect_no_warning(grow(frames[c(1, 2, 1)]))
})
