data <- family_data()

test_that("a linear fit equals lm(), with weights, a subset and an offset", {
  formula <- y ~ a + log(b) + g + offset(2 * b)
  model <- solve_for(formula, data, weights = w, subset = a > 40)
  reference <- lm(formula, data, weights = w, subset = a > 40)
  expect_like(model, reference, tolerance = 1e-9)
  expect_named(coef(model), c("(Intercept)", "a", "log(b)", "g=z", "g=m", "g=k"))
  expect_identical(coef(model)[["g=z"]], 0)
  expect_equal(predict(model, data)$.pred, unname(predict(reference, data)))
  expect_equal(unname(confint(model)[-4, ]), unname(confint(reference)))
  expect_equal(fitted(model), unname(fitted(reference)))
  expect_equal(residuals(model), unname(residuals(reference)))
  expect_equal(c(deviance(model), nobs(model)), c(deviance(reference), nobs(reference)))
  expect_equal(c(AIC(model), BIC(model)), c(AIC(reference), BIC(reference)))
  for (generic in list(sigma, df.residual, weights)) expect_equal(
    generic(model), generic(reference)
  )
  expect_identical(stats::formula(model), formula)
  expect_identical(training_history(model)$stop_reason, "converged")
})

test_that("a random subset, and weights that change later, are those of the fit", {
  own <- data$w
  model <- solve_for(y ~ a, data, weights = own, subset = sample(400, 100))
  own <- rev(own)
  expect_equal(sum(weights(model) * residuals(model)^2), deviance(model))
})

test_that("a badly conditioned fit, and one of several responses, equal lm()", {
  years <- transform(data, year = 2000 + round(20 * b))
  expect_like(solve_for(y ~ year + I(year^2), years), lm(y ~ year + I(year^2), years))
  model <- solve_for(cbind(y, amount) ~ a + b, data)
  reference <- lm(cbind(y, amount) ~ a + b, data)
  expect_equal(coef(model), coef(reference))
  expect_equal(vcov(model), vcov(reference))
})

test_that("each of glm()'s families equals glm()", {
  cases <- list(
    list(count ~ a + g + offset(log(exposure)), poisson()), list(count ~ a + g, quasipoisson()),
    list(amount ~ a + b + g, Gamma("log")), list(cbind(successes, failures) ~ a + g, binomial()),
    list(share ~ a + g, binomial()), list(share ~ a + g, quasibinomial())
  )
  for (case in cases) {
    model <- solve_for(case[[1]], data, case[[2]], weights = 10 * w)
    reference <- glm(case[[1]], case[[2]], data, weights = 10 * w, control = tight)
    expect_like(model, reference)
    expect_equal(deviance(model), deviance(reference))
    expect_equal(predict(model, data)$.pred, unname(fitted(reference)), tolerance = 1e-6)
    expect_equal(
      predict(model, data, type = "link")[[1]], unname(predict(reference)), tolerance = 1e-6
    )
    for (type in c("deviance", "pearson", "response")) {
      expect_equal(residuals(model, type), unname(residuals(reference, type)), tolerance = 1e-6)
    }
    if (is.na(AIC(reference))) {
      expect_refused(logLik(model), "no log-likelihood", "unavailable")
    } else {
      expect_equal(AIC(model), AIC(reference))
    }
  }
})

test_that("a Tweedie fit equals glm() with that variance", {
  family <- quasi("log", "mu")
  family$variance <- function(mu) mu^1.4
  family$dev.resids <- function(y, mu, wt) {
    2 * wt * (y^0.6 / -0.24 + y * mu^-0.4 / 0.4 + mu^0.6 / 0.6)
  }
  reference <- glm(count ~ a + g, family, data, control = tight)
  model <- solve_for(count ~ a + g, data, family_tweedie(1.4))
  expect_like(model, reference)
  expect_equal(deviance(model), deviance(reference))
})

