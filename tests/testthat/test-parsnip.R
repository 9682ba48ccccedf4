skip_if_not_installed("parsnip")

with_engine <- function(spec, ...) parsnip::set_engine(spec, "tenterhook", ...)
engine_coef <- function(fitted) unname(coef(parsnip::extract_fit_engine(fitted)))
flowers <- droplevels(iris[51:150, ])

test_that("every model and mode predicts in parsnip's shapes", {
  classifiers <- list(
    parsnip::mlp("classification", epochs = 100), parsnip::multinom_reg(penalty = 0.001),
    parsnip::boost_tree("classification", trees = 20)
  )
  for (spec in classifiers) {
    fitted <- fit(with_engine(spec), Species ~ ., data = iris)
    classes <- predict(fitted, iris[-5])$.pred_class
    expect_identical(levels(classes), levels(iris$Species))
    expect_gt(mean(classes == iris$Species), 0.9)
    chances <- predict(fitted, iris[1, ], type = "prob")
    expect_named(chances, paste0(".pred_", levels(iris$Species)))
    expect_close(sum(chances), 1)
  }
  regressors <- list(
    parsnip::mlp("regression"), parsnip::linear_reg(), parsnip::boost_tree("regression")
  )
  for (spec in regressors) {
    fitted <- parsnip::fit_xy(with_engine(spec), iris[-3], iris$Petal.Length)
    predictions <- predict(fitted, iris)
    expect_named(predictions, ".pred")
    expect_gt(cor(predictions$.pred, iris$Petal.Length), 0.97)
  }
})

test_that("linear models reach the coefficients of lm() and glm(), with and without weights", {
  for (weights in list(NULL, rep(c(1, 5, 0, 2), 25))) {
    case_weights <- if (!is.null(weights)) hardhat::importance_weights(weights)
    formula <- Petal.Width ~ Sepal.Length + log(Sepal.Width)
    fitted <- fit(with_engine(parsnip::linear_reg()), formula, flowers, case_weights)
    expect_close(engine_coef(fitted), unname(coef(lm(formula, flowers, weights = weights))), 1e-3)
    formula <- Species ~ Sepal.Length + Sepal.Width
    fitted <- fit(with_engine(parsnip::logistic_reg()), formula, flowers, case_weights)
    reference <- glm(formula, binomial, flowers, weights = weights)
    expect_close(engine_coef(fitted), unname(coef(reference)), 1e-3)
  }
})

test_that("a penalty gives the ridge and the lasso that the help page defines", {
  x <- as.matrix(scaled_cars[c("wt", "hp", "qsec")])
  ridge <- solve(crossprod(x) / 32 + diag(0.3, 3), crossprod(x, scaled_cars$mpg) / 32)
  spec <- with_engine(parsnip::linear_reg(penalty = 0.3, mixture = 0))
  expect_close(engine_coef(fit(spec, mpg ~ wt + hp + qsec, scaled_cars)), c(0, ridge), 1e-3)

  spec <- with_engine(parsnip::linear_reg(penalty = 0.5, mixture = 1))
  slope <- (mean(x[, "wt"] * scaled_cars$mpg) + 0.5) / mean(x[, "wt"]^2)
  expect_close(engine_coef(fit(spec, mpg ~ wt + qsec, scaled_cars)), c(0, slope, 0), 2e-3)
})

test_that("rows of weight 0 teach a network or trees nothing", {
  data <- data.frame(x = rep(1:20, 2), y = c(1:20, rep(100, 20)))
  weights <- hardhat::frequency_weights(rep(1:0, each = 20))
  for (spec in list(parsnip::mlp("regression"), parsnip::boost_tree("regression"))) {
    fitted <- fit(with_engine(spec), y ~ ., data, case_weights = weights)
    expect_lt(max(abs(predict(fitted, data[1:20, ])$.pred - 1:20)), 3)
  }
})

