withr::local_seed(1)
rows <- family_data(200)

test_that("vip takes a model with no wrapper", {
  skip_if_not_installed("vip")
  model <- fit(linear_regressor(), y ~ a + log(b) + g, rows, weights = w, subset = a > 40)
  own <- withr::with_seed(1, feature_importances(model, rows[rows$a > 40, ], weights = w))
  found <- withr::with_seed(1, vip::vi(model))
  expect_identical(list(found$Variable, found$Importance), list(own$feature, own$importance))
  expect_identical(vip::vi(model, data = rows, features = "g")$Variable, "g")
  expect_setequal(vip::vip(model)$data$Variable, own$feature)
  stored <- unserialize(serialize(model, NULL))
  expect_refused(vip::vi(stored), "needs the data", "unavailable")
  trees <- fit(boosted_trees_regressor(n_trees = 5), y ~ a + b, rows)
  expect_identical(vip::vi(trees)$Importance, feature_importances(trees)$importance)

  rows$event <- factor(rows$event)
  permute <- function(model, target, ...) {
    force(model)
    withr::with_seed(1, vip::vi(
      model, method = "permute", train = rows[c("a", "b", target)], target = target, ...
    ))
  }
  expect_equal(
    permute(fit(linear_regressor(), y ~ a + b, rows), "y", metric = "rmse"),
    permute(lm(y ~ a + b, rows), "y", metric = "rmse", pred_wrapper = predict)
  )
  model <- fit(linear_classifier(), event ~ a + b, rows)
  reference <- glm(event ~ a + b, binomial, rows)
  chance <- function(object, newdata) predict(object, newdata, type = "response")
  expected <- permute(
    reference, "event", metric = "roc_auc", event_level = "second", pred_wrapper = chance
  )
  for (level in c("first", "second")) {
    expect_equal(permute(model, "event", metric = "roc_auc", event_level = level), expected)
  }
  class <- function(object, newdata) factor(as.integer(chance(object, newdata) > 0.5), 0:1)
  expect_equal(
    permute(model, "event", metric = "accuracy"),
    permute(reference, "event", metric = "accuracy", pred_wrapper = class)
  )
})

test_that("DALEX explains a model as it does lm() and glm()", {
  skip_if_not_installed("DALEX")
  explain <- function(model, y, ...) {
    DALEX::explain(model, rows[c("a", "b", "g")], y, verbose = FALSE, ...)
  }
  model <- fit(linear_regressor(), y ~ a * g + log(b), rows)
  reference <- explain(lm(y ~ a * g + log(b), rows), rows$y)
  parts <- function(x) withr::with_seed(1, DALEX::model_parts(x, B = 2))$dropout_loss
  expect_equal(parts(explain(model, rows$y)), parts(reference))
  profile <- DALEX::model_profile(reference, "b", N = NULL, grid_points = 5)$agr_profiles
  own <- partial_dependence(model, rows, "b", list(b = profile[["_x_"]]))
  expect_equal(own$.pred, profile[["_yhat_"]])

  model <- fit(linear_classifier(), event ~ a + b, rows)
  chances <- unname(fitted(glm(event ~ a + b, binomial, rows)))
  events <- explain(model, rows$event)
  expect_equal(events$y_hat, chances)
  expect_identical(events$model_info$type, "classification")
  others <- explain(model, 1 - rows$event, predict_function_target_column = "0")
  expect_equal(others$y_hat, 1 - chances)
  grades <- explain(fit(linear_classifier(), grade ~ a + b, rows), rows$grade)
  expect_identical(grades$model_info$type, "multiclass")
  expect_identical(colnames(grades$y_hat), levels(rows$grade))
})

expect_same_effects <- function(effects, model, reference) {
  table <- function(x) as.data.frame(effects(x))[c("estimate", "std.error")]
  testthat::expect_equal(table(model), table(reference), tolerance = 1e-3)
}

test_that("marginaleffects gives an exact fit the estimates and errors of R's own models", {
  skip_if_not_installed("marginaleffects")
  formula <- y ~ poly(a, 2) + log(b) * g + factor(w)
  model <- fit(linear_regressor(), formula, rows)
  # marginaleffects advises against factor() in any model's formula.
  suppressWarnings(expect_same_effects(marginaleffects::avg_slopes, model, lm(formula, rows)))
  on_grid <- function(x) {
    marginaleffects::predictions(x, marginaleffects::datagrid(model = x, b = c(0.2, 0.8)))
  }
  expect_same_effects(on_grid, model, lm(formula, rows))
  expect_refused(marginaleffects::avg_slopes(model, vcov = "HC3"), "`vcov` must be")
  expect_null(marginaleffects::avg_predictions(model, vcov = FALSE)$std.error)

  formula <- count ~ a + g + offset(log(exposure))
  expect_same_effects(
    function(x) marginaleffects::avg_comparisons(x, variables = c("a", "g"), wts = "w"),
    fit(linear_regressor(family = poisson()), formula, rows, weights = w),
    glm(formula, poisson, rows, weights = w)
  )
  model <- fit(linear_classifier(), event ~ a + g, rows)
  reference <- glm(event ~ a + g, binomial, rows)
  expect_same_effects(marginaleffects::avg_slopes, model, reference)
  expect_same_effects(function(x) marginaleffects::predictions(x, type = "link"), model, reference)
  expect_same_effects(function(x) marginaleffects::hypotheses(x, "a * 2 = 0"), model, reference)
  stored <- unserialize(serialize(model, NULL))
  expect_same_effects(function(x) marginaleffects::avg_slopes(x, newdata = rows), stored, reference)

  skip_if_not_installed("survival")
  formula <- survival::Surv(time, status) ~ a + b
  found <- marginaleffects::predictions(fit(linear_regressor(), formula, rows), type = "link")
  expected <- predict(survival::coxph(formula, rows), se.fit = TRUE)
  expect_equal(found$std.error, unname(expected$se.fit), tolerance = 1e-4)

  skip_if_not_installed("MASS")
  expect_same_effects(
    marginaleffects::avg_comparisons,
    fit(linear_classifier(family = family_ordinal()), grade ~ b + g, rows),
    MASS::polr(grade ~ b + g, rows, Hess = TRUE, control = list(reltol = 1e-14))
  )
})

test_that("marginaleffects gives any other model its estimates", {
  skip_if_not_installed("marginaleffects")
  model <- fit(boosted_trees_classifier(n_trees = 5), grade ~ ., rows[c("grade", "a", "g")])
  expect_no_warning(found <- marginaleffects::avg_predictions(model, variables = "g"))
  expect_equal(sort(found$estimate), sort(partial_dependence(model, rows, "g")$.pred))
  expect_null(found$std.error)
  expect_error(marginaleffects::predictions(model, type = "class"), "`type` must be")
})