test_that("classifiers equal glm(), multinom() and polr()", {
  skip_if_not_installed("MASS")
  classify <- function(formula, ...) {
    quietly(fit(linear_classifier(...), formula, data = data, weights = w))
  }
  model <- classify(event ~ a + g + offset(b))
  reference <- glm(event ~ a + g + offset(b), binomial, data, weights = w, control = tight)
  expect_like(model, reference)
  expect_equal(AIC(model), AIC(reference))
  expect_equal(residuals(model), unname(residuals(reference)), tolerance = 1e-6)

  both <- classify(cbind(event, other) ~ a, family = family_multi_label())
  other <- glm(other ~ a, binomial, data, weights = w, control = tight)
  expect_equal(coef(both)[, "other"], coef(other), tolerance = 1e-6)

  model <- classify(grade ~ I(a / 10) + g, family = family_ordinal())
  reference <- MASS::polr(
    grade ~ I(a / 10) + g, data, w, Hess = TRUE, control = list(reltol = 1e-15)
  )
  expect_estimates(model, c(coef(reference), reference$zeta), sqrt(diag(vcov(reference))), 1e-5)
  expect_equal(AIC(model), AIC(reference))
  expect_equal(unname(fitted(model)), unname(fitted(reference)), tolerance = 1e-5)
  expect_equal(predict(model, data, type = "link")[[1]], unname(reference$lp), tolerance = 1e-5)
  expect_s3_class(predict(model, data)$.pred_class, "ordered")

  # A multinomial model is a Poisson one of the counts, with an intercept for each row.
  model <- classify(grade ~ g)
  counts <- as.data.frame(xtabs(w ~ g + grade, data))
  reference <- glm(Freq ~ g * grade, poisson, counts, control = tight)
  own <- c(4, 7, 8, 5, 9, 10, 6, 11, 12)
  expect_estimates(model, coef(reference)[own], sqrt(diag(vcov(reference)))[own])
})

test_that("a negative binomial fit equals glm.nb()", {
  skip_if_not_installed("MASS")
  formula <- count ~ a + g + offset(log(exposure))
  model <- solve_for(formula, data, family_negative_binomial())
  reference <- MASS::glm.nb(formula, data, control = list(epsilon = 1e-12, maxit = 100, trace = 0))
  expect_estimates(
    model, c(coef(reference), reference$theta), c(sqrt(diag(vcov(reference))), reference$SE.theta)
  )
  expect_equal(
    c(AIC(model), deviance(model)), c(AIC(reference), deviance(reference)), tolerance = 1e-6
  )
  fixed <- glm(formula, MASS::negative.binomial(2), data, control = tight)
  expect_estimates(solve_for(formula, data, family_negative_binomial(2)), coef(fixed))
  even <- solve_for(successes ~ a, data, family_negative_binomial())
  expect_equal(coef(even), coef(glm(successes ~ a, poisson, data)), tolerance = 1e-5)
})

test_that("survival fits equal coxph() and survreg()", {
  skip_if_not_installed("survival")
  formula <- survival::Surv(time, status) ~ a + g + offset(b)
  model <- solve_for(formula, data, weights = w)
  reference <- survival::coxph(formula, data, weights = w, model = TRUE)
  expect_like(model, reference)
  expect_equal(as.double(logLik(model)), reference$loglik[[2]])
  plain <- survival::coxph(survival::Surv(time, status) ~ a + g, data, weights = w)
  model <- solve_for(survival::Surv(time, status) ~ a + g, data, weights = w)
  curves <- survival::survfit(plain, data[1:3, ])
  ours <- predict(model, data[1:3, ], type = "survival", eval_time = c(0, 5, 12.5))$.pred
  expect_equal(
    sapply(ours, `[[`, ".pred_survival"), unname(summary(curves, c(0, 5, 12.5))$surv),
    tolerance = 1e-6
  )
  means <- summary(curves, rmean = max(data$time))$table[, "rmean"]
  expect_equal(predict(model, data, type = "time")[[1]][1:3], unname(means), tolerance = 1e-6)

  for (distribution in c("weibull", "exponential", "lognormal", "loglogistic")) {
    model <- solve_for(formula, data, family_aft(distribution), weights = w)
    reference <- survival::survreg(formula, data, weights = w, dist = distribution)
    scale <- if (distribution != "exponential") log(reference$scale)
    expect_estimates(model, c(coef(reference), scale), sqrt(diag(vcov(reference))))
    expect_equal(AIC(model), AIC(reference))
    expect_equal(
      predict(model, data, type = "time")[[1]], unname(predict(reference)), tolerance = 1e-6
    )
    expect_equal(
      predict(model, data[1, ], type = "survival", eval_time = 9)$.pred[[1]]$.pred_survival,
      1 - survival::psurvreg(
        9, reference$linear.predictors[[1]], reference$scale, distribution
      )[[1]],
      tolerance = 1e-6
    )
  }
})

test_that("quantile fits reach rq()'s loss", {
  skip_if_not_installed("quantreg")
  levels <- c(0.05, 0.5, 0.9)
  losses_of <- function(errors) colSums(data$w * errors * (rep(levels, each = 400) - (errors < 0)))
  for (formula in list(y ~ a + b + g, amount ~ a * g, count ~ g)) {
    model <- solve_for(formula, data, family_quantile(levels), weights = w)
    observed <- data[[all.vars(formula)[[1]]]]
    errors <- observed - as.matrix(predict(model, data, type = "link"))
    reference <- suppressWarnings(quantreg::rq(formula, levels, data, weights = w))
    expect_equal(
      unname(losses_of(errors)), unname(losses_of(observed - predict(reference, data))),
      tolerance = 1e-6
    )
    expect_identical(training_history(model)$stop_reason, "converged")
  }
  expect_refused(vcov(model), "gives no standard errors", "unavailable")
})