test_that("each argument of boost_tree() acts", {
  grow <- function(..., trees = 1, formula = mpg ~ .) {
    spec <- with_engine(parsnip::boost_tree("regression", trees = trees, ...))
    parsnip::extract_fit_engine(withr::with_seed(1, fit(spec, formula, mtcars)))
  }
  leaves <- function(model) table(predict(model, mtcars)$.pred)
  expect_length(leaves(grow(tree_depth = 1)), 2)
  expect_equal(as.vector(leaves(grow(min_n = 16, formula = mpg ~ wt))), c(16, 16))
  expect_length(leaves(grow(min_n = 17)), 1)
  expect_length(leaves(grow(loss_reduction = 31)), 1)
  expect_length(leaves(grow(loss_reduction = 10)), 2)
  expect_identical(sum(tidy(grow(mtry = 1))$splits > 0), 1L)
  expect_false(identical(leaves(grow(sample_size = 0.5)), leaves(grow())))
  spread <- function(model) sd(predict(model, mtcars)$.pred)
  expect_close(spread(grow(learn_rate = 0.4)), 4 * spread(grow()), 1e-4)
  expect_match(glance(grow(trees = 1000, stop_iter = 5, learn_rate = 0.5))$stop_reason, "early")
})

test_that("engine arguments reach the run, and bad ones are refused by name", {
  seen <- recorder("global_step")
  spec <- parsnip::mlp("regression", hidden_units = 3, epochs = 2, activation = "tanh")
  fitted <- fit(with_engine(spec, batch_size = 8, hooks = seen$hook), mpg ~ wt, mtcars)
  expect_identical(unlist(seen$results()), as.double(1:8))
  expect_identical(tidy(fitted)$parameters, c(6, 4))
  expect_identical(glance(fitted)$steps, 8)

  expect_refused(tenterhook_mlp(mpg ~ ., mtcars, activation = "celu"), "`activation` must be")
  expect_refused(tenterhook_linear(mpg ~ ., mtcars, weights = 1:3), "`weights` must be")
  expect_refused(tenterhook_linear(mpg ~ ., mtcars, weights = numeric(32)), "not all 0")
  expect_refused(tenterhook_boost_tree(mpg ~ ., mtcars, validation = 0.2), "needs both")
})

test_that("levels stay text, in their order, also where they are not used", {
  labels <- c("50% {a}", ".pred_\"b\"", "caf\u00e9")
  data <- data.frame(x = flowers$Petal.Width, y = factor(labels[3:2][flowers$Species], labels))
  fitted <- fit(with_engine(parsnip::multinom_reg(penalty = 0.01)), y ~ x, data)
  augmented <- augment(fitted, data[c(1, 51), ])
  expect_identical(augmented$.pred_class, data$y[c(1, 51)])
  expect_named(augmented, c(".pred_class", paste0(".pred_", labels), "x", "y"))
})

test_that("the engines are there whichever package is loaded first", {
  skip_on_cran()
  skip_if_not_installed("callr")
  for (packages in list(c("tenterhook", "parsnip"), c("parsnip", "tenterhook"))) {
    engines <- callr::r(args = list(packages), function(packages) {
      lapply(packages, loadNamespace)
      parsnip::show_engines("mlp")$engine
    })
    expect_identical(sum(engines == "tenterhook"), 2L)
  }
})

