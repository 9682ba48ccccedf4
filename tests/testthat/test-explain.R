withr::local_seed(1)
rows <- family_data(150)

# What a model from lm() or glm() says, by the definitions.
shuffled_losses <- function(loss, data, name, repeats) {
  vapply(seq_len(repeats), function(i) {
    loss(replace(data, name, list(data[[name]][sample.int(nrow(data))]))) - loss(data)
  }, 0)
}

mean_at <- function(reference, data, grid, weights = rep(1, nrow(data))) {
  vapply(seq_len(nrow(grid)), function(i) {
    predicted <- predict(reference, replace(data, names(grid), grid[i, ]), type = "response")
    weighted.mean(predicted, weights)
  }, 0)
}

test_that("importances shuffle the data's own columns, and leave the response and weights", {
  formula <- I(y / b) ~ poly(a, 2) + log(b) * g + offset(exposure)
  reference <- lm(formula, rows, weights = w)
  loss <- function(data) weighted.mean((rows$y / rows$b - predict(reference, data))^2, rows$w)
  by_argument <- fit(linear_regressor(), formula, rows, weights = w)
  by_column <- fit(linear_regressor(weight_column = "w"), formula, rows)
  found <- withr::with_seed(1, feature_importances(by_argument, rows, repeats = 2, weights = w))
  expect_setequal(found$feature, c("a", "b", "g", "exposure"))
  expect_false(is.unsorted(-found$importance))
  expect_equal(attr(found, "baseline"), loss(rows))
  changes <- lapply(found$feature, function(name) {
    withr::with_seed(1, shuffled_losses(loss, rows, name, 2))
  })
  expect_equal(found$importance, vapply(changes, mean, 0))
  expect_equal(found$std_error, vapply(changes, sd, 0) / sqrt(2))
  expect_equal(withr::with_seed(1, feature_importances(by_column, rows, repeats = 2)), found)
  expect_refused(feature_importances(by_column, rows, weights = w), "not both")

  both <- fit(linear_regressor(column_numeric("w"), weight_column = "w"), y ~ w, rows)
  loss <- function(data) weighted.mean((rows$y - predict(both, data)$.pred)^2, rows$w)
  expect_equal(
    withr::with_seed(1, feature_importances(both, rows, repeats = 1))$importance,
    withr::with_seed(1, shuffled_losses(loss, rows, "w", 1))
  )
})

test_that("a metric that should be high counts its fall, and nothing is written", {
  directory <- withr::local_tempdir()
  model <- fit(linear_classifier(model_dir = directory), Species ~ Petal.Width, iris, epochs = 200)
  files <- list.files(directory, recursive = TRUE)
  found <- feature_importances(model, iris, metric = "accuracy", repeats = 1)
  expect_identical(list.files(directory, recursive = TRUE), files)
  expect_gt(found$importance, 0.4)
  expect_identical(found$std_error, NA_real_)
  expect_identical(attr(found, "baseline"), evaluate(model, iris)$accuracy)
  expect_true(is_higher_better("concordance"))
})

test_that("partial dependence is glm()'s, for one column or two", {
  formula <- count ~ poly(a, 2) + b * g + factor(w) + offset(log(exposure))
  model <- fit(linear_regressor(family = poisson()), formula, rows)
  reference <- glm(formula, poisson, rows, control = tight)
  for (features in list("a", "w", "exposure", c("g", "b"))) {
    found <- partial_dependence(model, rows, features, points = 3, weights = w)
    expect_named(found, c(features, ".pred"))
    expect_equal(nrow(found), 3^length(features))
    expect_equal(found$.pred, mean_at(reference, rows, found[features], rows$w), tolerance = 1e-6)
  }
  expect_identical(found$b[c(1, 4, 7)], unname(quantile(rows$b, c(1, 3, 5) / 6, type = 1)))
  rows[["factor(w)"]] <- factor(rows$w)
  link <- partial_dependence(model, rows, "w", list(w = c(3, 1)), type = "link")
  expect_equal(-diff(link$.pred), coef(reference)[["factor(w)3"]], tolerance = 1e-6)
})

