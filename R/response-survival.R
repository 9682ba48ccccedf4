# The responses of a regressor that predicts how long it is until an event.

# `link_direction` is 1 if a larger linear predictor means a longer time, and otherwise -1.
new_survival_response <- function(class, args, ...) {
  new_number_response(
    c(class, "tenterhook_survival"), args, ..., ranked_metrics = "concordance",
    types = c(numeric = "predictions", time = "logits", survival = "logits"),
    inference = new_inference()
  )
}

cox_response <- function(family, args, ...) {
  new_survival_response("tenterhook_cox", args, ..., has_intercept = FALSE, link_direction = -1)
}

aft_response <- function(family, args, ...) {
  new_survival_response("tenterhook_aft", args, ..., link_direction = 1)
}

# Returns a matrix of the times, and of 1 for an event or 0 for a censored time.
survival_labels <- function(response, column) {
  values <- column$values
  if (!inherits(values, "Surv")) {
    abort_data("The family {format(response$family)} needs a response such as
                {.code Surv(time, status)}, which {.var {column$name}} is not.")
  }
  if (!identical(attr(values, "type"), "right")) {
    abort_data("The response {.var {column$name}} is of type {.val {attr(values, 'type')}}, but only
                right-censored times can be used.")
  }
  matrix(as.double(unclass(values)), ncol = 2)
}

#' @rawNamespace S3method(encode_labels, tenterhook_survival, encode_times)
encode_times <- function(response, column, seen) {
  new_column(column$name, survival_labels(response, column), "float64", "labels")
}

#' @rawNamespace S3method(encode_labels, tenterhook_aft, encode_positive_times)
encode_positive_times <- function(response, column, seen) {
  times <- survival_labels(response, column)[, 1]
  check_label_range(response, list(name = column$name, values = times), times <= 0, "times above 0")
  NextMethod()
}

#' @rawNamespace S3method(labels_to_profile, tenterhook_survival, times_and_events)
times_and_events <- function(response, column, offset) survival_labels(response, column)

#' @rawNamespace S3method(labels_to_profile, tenterhook_aft, log_times_and_events)
log_times_and_events <- function(response, column, offset) {
  labels <- survival_labels(response, column)
  cbind(suppressWarnings(log(labels[, 1])) - offset, labels[, 2])
}

typical_time <- function(profile, name) {
  centers <- moments_of(profile)$center
  if (centers[[2]] == 0) abort_data("The response {.var {name}} has no event.")
  centers[[1]]
}

#' @rawNamespace S3method(learn_scaling, tenterhook_cox, cox_scaling)
cox_scaling <- function(response, profile, name) list(time = typical_time(profile, name))

#' @rawNamespace S3method(learn_scaling, tenterhook_aft, aft_scaling)
aft_scaling <- function(response, profile, name) {
  list(center = typical_time(profile, name), scale = 1)
}

#' @rawNamespace S3method(engine_response, tenterhook_survival, survival_for_engine)
survival_for_engine <- function(response, seen) {
  center <- response$scaling$center %||% response$scaling$time
  list(kind = response$family$name, settings = c(response$family$settings, center = center))
}

#' @rawNamespace S3method(name_parameters, tenterhook_aft, name_log_scale)
name_log_scale <- function(response, values, intercept, seen) c("Log(scale)" = values)

#' @rawNamespace S3method(augmenting_columns, tenterhook_survival, event_time_column)
event_time_column <- function(response, object, data, predicted) {
  suppressWarnings(stats::predict(object, data, type = "time"), "tenterhook_warning")
}

#' @rawNamespace S3method(observed_values, tenterhook_aft, observed_times)
observed_times <- function(response, column, object) {
  list(observed = survival_labels(response, column)[, 1])
}

#' @rawNamespace S3method(observed_values, tenterhook_cox, no_observed_values)
no_observed_values <- function(response, column, object) NULL

# The solver's weights had a mean of 1, which shows in each sum over those at risk.
#' @rawNamespace S3method(log_likelihood, tenterhook_cox, partial_log_likelihood)
partial_log_likelihood <- function(response, loss, rows) {
  if (!rows$is_weighted) return(-loss)
  events <- survival_labels(response, rows$column)[, 2]
  -loss - sum(rows$weights * events) * log(sum(rows$weights) / rows$count)
}

#' @rawNamespace S3method(derive_predictions, tenterhook_survival, survival_predictions)
survival_predictions <- function(response, columns, type, object, eval_time) {
  if (!type %in% c("time", "survival")) return(NextMethod())
  link <- as.double(columns[[1]])
  curves <- survival_curves(response, object)
  if (type == "time") return(list(.pred_time = curves$time(link)))
  chances <- outer(eval_time, link, curves$survival)
  list(.pred = lapply(seq_along(link), function(row) {
    cells <- list(.eval_time = as.double(eval_time), .pred_survival = chances[, row])
    tibble::new_tibble(cells, nrow = length(eval_time))
  }))
}

# Returns the functions `survival(time, link)` and `time(link)` of a trained model.
survival_curves <- function(response, object) UseMethod("survival_curves")

#' @export
survival_curves.tenterhook_aft <- function(response, object) {
  scale <- exp(response_parameters(object)[["Log(scale)"]] %||% 0)
  tail <- switch(response$family$settings$distribution,
    lognormal = function(z) stats::pnorm(-z),
    loglogistic = function(z) stats::plogis(-z),
    function(z) exp(-exp(z))
  )
  list(survival = function(time, link) tail((log(pmax(time, 0)) - link) / scale), time = exp)
}

#' @export
survival_curves.tenterhook_cox <- function(response, object) {
  baseline <- fitted_values(object, "baseline")
  if (is.null(baseline)) {
    abort_as("not_found", c(
      "These weights have no baseline hazard, which is estimated when a run of training ends.",
      i = "Train the model on to an end, or predict the relative risk."
    ))
  }
  times <- baseline[c(TRUE, FALSE)]
  hazards <- c(0, baseline[c(FALSE, TRUE)])
  start <- min(times[[1]], 0)
  log_hazards <- log(hazards[seq_along(times)])
  mean_time <- function(link) start + sum(diff(c(start, times)) * exp(-exp(link + log_hazards)))
  list(
    survival = function(time, link) exp(-exp(link + log(hazards[findInterval(time, times) + 1]))),
    time = function(link) smooth_values(mean_time, link)
  )
}

# Gives a smooth but costly function of each of `x`, through a spline if they are many.
smooth_values <- function(fn, x) {
  distinct <- sort(unique(x[is.finite(x)]))
  if (length(distinct) <= 1000) return(vapply(distinct, fn, 0)[match(x, distinct)])
  knots <- distinct[spread_places(length(distinct), 500)]
  knots <- sort(unique(c(knots, seq(knots[[1]], max(knots), length.out = 500))))
  knots <- knots[c(TRUE, diff(knots) > 1e-9 * diff(range(knots)))]
  replace(x, is.finite(x), stats::splinefun(knots, vapply(knots, fn, 0))(x[is.finite(x)]))
}

# Estimates the cumulative hazard at each distinct time, as survfit() does for Efron's rule.
#' @rawNamespace S3method(finishing_step, tenterhook_cox, baseline_step)
baseline_step <- function(response, object, input) {
  function(session) {
    sums <- sum_over_rows(object, input, function(link, column, weights) {
      labels <- survival_labels(response, column)
      risks <- weights * exp(link)
      events <- labels[, 2] * (weights > 0)
      cbind(labels[, 1], risks, events * risks, events * weights, events)
    })
    at_risk <- rev(cumsum(rev(sums[, 2])))
    slots <- rep(seq_len(nrow(sums)), sums[, 5])
    gone <- (sequence(sums[, 5]) - 1) / sums[slots, 5]
    jumps <- sums[slots, 4] / sums[slots, 5] / (at_risk[slots] - gone * sums[slots, 3])
    hazards <- c(0, cumsum(jumps))[cumsum(sums[, 5]) + 1]
    is_kept <- sums[, 5] > 0 | seq_along(hazards) == length(hazards)
    baseline <- rbind(sums[, 1], hazards)[, is_kept]
    if (all(is.finite(baseline))) keep_fitted_values(object, "baseline", baseline)
  }
}