test_that("a workflow with case weights tunes on two workers as it does on one", {
  skip_on_cran()
  for (package in c("future", "rsample", "workflows")) skip_if_not_installed(package)
  skip_if_not_installed("tune", "2.0.0")
  data <- transform(iris, weight = hardhat::importance_weights(rep(1:3, 50)))
  spec <- parsnip::mlp("classification", hidden_units = hardhat::tune(), epochs = 30)
  flow <- workflows::workflow(Species ~ ., with_engine(spec)) |> workflows::add_case_weights(weight)
  folds <- rsample::vfold_cv(data, v = 2)
  search <- function() {
    control <- tune::control_grid(extract = function(x) {
      list(process = Sys.getpid(), model = hardhat::extract_fit_engine(x))
    })
    grid <- data.frame(hidden_units = c(4, 16))
    withr::with_seed(1, tune::tune_grid(flow, folds, grid = grid, control = control))
  }
  alone <- search()
  old <- future::plan(future::multisession, workers = 2)
  withr::defer(future::plan(old))
  together <- search()
  expect_identical(nrow(tune::collect_notes(together)), 0L)
  expect_identical(tune::collect_metrics(together), tune::collect_metrics(alone))
  extracts <- tune::collect_extracts(together)$.extracts
  expect_length(setdiff(vapply(extracts, `[[`, 0L, "process"), Sys.getpid()), 2)
  expect_identical(
    predict(extracts[[1]]$model, iris, type = "prob"),
    predict(tune::collect_extracts(alone)$.extracts[[1]]$model, iris, type = "prob")
  )
})

test_that("dials has a range for every argument, and a grid of them fits", {
  skip_on_cran()
  skip_if_not_installed("dials")
  models <- parsnip_models()
  for (name in c("linear_reg", "logistic_reg", "multinom_reg", "mlp", "boost_tree")) {
    args <- lapply(models[[name]]$arguments, function(dial) quote(hardhat::tune()))
    # parsnip allows a network a penalty or dropout, and not both.
    args$dropout <- NULL
    make <- function(args) {
      with_engine(do.call(getExportedValue("parsnip", name), c(models[[name]]$modes[[1]], args)))
    }
    dials <- dials::finalize(hardhat::extract_parameter_set_dials(make(args)), flowers[2:4])
    expect_setequal(dials$name, names(args))
    outcome <- if (name == "linear_reg") "Sepal.Length" else "Species"
    fitted <- fit(make(as.list(dials::grid_random(dials, size = 1))), reformulate(".", outcome),
                  flowers)
    expect_false(anyNA(predict(fitted, flowers)))
  }
})

test_that("every numeric argument of an engine has a dials object, and reaches the engine", {
  skip_if_not_installed("dials")
  withr::local_seed(1)
  untuned <- c("formula", "data", "weights", "hooks", "config", "family", "distribution")
  models <- parsnip_models()
  for (name in intersect(names(models), parsnip::get_from_env("models"))) {
    make <- getExportedValue("parsnip", name)
    own <- setdiff(names(formals(models[[name]]$fit)), c(untuned, names(formals(make))))
    args <- lapply(stats::setNames(nm = own), function(arg) quote(hardhat::tune()))
    spec <- do.call(with_engine, c(list(make(models[[name]]$modes[[1]])), args))
    dials <- hardhat::extract_parameter_set_dials(spec)
    expect_setequal(dials$name, own)
    values <- as.list(dials::grid_random(dials, size = 1))
    spec <- do.call(with_engine, c(list(spec), values))
    passed <- parsnip::translate(spec)$method$fit$args[own]
    expect_identical(lapply(passed, rlang::eval_tidy), values)
  }
})