test_that("every family has both, in every kind of model", {
  skip_if_not_installed("survival")
  cases <- family_cases()
  kinds <- rep_len(c("linear", "boosted_trees", "dnn"), length(cases))
  for (i in seq_along(cases)) {
    model <- case_model(cases[[i]], kinds[[i]])
    model <- quietly(fit(model, case_formula(cases[[i]]), rows, epochs = 12, validation = 0))
    order <- withr::with_seed(i, sample.int(nrow(rows)))
    found <- withr::with_seed(i, feature_importances(model, rows, "b", repeats = 1))
    loss <- function(data) evaluate(model, data)$average_loss
    expect_equal(found$importance, loss(transform(rows, b = b[order])) - loss(rows))
    type <- if (cases[[i]]$task == "classifier") "prob"
    means <- colMeans(predict(model, transform(rows, g = "m"), type = type))
    found <- partial_dependence(model, rows, "g", list(g = "m"))
    expect_equal(found$.pred, unname(means))
    if (length(means) > 1) expect_identical(paste0(".pred_", found$.output), names(means))
  }
})

test_that("two classes give the second, and survival gives each time", {
  skip_if_not_installed("survival")
  model <- fit(linear_classifier(), factor(event, labels = c("no", "yes")) ~ a + b, rows)
  found <- partial_dependence(model, rows, "a", points = 2)
  expect_identical(found$.output, factor(c("yes", "yes")))
  expect_equal(found$.pred, mean_at(glm(event ~ a + b, binomial, rows), rows, found["a"]))
  expect_refused(partial_dependence(model, rows, "a", type = "class"), "not numbers")

  model <- fit(linear_regressor(), survival::Surv(time, status) ~ g, rows)
  found <- partial_dependence(model, rows, "g", type = "survival", eval_time = c(5, 20))
  reference <- survival::coxph(survival::Surv(time, status) ~ g, rows, model = TRUE)
  curves <- survival::survfit(reference, found[1:3, "g"])
  expect_identical(found$.eval_time, rep(c(5, 20), each = 3))
  expect_equal(found$.pred, c(t(summary(curves, times = c(5, 20))$surv)), tolerance = 1e-5)
})

test_that("a custom model and a sparse matrix are explained as any other", {
  custom <- estimator(function(features, labels, mode) {
    guess <- 2 * features$wt + 0 * features$hp + 0 * variable(1, name = "w")
    predictions <- list(guess = guess, id = op_cast(guess, "int32"))
    if (mode == "infer") return(estimator_spec(mode, predictions))
    loss <- op_mean((guess - labels)^2)
    estimator_spec(mode, loss = loss, train_op = minimize(optimizer_sgd(), loss))
  })
  cars <- transform(mtcars, y = 2 * wt)
  train(custom, input_fn(y ~ wt + hp, cars))
  found <- withr::with_seed(1, feature_importances(custom, cars, repeats = 1))
  expect_close(found$importance, c(mean((cars$y - withr::with_seed(1, sample(cars$y)))^2), 0))
  expect_close(partial_dependence(custom, cars, "wt", list(wt = 1:2))$.pred, c(2, 4))

  skip_if_not_installed("Matrix")
  dense <- as.matrix(mtcars[c("mpg", "am", "vs", "wt")])
  results <- lapply(list(dense, Matrix::Matrix(dense, sparse = TRUE)), function(data) {
    model <- fit(linear_regressor(), mpg ~ ., data)
    list(
      withr::with_seed(1, feature_importances(model, data, repeats = 1)),
      partial_dependence(model, data, "am"), partial_dependence(model, mtcars, "am")
    )
  })
  expect_equal(results[[2]], results[[1]], tolerance = 1e-5)
})

