#' Families of responses
#'
#' A family says what kind of thing a model predicts, and so which loss it minimizes. Any family
#' works with linear models, networks and trees, under both [train()] and
#' [fit()][fit.tenterhook_estimator]. Give it to a constructor as `family`. See
#' `vignette("families")`.
#'
#' | Regressors take | Response | `predict()` gives | Metric |
#' |---|---|---|---|
#' | `gaussian()`, the default | Numbers | The mean | `average_loss` |
#' | `poisson()`, `quasipoisson()` | At least 0 | The mean | `deviance` |
#' | `family_negative_binomial()` | At least 0 | The mean | `deviance` |
#' | `family_tweedie()` | At least 0 | The mean | `deviance` |
#' | `Gamma("log")` | Above 0 | The mean | `deviance` |
#' | `binomial()`, `quasibinomial()` | 0 to 1, or two counts | The probability | `deviance` |
#' | `family_huber()` | Numbers | A robust centre | `average_loss` |
#' | `family_quantile()` | Numbers | Each quantile | `pinball_loss` |
#' | `family_cox()` | `Surv(time, status)` | The relative risk | `concordance` |
#' | `family_aft()` | `Surv(time, status)` | The typical time | `concordance` |
#' | `family_custom()` | Numbers | The `inverse_link` | `average_loss` |
#'
#' | Classifiers take | Response | Metrics |
#' |---|---|---|
#' | `family_ordinal()` | Classes, in order | `accuracy`, `mean_absolute_error` of the ranks |
#' | `family_multi_label()` | Columns of 0 and 1 | Those of two classes, over all the labels |
#'
#' R's families must have their usual link: the identity for `gaussian()`, the logit for
#' `binomial()`, and otherwise the logarithm. Two counts are `cbind(successes, failures)`. A metric
#' is a mean over the rows, so `deviance` is that of `glm()` divided by their total weight.
#'
#' The loss is half the deviance, if the family has a deviance and no parameters of its own. For a
#' negative binomial, survival or ordinal model, the loss is minus the log-likelihood.
#'
#' @section Survival:
#' A `Surv()` response must be right-censored. Its default family is `family_cox()`, which uses
#' Efron's rule for ties. While a Cox model trains on batches, an event is compared with the others
#' of its batch, or of its replica's share; [evaluate()] compares all the rows. When training ends,
#' one more pass estimates the baseline hazard, which times and curves need.
#'
#' A Cox model's time is the mean up to the last time that it saw. That of `family_aft()` is the
#' exponential of the linear predictor, as `survreg()` gives it.
#'
#' @param power A number, from 1 to 3: the power of the mean to which the variance is proportional.
#'   Between 1 and 2, the response can be exactly 0. From 2 on, it must be above 0.
#' @param theta A positive number, for a variance of `mu + mu^2 / theta`. `NULL` learns it.
#' @param delta A positive number: the error, in the units of the response, beyond which the loss
#'   grows only linearly.
#' @param levels Distinct numbers between 0 and 1. The predictions of a row are sorted, so that they
#'   never cross.
#' @param distribution A string: `"weibull"`, `"exponential"`, `"lognormal"` or `"loglogistic"`.
#' @param loss A function of `labels` and `logits`, two tensors with a row for each example. It is
#'   written with ops, and returns the loss of each row. The logits are the linear predictor.
#' @param inverse_link A function that turns the logits into predictions of the same shape, or
#'   `NULL` to predict the logits.
#' @returns A family.
#' @examples
#' counts <- fit(linear_regressor(family = poisson()), breaks ~ wool * tension, data = warpbreaks)
#' summary(counts)
#'
#' set.seed(1)
#' bands <- family_quantile(c(0.1, 0.5, 0.9))
#' model <- fit(boosted_trees_regressor(family = bands), eruptions ~ waiting, data = faithful)
#' predict(model, data.frame(waiting = c(50, 80)))
#'
#' own <- family_custom(function(labels, logits) exp(logits) - labels * logits, inverse_link = exp)
#' coef(fit(linear_regressor(family = own), breaks ~ wool, data = warpbreaks))
#'
#' family_tweedie(1.5)
#' family_negative_binomial()
#' family_huber(2)
#' family_cox()
#' family_aft("lognormal")
#' family_ordinal()
#' family_multi_label()
#' @name families
#' @export
family_tweedie <- function(power = 1.5) {
  check_number(power, min = 1, max = 3)
  new_family("tweedie", power = as.double(power))
}

