# The responses of a regressor that predicts a mean through a link: counts, amounts and proportions.

tweedie_response <- function(family, args, ..., scaling = NULL) {
  power <- switch(family$name, tweedie = family$settings$power, Gamma = 2, 1)
  unit <- exp((scaling$center %||% 0) * (2 - power))
  new_number_response(
    c("tenterhook_tweedie", "tenterhook_log_link"), args, ..., scaling = scaling, power = power,
    mean_link = "log", inference = new_inference(2, family$name != "poisson", unit)
  )
}

negative_binomial_response <- function(family, args, ...) {
  new_number_response(
    c("tenterhook_negative_binomial", "tenterhook_log_link"), args, ..., mean_link = "log",
    inference = new_inference()
  )
}

binomial_response <- function(family, args, ...) {
  new_number_response(
    "tenterhook_binomial", args, ..., mean_link = "logit",
    inference = new_inference(2, family$name != "binomial")
  )
}

#' @rawNamespace S3method(encode_labels, tenterhook_log_link, encode_amounts)
encode_amounts <- function(response, column, seen) {
  values <- label_numbers(column)
  if (isTRUE(response$power >= 2)) {
    check_label_range(response, column, values <= 0, "numbers above 0")
  } else {
    check_label_range(response, column, values < 0, "numbers of at least 0")
  }
  NextMethod()
}

#' @rawNamespace S3method(range_of_labels, tenterhook_log_link, any_amount)
any_amount <- function(response) c(0, Inf)

#' @rawNamespace S3method(labels_to_profile, tenterhook_log_link, amounts_and_offsets)
amounts_and_offsets <- function(response, column, offset) {
  cbind(as.matrix(label_numbers(column))[, 1], exp(offset))
}

# The logits then start near the logarithm of the overall rate.
#' @rawNamespace S3method(learn_scaling, tenterhook_log_link, log_rate_scaling)
log_rate_scaling <- function(response, profile, name) {
  center <- suppressWarnings(-diff(log(moments_of(profile)$center)))
  list(center = if (is.finite(center)) center else 0, scale = 1)
}

#' @rawNamespace S3method(engine_response, tenterhook_log_link, log_link_for_engine)
log_link_for_engine <- function(response, seen) {
  center <- response$scaling$center
  list(kind = if (is.null(response$power)) "negative_binomial" else "tweedie", settings = list(
    power = response$power, theta = response$family$settings$theta, center = center,
    needs_float64 = has_float64_labels(response)
  ))
}

#' @rawNamespace S3method(observed_values, tenterhook_tweedie, observed_amounts)
observed_amounts <- function(response, column, object) {
  power <- response$power
  deviances <- function(y, mu, weights) {
    low <- 1 - power
    high <- 2 - power
    2 * weights * (y^high / (low * high) - y * mu^low / low + mu^high / high)
  }
  model <- if (power == 1) stats::poisson() else if (power == 2) stats::Gamma()
  model <- model %||% list(variance = function(mu) mu^power, dev.resids = deviances)
  list(observed = label_numbers(column), model = model)
}

#' @rawNamespace S3method(log_likelihood, tenterhook_tweedie, tweedie_log_likelihood)
tweedie_log_likelihood <- function(response, loss, rows) {
  if (!response$family$name %in% c("poisson", "Gamma")) return(NULL)
  y <- rows$observed
  if (response$power == 1) {
    return(sum(rows$weights * (y * log(pmax(y, 1e-300)) - y - lgamma(y + 1))) - loss)
  }
  # As glm() does, this takes the mean deviance for the dispersion.
  shape <- sum(rows$weights) / (2 * loss)
  sum(rows$weights * (shape * log(shape) - shape - lgamma(shape) - log(y))) - shape * loss
}

#' @rawNamespace S3method(name_parameters, tenterhook_negative_binomial, name_theta)
name_theta <- function(response, values, intercept, seen) c(theta = values)

#' @rawNamespace S3method(observed_values, tenterhook_negative_binomial, observed_counts)
observed_counts <- function(response, column, object) {
  theta <- response$family$settings$theta %||% response_parameters(object)[["theta"]]
  deviances <- function(y, mu, weights) {
    2 * weights * (y * log(pmax(y, 1e-300) / mu) - (y + theta) * log((y + theta) / (mu + theta)))
  }
  model <- list(variance = function(mu) mu + mu^2 / theta, dev.resids = deviances)
  list(observed = label_numbers(column), model = model)
}

# Returns the share of successes in each row, and the number of trials.
binomial_labels <- function(response, column) {
  values <- label_numbers(column)
  if (NCOL(values) > 2) {
    abort_data("The response {.var {column$name}} has {NCOL(values)} columns, but {.fn binomial}
                takes proportions or {.code cbind(successes, failures)}.")
  }
  if (NCOL(values) == 1) {
    check_label_range(response, column, values < 0 | values > 1, "proportions from 0 to 1")
    return(cbind(as.double(values), 1))
  }
  check_label_range(response, column, values < 0, "counts of at least 0")
  trials <- as.double(values[, 1]) + values[, 2]
  cbind(ifelse(trials > 0, values[, 1] / trials, 0), trials, deparse.level = 0)
}

#' @rawNamespace S3method(encode_labels, tenterhook_binomial, encode_proportions)
encode_proportions <- function(response, column, seen) {
  column$values <- conform_feature(column$values, column$name, seen)
  new_column(column$name, binomial_labels(response, column), label_dtype(response), "labels")
}

#' @rawNamespace S3method(range_of_labels, tenterhook_binomial, any_proportion)
any_proportion <- function(response) c(0, 1)

#' @rawNamespace S3method(labels_to_profile, tenterhook_binomial, no_label_profile)
no_label_profile <- function(response, column, offset) NULL

#' @rawNamespace S3method(engine_response, tenterhook_binomial, binomial_for_engine)
binomial_for_engine <- function(response, seen) list(kind = "binomial", settings = list())

#' @rawNamespace S3method(observed_values, tenterhook_binomial, observed_proportions)
observed_proportions <- function(response, column, object) {
  labels <- binomial_labels(response, column)
  list(observed = labels[, 1], trials = labels[, 2], model = stats::binomial())
}

# As in glm(), the weights of plain proportions are their numbers of trials.
#' @rawNamespace S3method(log_likelihood, tenterhook_binomial, binomial_log_likelihood)
binomial_log_likelihood <- function(response, loss, rows) {
  if (response$inference$has_dispersion) return(NULL)
  has_trials <- any(rows$trials > 1)
  trials <- round(if (has_trials) rows$trials else rows$weights)
  best <- stats::dbinom(round(trials * rows$observed), trials, rows$observed, log = TRUE)
  sum(if (has_trials) rows$weights * best else best) - loss
}