test_that("gaps and surprises are told once, and no mean is over other rows than the rest", {
  model <- linear_regressor(column_numeric("wt", "log(hp)"))
  train(model, input_fn(mpg ~ wt + log(hp), mtcars))
  gappy <- transform(mtcars, wt = replace(wt, 2, NA))
  warnings <- capture_warnings(found <- partial_dependence(model, gappy, "hp", points = 3))
  expect_match(warnings, "for 1 row, first row 2")
  expect_length(warnings, 1)
  expect_equal(found, partial_dependence(model, mtcars[-2, ], "hp", found["hp"]), tolerance = 1e-6)
  model <- linear_regressor(column_numeric("log(hp - wt)"))
  train(model, input_fn(mpg ~ log(hp - wt), mtcars))
  found <- suppressWarnings(partial_dependence(model, mtcars, "hp", list(hp = c(3, 100))))
  expect_identical(is.na(found$.pred), c(TRUE, FALSE))
  close <- data.frame(mpg = 1:20, wt = 1:20, hp = 2:21)
  expect_refused(suppressWarnings(feature_importances(model, close)), "`hp` shuffled", "bad_data")

  model <- suppressWarnings(fit(linear_regressor(), y ~ g + I(a - mean(a)), rows))
  expect_warning(partial_dependence(model, rows, "a", points = 2), "depends on the other rows")
  expect_warning(partial_dependence(model, rows, "g", list(g = "new")), "does not know")
})

test_that("bad arguments are refused by name", {
  model <- fit(linear_regressor(), y ~ a + g, rows)
  expect_refused(feature_importances(model), "`data` must be given")
  expect_refused(feature_importances(model, repeats = 2), "`repeats` needs `data`")
  expect_refused(feature_importances(model, rows, repeats = 0), "`repeats` must be")
  expect_refused(feature_importances(model, rows, metric = "auc"), "`metric` must be one of")
  expect_refused(feature_importances(model, rows, "b"), "reads no column `b`", "not_found")
  expect_refused(feature_importances(model, rows[c("a", "g")]), "no column `y`", "not_found")
  expect_refused(feature_importances(model, rows[0, ]), "no rows", "bad_data")
  expect_refused(feature_importances(model, csv_of(rows)), "must be in memory")
  expect_refused(feature_importances(model, rows, weights = -w), "`weights` must be")
  expect_refused(feature_importances(cars_model(), mtcars), "no trained weights", "not_found")
  expect_refused(partial_dependence(model, rows), "`features` must be given")
  expect_refused(partial_dependence(model, rows, c("a", "g", "b")), "one or two")
  expect_refused(partial_dependence(model, rows["g"], "g"), "no column `a`", "not_found")
  expect_refused(partial_dependence(model, rows, "a", list(g = "m")), "`grid` must be")
  expect_refused(partial_dependence(model, rows, "a", list(a = "m")), "`grid$a` must be numbers")
  expect_refused(partial_dependence(model, rows, "a", list(a = 1), points = 3), "has no use")
  expect_refused(partial_dependence(model, rows, "a", eval_time = 1), "`eval_time` needs")
  expect_refused(partial_dependence(model, transform(rows, a = NA), "a"), "no values", "bad_data")
})

test_that("the plots show every number", {
  withr::local_pdf(NULL)
  flowers <- transform(iris, day = as.Date("2024-01-01") + 1:150, is_wide = Sepal.Width > 3)
  model <- fit(linear_classifier(), Species ~ Sepal.Length + day + is_wide, flowers, epochs = 5)
  importances <- feature_importances(model, flowers, repeats = 2)
  expect_identical(plot(importances), importances)
  pairs <- list("day", "is_wide", c("Sepal.Length", "is_wide"), c("is_wide", "day"))
  results <- lapply(pairs, partial_dependence, object = model, data = flowers, points = 2)
  for (found in results) expect_identical(plot(found), found)
  expect_identical(graphics::par("mfrow"), c(1L, 1L))

  skip_if_not_installed("ggplot2")
  drawn <- ggplot2::layer_data(ggplot2::autoplot(results[[3]]))
  expect_setequal(drawn$y, results[[3]]$.pred)
  expect_length(unique(drawn$PANEL), 3)
  errors <- ggplot2::layer_data(ggplot2::autoplot(importances), 2)
  expect_equal(sort(errors$xmax - errors$xmin), sort(2 * importances$std_error))
})