test_that("Huber's loss and a custom one are solved too", {
  model <- solve_for(y ~ a + g, data, family_huber(0.7))
  slopes <- pmin(pmax(residuals(model), -0.7), 0.7)
  expect_lt(max(abs(crossprod(model.matrix(~ a + g, data), slopes))), 1e-4)
  own <- solve_for(count ~ a + g + offset(b), data, family_cases()$custom$family)
  expect_estimates(own, coef(glm(count ~ a + g + offset(b), poisson, data, control = tight)))
  kinked <- family_custom(function(labels, logits) abs(labels - logits))
  expect_warning(median <- solve_for(y ~ a, data, kinked), "stopped short")
  exact <- solve_for(y ~ a, data, family_quantile(0.5))
  expect_equal(mean(abs(residuals(median))), mean(abs(residuals(exact))), tolerance = 1e-4)
})

test_that("aliased columns are named, and missing values get a coefficient", {
  data$twice <- 2 * data$a + 1
  data$h <- ifelse(data$g == "k", "in", "out")
  expect_warning(
    model <- solve_for(y ~ a + twice + g + h, data), "`twice` and `h=out`",
    class = "tenterhook_warning"
  )
  reference <- lm(y ~ a + twice + g + h, data)
  expect_like(model, reference)
  expect_equal(fitted(model), unname(fitted(reference)))
  data$g[1:30] <- NA
  model <- solve_for(y ~ g, data)
  expect_like(model, lm(y ~ addNA(g), data))
  expect_named(coef(model), c("(Intercept)", "g=z", "g=m", "g=k", "g is missing"))
})

test_that("with no finite optimum, or many coefficients, held-out rows choose a ridge penalty", {
  withr::local_options(tenterhook.quiet = FALSE)
  expect_message(model <- fit(linear_classifier(), Species ~ ., data = iris), "no finite optimum")
  expect_gt(mean(predict(model, iris)$.pred_class == iris$Species), 0.96)
  expect_refused(confint(model), "penalty", "unavailable")
  expect_match(summary(model)$notes[[1]], "regularizer_l2")
  data$count[data$g == "k"] <- 0
  expect_message(fit(linear_regressor(family = poisson()), count ~ a + g, data = data), "no finite")

  set.seed(1)
  effects <- rnorm(1500)
  ids <- data.frame(id = factor(rep(seq_len(1500), 3)), y = effects + rnorm(4500, sd = 2))
  expect_message(model <- fit(linear_regressor(), y ~ id, data = ids), "over 1,000 coefficients")
  # The best shrinkage leaves an error of 0.76, and none leaves 1.15.
  expect_lt(sqrt(mean((fitted(model) - effects)^2)), 0.8)
})

test_that("penalties meet their conditions for an optimum, and L1 gives exact zeros", {
  set.seed(2)
  for (columns in c(30, 1200)) {
    x <- scale(matrix(rnorm(200 * columns), 200))
    y <- rbinom(200, 1, plogis(x[, 1] - x[, 2]))
    model <- fit(linear_classifier(regularizer = regularizer_l1_l2(0.04, 0.01)), x = x, y = y)
    weights <- coef(model)[-1]
    slopes <- crossprod(x, fitted(model) - y)[, 1] / 200 + 0.02 * weights
    expect_gt(mean(weights == 0), 0.5)
    expect_lt(max(abs(slopes + 0.04 * sign(weights))[weights != 0]), 1e-6)
    expect_lte(max(abs(slopes[weights == 0])), 0.04 + 1e-6)
  }
})

test_that("conjugate gradients solve the coupled responses as the Hessian does", {
  skip_if_not_installed("survival")
  cases <- family_cases()[c("cox", "ordinal", "negative_binomial", "weibull")]
  for (case in c(cases, list(replace(cases$ordinal, "family", list(NULL))))) {
    links <- lapply(c(3, 5000), function(buckets) {
      columns <- list(
        column_numeric("b"), column_categorical_with_identity("g", num_buckets = buckets)
      )
      model <- case_model(
        case, "linear", feature_columns = columns, regularizer = regularizer_l2(0.01)
      )
      predict(fit(model, case_formula(case, "b + g"), data = data), data, type = "link")
    })
    expect_equal(links[[1]], links[[2]], tolerance = 1e-5)
  }
})

