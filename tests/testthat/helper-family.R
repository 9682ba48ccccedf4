# Rows with two numbers, a factor whose levels are not in alphabetical order, weights, an exposure,
# and a response of each kind.
family_data <- function(n = 400, seed = 1) {
  withr::local_seed(seed)
  data <- data.frame(
    a = rnorm(n, 50, 10), b = runif(n),
    g = factor(sample(c("z", "m", "k"), n, TRUE), c("z", "m", "k")),
    w = sample(1:3, n, TRUE), exposure = runif(n, 0.5, 2)
  )
  link <- 0.04 * (data$a - 50) + data$b - 0.5 * (data$g == "m")
  lifetime <- rweibull(n, 1.5, 20 * exp(-link / 1.5))
  censoring <- runif(n, 5, 40)
  successes <- rbinom(n, 10, plogis(link))
  cbind(
    data, y = 3 * link + rt(n, 4), count = rnbinom(n, 3, mu = data$exposure * exp(1 + link)),
    amount = rgamma(n, 2, 2 / exp(5 + link)), successes, failures = 10 - successes,
    share = successes / 10, time = ceiling(pmin(lifetime, censoring)),
    status = as.integer(lifetime < censoring), event = rbinom(n, 1, plogis(link)),
    other = rbinom(n, 1, plogis(-link)),
    grade = cut(link + rlogis(n), c(-Inf, -1, 0.5, 1.5, Inf), c("poor", "fair", "good", "best"))
  )
}

# For each family: the constructor's task, the family, and the left side of a formula.
family_cases <- function() {
  case <- function(family, response, task = "regressor", ...) {
    list(family = family, response = response, task = task, arguments = list(...))
  }
  own <- family_custom(function(labels, logits) exp(logits) - labels * logits, exp)
  list(
    poisson = case(poisson(), "count"), gamma = case(Gamma("log"), "amount"),
    tweedie = case(family_tweedie(1.4), "count"),
    negative_binomial = case(family_negative_binomial(), "count"),
    binomial = case(binomial(), "cbind(successes, failures)"), huber = case(family_huber(), "y"),
    quantile = case(family_quantile(c(0.2, 0.5, 0.9)), "y"),
    cox = case(family_cox(), "survival::Surv(time, status)"),
    weibull = case(family_aft(), "survival::Surv(time, status)"),
    lognormal = case(family_aft("lognormal"), "survival::Surv(time, status)"),
    ordinal = case(family_ordinal(), "grade", "classifier", n_classes = 4),
    multi_label = case(family_multi_label(), "cbind(event, other)", "classifier"),
    custom = case(own, "count")
  )
}

case_model <- function(case, kind, ...) {
  arguments <- c(if (kind == "dnn") list(hidden_units = 8), case$arguments, list(...))
  do.call(paste0(kind, "_", case$task), c(arguments, list(family = case$family)))
}

case_formula <- function(case, right = "a + b + g") as.formula(paste(case$response, "~", right))

solve_for <- function(formula, data, family = NULL, ...) {
  quietly(fit(linear_regressor(family = family), formula, data = data, ...))
}

# Compares the estimates that are not a baseline, in order, with those of a reference.
expect_estimates <- function(model, estimates, errors = NULL, tolerance = 1e-6) {
  table <- tidy(model)
  table <- table[!table$estimate %in% 0, ]
  expect_equal(table$estimate, unname(estimates), tolerance = tolerance)
  if (!is.null(errors)) expect_equal(table$std.error, unname(errors), tolerance = 1e-4)
}

expect_like <- function(model, reference, ...) {
  expect_estimates(model, coef(reference), sqrt(diag(vcov(reference))), ...)
}

tight <- list(epsilon = 1e-13, maxit = 100)