test_that("counts, quantiles and censored times have their engines", {
  skip_if_not_installed("parsnip", "1.3.0")
  skip_if_not_installed("survival")
  data <- family_data()
  counts <- fit(with_engine(parsnip::poisson_reg()), count ~ a * g + offset(log(exposure)), data)
  reference <- glm(count ~ a * g + offset(log(exposure)), poisson, data)
  expect_close(predict(counts, data)$.pred, unname(fitted(reference)))
  amounts <- fit(
    with_engine(parsnip::boost_tree("regression"), family = Gamma("log")), amount ~ a, data
  )
  expect_gt(min(predict(amounts, data)$.pred), 0)

  spec <- parsnip::set_mode(with_engine(parsnip::linear_reg()), "quantile regression", c(0.1, 0.9))
  for (bands in list(fit(spec, y ~ a, data), parsnip::fit_xy(spec, data["a"], data$y))) {
    limits <- as.matrix(predict(bands, data)$.pred_quantile)
    expect_equal(mean(data$y > limits[, 1] & data$y < limits[, 2]), 0.8, tolerance = 0.02)
  }

  formula <- survival::Surv(time, status) ~ a + g
  specs <- list(
    parsnip::survival_reg(dist = "lognormal"), parsnip::survival_reg(),
    parsnip::proportional_hazards(), parsnip::boost_tree("censored regression", trees = 10)
  )
  for (spec in specs) {
    fitted <- fit(with_engine(spec), formula, data)
    times <- predict(fitted, data)$.pred_time
    expect_gt(cor(times, predict(fitted, data, type = "linear_pred")$.pred_linear_pred), 0.9)
    curve <- predict(fitted, data[1:2, ], type = "survival", eval_time = c(3, 9))$.pred[[2]]
    expect_named(curve, c(".eval_time", ".pred_survival"))
  }
  reference <- survival::survreg(formula, data, dist = "lognormal")
  expect_close(
    predict(fit(with_engine(specs[[1]]), formula, data), data)[[1]], unname(predict(reference))
  )
})

test_that("a workflow's formula can cross factors", {
  skip_if_not_installed("workflows")
  fitted <- fit(
    workflows::workflow(breaks ~ wool * tension, with_engine(parsnip::linear_reg())), warpbreaks
  )
  expect_close(
    predict(fitted, warpbreaks)$.pred, unname(fitted(lm(breaks ~ wool * tension, warpbreaks)))
  )
})

test_that("sparse input stays sparse", {
  skip_if_not_installed("parsnip", "1.3.0")
  set.seed(1)
  x <- `colnames<-`(Matrix::rsparsematrix(200, 6, 0.3), letters[1:6])
  reference <- unname(fitted(lm(a ~ ., as.data.frame(as.matrix(x)))))
  spec <- with_engine(parsnip::linear_reg())
  for (fitted in list(fit(spec, a ~ ., x), parsnip::fit_xy(spec, x[, -1], x[, 1]))) {
    expect_identical(feature_keys(fitted$fit), sparse_key)
    expect_close(predict(fitted, x)$.pred, reference)
  }
})

test_that("multi_predict() gives what a fit with fewer trees would", {
  grow <- function(mode, formula, data, trees, ...) {
    spec <- with_engine(parsnip::boost_tree(mode, trees = !!trees), config = !!seeded(), ...)
    fit(spec, formula, data = data)
  }
  cases <- list(
    list("classification", Species ~ ., iris), list("regression", mpg ~ ., mtcars),
    list("regression", carb ~ ., mtcars, family = family_negative_binomial())
  )
  for (case in cases) {
    type <- if (case[[1]] == "classification") "prob"
    fitted <- do.call(grow, c(case, trees = 120))
    rows <- case[[3]][c(1, 20), ]
    second <- parsnip::multi_predict(fitted, rows, type = type, trees = c(120, 3))$.pred[[2]]
    expect_identical(second$trees, c(3, 120))
    expect_equal(second[1, -1], predict(do.call(grow, c(case, trees = 3)), rows, type = type)[2, ])
    expect_equal(second[2, -1], predict(fitted, rows, type = type)[2, ])
  }
  expect_refused(parsnip::multi_predict(fitted, rows, trees = 121), "from 1 to 120")
})

test_that("a parsnip model gives its prediction intervals", {
  fitted <- parsnip::fit(parsnip::set_engine(parsnip::linear_reg(), "tenterhook"), mpg ~ wt, mtcars)
  expected <- predict(lm(mpg ~ wt, mtcars), mtcars, interval = "prediction", level = 0.8)
  found <- predict(fitted, mtcars, type = "pred_int", level = 0.8)
  expect_equal(unname(as.matrix(found)), unname(expected[, 2:3]), tolerance = 1e-6)
})