test_that("a stream, and any number of threads, give the table's solution", {
  skip_if_not_installed("survival")
  many <- family_data(6000)
  many <- many[order(many$g, many$time), ]
  many$g <- as.character(many$g)
  old <- the$most_values_in_memory
  the$most_values_in_memory <- 5000
  withr::defer(the$most_values_in_memory <- old)
  for (formula in list(y ~ a * g, survival::Surv(time, status) ~ a * g)) {
    table <- solve_for(formula, many, weights = w, subset = b > 0.1)
    stream <- solve_for(formula, csv_of(many), weights = w, subset = b > 0.1)
    expect_equal(tidy(stream), tidy(table), tolerance = 1e-6)
    expect_identical(nobs(stream), nobs(table))
    threaded <- withr::with_options(
      list(tenterhook.threads = 3), solve_for(formula, many, weights = w, subset = b > 0.1)
    )
    expect_identical(coef(threaded), coef(table))
  }
  expect_equal(
    predict(stream, many[1:3, ], type = "time"), predict(table, many[1:3, ], type = "time"),
    tolerance = 1e-6
  )
  expect_refused(fitted(stream), "fitted on a table", "unavailable")
})

test_that("hooks see each iteration, and can stop the solver", {
  record <- recorder("loss")
  model <- solve_for(count ~ a + g, data, poisson(), hooks = record$hook)
  losses <- unlist(record$results())
  expect_identical(length(losses), as.integer(steps_of(model)))
  expect_true(all(diff(losses) <= 0))
  expect_equal(losses[[length(losses)]], evaluate(model, data)$average_loss)
  stopped <- solve_for(count ~ a + g, data, poisson(), hooks = hook_stop_at_step(1))
  expect_refused(vcov(stopped), "did not reach", "unavailable")
})

test_that("what the user states about training is honoured", {
  is_solved <- function(model = linear_regressor(), ...) {
    training_history(quietly(fit(model, y ~ a, data = data, ...)))$stop_reason == "converged"
  }
  expect_true(is_solved(validation = 0))
  expect_false(is_solved(linear_regressor(optimizer = "Adam")))
  expect_false(is_solved(epochs = 2))
  bins <- column_embedding(column_bucketized(column_numeric("a"), c(45, 55)), 2)
  expect_false(is_solved(linear_regressor(bins)))
  expect_false(is_solved(batch_size = 64))
  expect_false(is_solved(patience = 2))
  expect_false(is_solved(validation = 0.2))
  expect_false(is_solved(hooks = hook_early_stopping("average_loss", 2)))
})

test_that("a solved model can be stored, trained on and used for a warm start", {
  directory <- withr::local_tempdir()
  formula <- count ~ poly(a, 2) * g + offset(log(exposure))
  model <- quietly(
    fit(linear_regressor(model_dir = directory, family = poisson()), formula, data = data)
  )
  for (copy in list(unserialize(serialize(model, NULL)), load_estimator(directory))) {
    expect_identical(tidy(copy), tidy(model))
    expect_identical(predict(copy, data[1, ]), predict(model, data[1, ]))
    expect_identical(deviance(copy), deviance(model))
    expect_refused(residuals(copy), "needs the data", "unavailable")
  }
  plain <- withr::local_tempdir()
  solved <- quietly(fit(linear_regressor(model_dir = plain), y ~ a, data = data))
  warm <- linear_regressor(optimizer = optimizer_sgd(0), warm_start_from = plain)
  expect_equal(
    coef(quietly(fit(warm, y ~ a, data = data, epochs = 1))), coef(solved), tolerance = 1e-5
  )
  quietly(train(model, input_fn(formula, data = data)))
  expect_refused(vcov(model), "has solved", "unavailable")
})

test_that("update(), print(), summary() and plot() serve a solved model", {
  model <- solve_for(count ~ a + g, data, poisson(), weights = w)
  updated <- update(model, . ~ . - g + b, subset = a > 45)
  expect_like(
    updated, glm(count ~ a + b, poisson, data, weights = w, subset = a > 45, control = tight)
  )
  expect_snapshot(summary(model))
  expect_snapshot(
    quietly(fit(linear_classifier(), factor(am, labels = c("no", "yes")) ~ wt, data = mtcars))
  )
  withr::local_pdf(NULL)
  expect_invisible(plot(model))
  expect_identical(graphics::par("usr")[[4]] > 4, TRUE)
})

test_that("an exact fit sets a wild value apart, as lm() would with a column that marks it", {
  wild <- transform(mtcars, wt = replace(wt, 1, 1e12))
  expect_warning(model <- solve_for(mpg ~ wt, wild), "far from the others")
  expect_equal(coef(model)[1:2], coef(lm(mpg ~ wt, mtcars[-1, ])))
})