#' @rdname families
#' @export
family_negative_binomial <- function(theta = NULL) {
  check_number(theta, above = 0, max = 1e12, allow_null = TRUE)
  new_family("negative_binomial", theta = if (!is.null(theta)) as.double(theta))
}

#' @rdname families
#' @export
family_huber <- function(delta = 1) {
  check_number(delta, above = 0)
  new_family("huber", delta = as.double(delta))
}

#' @rdname families
#' @export
family_quantile <- function(levels = 0.5) {
  is_valid <- are_numbers(levels) && length(levels) %in% 1:1000 && all(levels > 0 & levels < 1) &&
    !anyDuplicated(signif(levels, 12))
  check_that(levels, is_valid, "up to 1,000 distinct numbers between 0 and 1", "levels")
  new_family("quantile", levels = sort(as.double(levels)))
}

#' @rdname families
#' @export
family_cox <- function() new_family("cox")

#' @rdname families
#' @export
family_aft <- function(distribution = "weibull") {
  check_choice(distribution, c("weibull", "exponential", "lognormal", "loglogistic"))
  new_family("aft", distribution = unname(distribution))
}

#' @rdname families
#' @export
family_ordinal <- function() new_family("ordinal")

#' @rdname families
#' @export
family_multi_label <- function() new_family("multi_label")

#' @rdname families
#' @export
family_custom <- function(loss, inverse_link = NULL) {
  check_function(loss, c("labels", "logits"))
  check_function(inverse_link, "logits", allow_null = TRUE)
  new_family("custom", loss = loss, inverse_link = inverse_link)
}

# A family is plain data, so that a checkpoint can hold it. canned_response() gives it its meaning.
new_family <- function(.name, ...) {
  structure(list(name = .name, settings = drop_null(list(...))), class = "tenterhook_family")
}

glm_links <- c(
  gaussian = "identity", poisson = "log", quasipoisson = "log", Gamma = "log", binomial = "logit",
  quasibinomial = "logit"
)

# Takes a family in any form that glm() does, or one of ours. NULL stays NULL.
as_family <- function(x) {
  if (is_string(x) && x %in% names(glm_links)) x <- getExportedValue("stats", x)
  if (is.function(x) && !any(vapply(formals(x), is_missing, NA))) x <- x()
  if (is.null(x) || inherits(x, "tenterhook_family")) return(x)
  check_that(x, inherits(x, "family"), "a family, such as `poisson()` or `family_cox()`", "family")
  if (!x$family %in% names(glm_links)) {
    abort_argument(c(
      "{.arg family} can't be {.val {x$family}}.",
      i = "See {.code ?families} for those that can be used."
    ))
  }
  link <- glm_links[[x$family]]
  if (!identical(x$link, link)) {
    abort_argument(c(
      "The {.arg family} {x$family} can't have the {x$link} link.",
      i = "Use {.code {x$family}(\"{link}\")}, or write the loss with {.fn family_custom}."
    ))
  }
  new_family(x$family)
}

#' @export
format.tenterhook_family <- function(x, ...) {
  settings <- vapply(Filter(is.atomic, x$settings), format_setting, "")
  details <- if (length(settings) > 0) paste0(" (", toString(paste(names(settings), settings)), ")")
  paste0(chartr("_", " ", x$name), details)
}

#' @export
print.tenterhook_family <- function(x, ...) {
  cat("<family: ", format(x), ">\n", sep = "")
  invisible(x)
}
