data <- bent_data(300)
unseen <- bent_data(2000, seed = 2)

test_that("an ensemble beats its members, and is saved, served and explained as one model", {
  directory <- withr::local_tempdir()
  model <- fit(auto_regressor(model_dir = directory, config = seeded()), y ~ ., data)
  members <- tidy(model)
  expect_identical(members$member, c("linear", "trees", "network", "smooth_network"))
  expect_equal(sum(members$weight), 1)
  # The noise alone has a variance of 0.57.
  expect_lt(evaluate(model, unseen)$average_loss, 0.9)
  expect_lte(stored_values(model, "ensemble/loss"), min(members$loss))
  expect_equal(members$loss[[1]], sigma(lm(y ~ ., data))^2, tolerance = 0.05)
  expect_output(print(summary(model)), "Held-out loss  Weight\nlinear")
  expect_identical(training_history(model)$stop_reason, "finished")
  expect_equal(mean(fitted(model)), mean(data$y), tolerance = 1e-5)
  expect_lt(abs(coverage_of(model, unseen, unseen$y) - 0.9), 0.05)

  rows <- unseen[1:20, ]
  for (copy in list(unserialize(serialize(model, NULL)), load_estimator(directory))) {
    expect_identical(predict(copy, rows), predict(model, rows))
    expect_identical(
      predict(copy, rows, type = "pred_int"), predict(model, rows, type = "pred_int")
    )
  }
  expect_equal(c(predictor(model)(rows)), predict(model, rows)$.pred)
  expect_true(file.exists(export_onnx(model, tempfile())))
  expect_identical(feature_importances(model, unseen[1:200, ])$feature[[1]], "a")
  expect_refused(train(model, input_fn(y ~ ., data)), "only by `fit()`")
  expect_refused(
    predict(auto_regressor(model_dir = directory), rows), "load_estimator", "checkpoint_mismatch"
  )
})

test_that("the result is the same on any number of threads, from a dataset, and after a refit", {
  local_brief_members()
  fit_on <- function(threads, rows = data) {
    config <- seeded(session_config = session_config(threads = threads))
    fit(auto_regressor(config = config), y ~ ., rows)
  }
  model <- fit_on(1)
  expect_identical(variable_value(fit_on(3)), variable_value(model))
  expect_identical(predict(fit(model, y ~ ., data), unseen), predict(model, unseen))
  expect_equal(tidy(fit_on(1, csv_of(data))), tidy(model), tolerance = 1e-4)
})

test_that("every family has an ensemble whose held-out losses are its own", {
  skip_if_not_installed("survival")
  local_brief_members(change = function(recipes) recipes[1:3])
  rows <- family_data(300)
  others <- family_data(1000, seed = 2)
  cases <- family_cases()[c("negative_binomial", "quantile", "cox", "weibull", "ordinal", "custom")]
  for (name in names(cases)) {
    case <- cases[[name]]
    formula <- case_formula(case, if (name == "negative_binomial") {
      "a + b + g + offset(log(exposure))"
    } else {
      "a + b + g"
    })
    model <- fit(case_model(case, "auto", config = seeded()), formula, rows, weights = w)
    exact <- quietly(fit(case_model(case, "linear"), formula, rows, weights = w))
    loss_of <- function(model) evaluate(model, others)$average_loss
    expect_equal(loss_of(model), loss_of(exact), tolerance = 0.04, label = name)
    if (name == "cox") {
      expect_gt(
        cor(predict(model, others, type = "time"), predict(exact, others, type = "time")), 0.9
      )
    } else {
      own <- evaluate(exact, rows)$average_loss
      expect_equal(tidy(model)$loss[[1]], own, tolerance = 0.15, label = name)
    }
  }
})

test_that("hooks see the members' steps, and a stop keeps the best so far", {
  losses <- recorder("loss")
  scores <- NULL
  stopper <- session_run_hook(after_evaluate = function(context, metrics) {
    scores <<- c(scores, metrics$average_loss)
    if (context$global_step > 50) context$request_stop("enough")
  })
  model <- fit(auto_regressor(config = seeded()), y ~ ., data, hooks = list(losses$hook, stopper))
  history <- training_history(model)
  expect_identical(history$stop_reason, "enough")
  expect_length(losses$results(), history$steps_run)
  expect_identical(scores, history$evaluations$average_loss)
  expect_identical(is.na(tidy(model)$loss), c(FALSE, FALSE, TRUE, TRUE))
  expect_lte(evaluate(model, unseen)$average_loss, 1.05 * sigma(lm(y ~ ., unseen))^2)

  failing <- at_step(3, function(context) stop("planned"))
  expect_error(fit(auto_regressor(), y ~ ., data, hooks = failing), "of hook 1, at step 3")
  hurried <- fit(auto_regressor(max_seconds = 1e-6), y ~ ., data)
  expect_identical(training_history(hurried)$stop_reason, "time limit")
  expect_identical(tidy(hurried)$weight, c(1, 0, 0, 0))
})

test_that("an interrupt returns the best mix so far", {
  skip_without_interrupts()
  found <- in_new_process(args = list(data), function(data) {
    interrupter <- session_run_hook(after_run = function(context, values) {
      if (context$global_step != 100) return()
      tools::pskill(Sys.getpid(), tools::SIGINT)
      Sys.sleep(5)
    })
    model <- fit(auto_regressor(), y ~ ., data, hooks = interrupter)
    list(training_history(model)$stop_reason, tidy(model)$loss, predict(model, data)$.pred)
  })
  expect_identical(found[[1]], "interrupted")
  expect_identical(is.na(found[[2]]), c(FALSE, FALSE, TRUE, TRUE))
  expect_gt(cor(found[[3]], data$y), 0.8)
})

