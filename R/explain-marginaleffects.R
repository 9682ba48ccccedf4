# Methods for marginaleffects, and for insight, through which it reads a model's formula and data.
# Its standard errors come from predicting again with each coefficient moved a little.

register_with_marginaleffects <- function() {
  classes <- union(getOption("marginaleffects_model_classes"), "tenterhook_estimator")
  options(marginaleffects_model_classes = classes)
}

#' @rawNamespace S3method(marginaleffects::get_predict, tenterhook_estimator, predict_for_effects)
predict_for_effects <- function(model, newdata = effects_data(model), type = "response", ...) {
  # parsnip's own names for the response are "numeric" and "prob".
  check_choice(type, c("response", "link", main_type(state_of(model)$model$response)))
  numbers <- predicted_numbers(model, newdata, if (type == "link") type)
  outputs <- colnames(numbers)
  list2DF(drop_null(list(
    rowid = newdata[["rowid"]][row(numbers)],
    group = if (length(outputs) > 1) factor(outputs, unique(outputs))[col(numbers)],
    estimate = c(numbers)
  )))
}

#' @rawNamespace S3method(marginaleffects::get_vcov, tenterhook_estimator, covariance_for_effects)
covariance_for_effects <- function(model, vcov = NULL, ...) {
  is_default <- is.null(vcov) || isTRUE(vcov)
  if (isFALSE(vcov) || (is_default && !is.null(reason_for_no_errors(model)))) return(NULL)
  check_has_errors(model)
  names <- effects_parameters(model)$Parameter
  if (is_default) return(stats::vcov(model)[names, names, drop = FALSE])
  is_valid <- is.matrix(vcov) && all(names %in% intersect(rownames(vcov), colnames(vcov)))
  check_that(vcov, is_valid, "a flag, or a matrix with the names of `vcov(model)`,", "vcov")
  vcov[names, names, drop = FALSE]
}

#' @rawNamespace S3method(insight::get_parameters, tenterhook_estimator, effects_parameters)
effects_parameters <- function(x, ...) {
  if (is.null(solution_of(x))) return(data.frame(Parameter = character(), Estimate = numeric()))
  found <- estimates_of(x)
  names <- estimate_names(list(output = found$outputs, term = found$terms))
  is_estimated <- !is.na(found$estimates)
  data.frame(Parameter = names[is_estimated], Estimate = found$estimates[is_estimated])
}

#' @rawNamespace S3method(marginaleffects::set_coef, tenterhook_estimator, with_estimates)
with_estimates <- function(model, coefs, ...) {
  check_has_errors(model)
  found <- estimates_of(model)
  places <- match(names(coefs), estimate_names(list(output = found$outputs, term = found$terms)))
  is_valid <- are_numbers(coefs) && length(places) == length(coefs) && !anyNA(places)
  check_that(coefs, is_valid, "numbers with the names of the model's coefficients", "coefs")
  estimates <- replace(found$estimates, places, coefs)
  changes <- estimates - found$estimates
  coefficients <- as.matrix(stats::coef(model))
  is_coefficient <- seq_along(changes) <= length(coefficients)
  moved <- snapshot_of(model)
  has_parameters <- !all(is_coefficient)
  move_coefficients(moved, matrix(changes[is_coefficient], nrow(coefficients)), has_parameters)
  if (has_parameters) set_response_parameters(moved, estimates[!is_coefficient])
  moved
}

# Adds `changes`, on the scale of the data, to the coefficients of a linear model.
move_coefficients <- function(object, changes, has_parameters) {
  model <- state_of(object)$model
  terms <- coefficient_terms(model, object)
  changes[is.na(changes)] <- 0
  has_intercept <- !isFALSE(model$response$has_intercept)
  if (!has_intercept) changes <- rbind(0, changes)
  changes <- changes / rep(model$response$scaling$scale %||% 1, each = nrow(changes))
  # With no intercept and no cutpoints, the linear predictor stays 0 at the features' means.
  if (has_intercept || has_parameters) {
    changes[1, ] <- changes[1, ] + colSums(changes * terms$center)
  }
  changes <- changes * terms$scale
  names <- paste0(vapply(model$linear$columns, `[[`, "", "name"), "/weights")
  weights <- variable_value(object, paste0("linear/linear_model/", c("bias_weights", names)))
  owners <- rep(seq_along(weights), lengths(weights) / ncol(changes))
  weights[] <- lapply(seq_along(weights), function(i) weights[[i]] + c(changes[owners == i, ]))
  replace_weights(object, weights)
}

# set_weights() would void the record of the solution, which says which coefficients are aliased.
replace_weights <- function(object, weights) {
  .Call(cpp_weights_set, weights_of(object), weights, NULL)
}

# The engine maps its own parameters to the natural ones, so Newton's method finds the way back.
set_response_parameters <- function(object, natural) {
  raw <- stored_values(object, "head/parameters")
  intercept <- intercept_of(object)
  for (iteration in 1:50) {
    gaps <- natural - natural_parameters(object, raw, intercept)
    if (all(abs(gaps) <= 1e-14 * (1 + abs(natural) + abs(intercept)))) {
      return(replace_weights(object, list("head/parameters" = array(raw))))
    }
    slopes <- parameter_slopes(object, raw)[, -1, drop = FALSE]
    if (!isTRUE(rcond(slopes) > 1e-14)) break
    raw <- raw + solve(slopes, gaps)
  }
  abort_argument("{.arg coefs} has values that the family's own parameters can't take.")
}

#' @rawNamespace S3method(insight::get_data, tenterhook_estimator, effects_data)
effects_data <- function(x, ...) {
  chunk <- tryCatch(fitted_chunk(x, "get_data"), tenterhook_unavailable = function(error) NULL)
  if (is.null(chunk) || sparse_key %in% names(chunk$data)) return(NULL)
  structure(chunk$data, row.names = .set_row_names(as.integer(chunk$rows)), class = "data.frame")
}

# Returns the names of the data's own columns behind some of a model's `keys`.
source_columns <- function(object, keys) {
  terms <- state_of(object)$blueprint$terms
  unique(as.character(unlist(lapply(keys, function(key) terms[[key]]$columns %||% key))))
}

#' @rawNamespace S3method(insight::find_predictors, tenterhook_estimator, effects_predictors)
effects_predictors <- function(x, flatten = FALSE, ...) {
  columns <- source_columns(x, feature_keys(x))
  if (flatten) columns else list(conditional = columns)
}

#' @rawNamespace S3method(insight::find_response, tenterhook_estimator, effects_response)
effects_response <- function(x, combine = TRUE, ...) {
  source_columns(x, state_of(x)$blueprint$labels$keys)
}

#' @rawNamespace S3method(insight::find_weights, tenterhook_estimator, effects_weights)
effects_weights <- function(x, ...) state_of(x)$model$weight_column$key

# marginaleffects looks here for calls of factor(), whose columns it compares level by level.
#' @rawNamespace S3method(insight::find_terms, tenterhook_estimator, effects_terms)
effects_terms <- function(x, flatten = FALSE, ...) {
  blueprint <- state_of(x)$blueprint
  parts <- lapply(feature_keys(x), function(key) {
    term <- blueprint$terms[[key]]
    if (is.null(term$learned$parts)) key else vapply(interaction_parts(term$code), part_label, "")
  })
  terms <- list(response = blueprint$labels$keys, conditional = unique(unlist(parts)))
  if (flatten) unlist(terms, use.names = FALSE) else terms
}
