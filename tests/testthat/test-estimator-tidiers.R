test_that("tidy() gives coefficients, importances or layers", {
  linear <- fit(linear_regressor(), mpg ~ wt + hp, mtcars, epochs = 2)
  expect_identical(tidy(linear), tibble::enframe(coef(linear), "term", "estimate"))
  classes <- fit(linear_classifier(), Species ~ Petal.Width, iris, epochs = 2)
  tidied <- tidy(classes)
  expect_identical(tidied$estimate, coef(classes)[cbind(tidied$term, tidied$output)])
  expect_identical(nrow(tidied), 6L)

  trees <- fit(boosted_trees_regressor(n_trees = 2), mpg ~ ., mtcars)
  expect_identical(tidy(trees), feature_importances(trees))
  expect_identical(tidy(trained(iris_model(), iris_input()))$parameters, c(40, 27))
  expect_refused(tidy(cars_model()), "no trained weights", "not_found")
  expect_refused(tidy(linear, conf.int = TRUE), "has solved", "unavailable")
  expect_refused(tidy(linear, exponentiate = TRUE), "Unknown argument")
})

test_that("glance() and tidy() report a run, with or without validation", {
  expect_identical(glance(trained_cars_model()), tibble::tibble(
    steps = 4, parameters = 3, stop_reason = "end of input", validation_loss = NA_real_
  ))
  expect_identical(unique(tidy(training_history(trained_cars_model()))$set), "training")
  stump <- fit(boosted_trees_regressor(n_trees = 3, max_depth = 1), mpg ~ ., mtcars)
  expect_identical(glance(stump)$parameters, 6)

  fitted <- fit(linear_regressor(), mpg ~ wt, mtcars[1:20, ], validation = mtcars[21:32, ])
  residuals <- augment(fitted, mtcars[21:32, ])$.resid
  expect_close(glance(fitted)$validation_loss, mean(residuals^2), 1e-4)
  records <- tidy(training_history(fitted))
  losses <- records[records$set == "validation" & records$metric == "average_loss", ]
  expect_identical(losses$value, training_history(fitted)$evaluations$average_loss)
})

test_that("augment() adds every type of prediction, and residuals on the response's scale", {
  fitted <- fit(linear_regressor(), log(mpg) ~ wt, mtcars, epochs = 2)
  augmented <- augment(fitted, mtcars)
  expect_named(augmented, c(".pred", ".resid", names(mtcars)))
  expect_identical(augmented$.resid, log(mtcars$mpg) - augmented$.pred)
  expect_identical(augment(fitted, augmented), augmented)
  expect_named(augment(fitted, mtcars["wt"]), c(".pred", "wt"))
  expect_identical(dim(augment(fitted, mtcars[0, ])), c(0L, 13L))
  expect_named(augment(trained_cars_model(), scaled_cars)[1:2], c(".pred", ".resid"))

  classes <- fit(linear_classifier(), Species ~ ., iris, epochs = 2)
  expect_named(
    augment(classes, iris), c(".pred_class", paste0(".pred_", levels(iris$Species)), names(iris))
  )
  expect_refused(augment(classes), "`new_data` must be given")
})

test_that("autoplot() draws a history or importances", {
  skip_if_not_installed("ggplot2")
  fitted <- fit(boosted_trees_regressor(n_trees = 10), Temp ~ ., airquality)
  line <- drawn_line(ggplot2::autoplot(fitted, smooth = FALSE), "loss", "training")
  expect_identical(line$value, training_history(fitted)$losses$mean_losses)
  importances <- feature_importances(fitted)
  bars <- ggplot2::layer_data(ggplot2::autoplot(importances, n = 3))
  expect_identical(bars$x[order(-bars$y)], importances$importance[1:3])
  expect_refused(ggplot2::autoplot(cars_model()), "no history", "not_found")
  expect_refused(ggplot2::autoplot(fitted, colour = 1), "Unknown argument")
})