test_that("folds keep groups together, and validate only on later times", {
  set.seed(1)
  for (trial in 1:10) {
    rows <- sample(30:300, 1)
    columns <- list(id = sample(sample(6:40, 1), rows, TRUE), at = sample(50, rows, TRUE))
    for (keys in list(NULL, c(groups = "id"), c(time = "at"), c(groups = "id", time = "at"))) {
      input <- new_input(list(x = runif(rows)), list(y = runif(rows)))
      input$fold_columns <- columns[keys]
      model <- state_of(do.call(auto_regressor, as.list(keys)))$model
      folds <- make_folds(model, input, trial)
      held_out <- unlist(lapply(folds, `[[`, "held_out"))
      is_sound <- vapply(folds, FUN.VALUE = NA, function(fold) {
        ids <- if ("id" %in% keys) columns$id else seq_len(rows)
        is_later <- min(columns$at[fold$held_out]) > max(columns$at[fold$training])
        !any(ids[fold$held_out] %in% ids[fold$training]) && (is_later || !"at" %in% keys)
      })
      is_whole <- "at" %in% keys || setequal(held_out, seq_len(rows))
      expect_true(all(is_sound, is_whole, !anyDuplicated(held_out)))
    }
  }
})

test_that("with groups, a member can't score by knowing a group", {
  local_brief_members(800, function(recipes) recipes["trees"])
  set.seed(1)
  twins <- data.frame(id = rep(1:40, each = 8), x = rep(runif(40), each = 8))
  twins$y <- rnorm(40)[twins$id]
  loss_with <- function(...) tidy(fit(auto_regressor(...), y ~ x, twins))$loss
  expect_gt(loss_with(groups = "id"), 0.7 * var(twins$y))
  expect_lt(loss_with(), 0.5 * var(twins$y))
})

test_that("what an ensemble can't do is refused by name", {
  refuses <- function(message, model = auto_regressor(), rows = data, ..., kind = "bad_data") {
    expect_refused(fit(model, y ~ a, rows, ...), message, kind)
  }
  refuses("`epochs`", epochs = 3, kind = "invalid_argument")
  refuses("`hook_early_stopping()`", hooks = hook_early_stopping(), kind = "invalid_argument")
  mirrored <- run_config(train_distribute = mirrored_strategy(c("cpu", "cpu")))
  refuses("replicas", auto_regressor(config = mirrored), kind = "invalid_argument")
  refuses("at least 5 rows", rows = data[1:4, ])
  refuses("`time` needs one number", auto_regressor(time = "g"))
  refuses("too few distinct values of `g`", auto_regressor(groups = "g"), transform(data, g = "p"))
  refuses("missing in row 7", auto_regressor(groups = "b"), transform(data, b = replace(b, 7, NA)))
  refuses("`day`", auto_regressor(time = "day"), kind = "not_found")
  expect_refused(auto_classifier(max_seconds = 0), "`max_seconds`")
  expect_refused(train(auto_regressor(), input_fn(y ~ a, data)), "only by `fit()`")
  expect_refused(train(dnn_regressor(NULL, column_numeric("a")), input_fn(y ~ a, data)), "units")
})

test_that("a network with no hidden units is chosen, and keeps what the user states", {
  local_brief_members(200)
  bagged <- fit(dnn_regressor(config = seeded()), y ~ ., data)
  expect_output(print(bagged), "the mean of 5 networks")
  expect_lt(evaluate(bagged, unseen)$average_loss, 0.5 * sigma(lm(y ~ ., unseen))^2)

  frozen <- fit(dnn_regressor(optimizer = optimizer_sgd(0)), y ~ ., data)
  expect_equal(predict(frozen, unseen[1:3, ])$.pred, rep(mean(data$y), 3), tolerance = 1e-5)

  single <- fit(dnn_regressor(config = seeded()), y ~ ., data, epochs = 30, validation = 0)
  expect_lt(evaluate(single, unseen)$average_loss, 0.5 * sigma(lm(y ~ ., unseen))^2)
  expect_identical(train(single, input_fn(y ~ ., data), steps = 2)$steps_run, 2)
})

test_that("messy columns reach every member", {
  local_brief_members()
  set.seed(1)
  messy <- transform(
    data, a = replace(a, 1:30, NA), same = 1, id = sample(40, 300, TRUE) + 1e9,
    word = paste0("w", sample(30, 300, TRUE)), day = as.Date("2020-01-01") + 1:300, y = y > 6
  )
  messy$pair <- cbind(runif(300), 0)
  messy$tags <- lapply(rpois(300, 2), function(count) sample(letters[1:5], count, TRUE))
  messy$b[[1]] <- 1e12
  expect_warning(model <- fit(auto_classifier(), y ~ ., messy), "far from the others")
  expect_warning(few <- fit(auto_classifier(), y ~ a + b, messy), "far from the others")
  expect_false(anyNA(tidy(few)$loss))
  expect_false(anyNA(tidy(model)$loss))
  expect_gt(evaluate(model, messy[-1, ])$accuracy, 0.8)
})

test_that("an ensemble of format version 1 still predicts the same", {
  directory <- test_path("fixtures", "ensemble-v1")
  model <- load_estimator(directory)
  found <- c(predict(model, unseen[1:3, ]), predict(model, unseen[1:3, ], type = "pred_int"))
  expect_close(unname(unlist(found)), as.double(readLines(file.path(directory, "expected.txt"))))
  write_mixture(weights_of(model), format_version = 2)
  expect_refused(predict(model, unseen), "format version 2", "data_loss")
})
