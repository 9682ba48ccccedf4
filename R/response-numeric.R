# The responses of a regressor whose loss depends on the error alone, and what all regressors share.

# `dimension` is the number of the labels' columns, and `outputs` that of the predictions'.
new_number_response <- function(class, args, ..., dimension = 1, outputs = dimension,
                                label = outputs, keys = c("logits", "predictions"),
                                types = c(numeric = "predictions")) {
  check_size(args$label_dimension, arg = "label_dimension")
  if (!args$label_dimension %in% c(1, dimension)) {
    abort_argument("The family {format(args$family)} needs a {.arg label_dimension} of 1.")
  }
  new_response(
    c(class, "tenterhook_numbers"), ..., label = label, keys = keys, main_key = "predictions",
    types = types, dimension = dimension, outputs = outputs
  )
}

numeric_response <- function(family, args, ..., scaling = NULL) {
  new_number_response(
    "tenterhook_gaussian", args, ..., dimension = args$label_dimension, keys = "predictions",
    link_key = "predictions", scaling = scaling, curvature = 2,
    mean_link = if (isTRUE(args$label_dimension == 1)) "identity",
    inference = new_inference(1, has_dispersion = TRUE, unit = (scaling$scale %||% 1)^2)
  )
}

huber_response <- function(family, args, ...) {
  new_number_response("tenterhook_huber", args, ..., keys = "predictions", link_key = "predictions")
}

quantile_response <- function(family, args, ...) {
  new_number_response("tenterhook_quantiles", args, ..., outputs = length(family$settings$levels))
}

#' @rawNamespace S3method(encode_labels, tenterhook_numbers, encode_numbers)
encode_numbers <- function(response, column, seen) {
  encoded <- encode_response(number_column(column), seen, label_dtype(response))
  if (prod(encoded$shape) != response$dimension) {
    abort_data("The response {.var {column$name}} has {prod(encoded$shape)} column{?s}, but
                {.arg label_dimension} is {response$dimension}.")
  }
  encoded$shape <- response$dimension
  encoded
}

# A factor's codes are a response only for squared error under train(), as they are in TensorFlow.
number_column <- function(column, takes_factor = TRUE) {
  values <- column$values <- codes_as_numbers(column$values, column$name)
  what <- if (is.character(values)) {
    "holds strings"
  } else if (inherits(values, "Surv")) {
    "is a survival time, which needs `family_cox()` or `family_aft()`"
  } else if (is.factor(values) && !takes_factor) {
    "is a factor, which needs a classifier"
  }
  if (is.null(what)) return(column)
  abort_data("A regressor needs a numeric response, but {.var {column$name}} {what}.")
}

label_numbers <- function(column) {
  as_numbers(number_column(column, takes_factor = FALSE)$values, column$name)
}

has_float64_labels <- function(response) {
  isTRUE(response$is_precise) || needs_float64(response$scaling)
}

label_dtype <- function(response) if (has_float64_labels(response)) "float64" else "float32"

#' @rawNamespace S3method(engine_response, tenterhook_numbers, numbers_for_engine)
numbers_for_engine <- function(response, seen) {
  name <- response$family$name %||% "gaussian"
  settings <- response$family$settings
  if (!is.null(settings$levels)) settings$levels <- as.array(settings$levels)
  list(kind = if (name == "gaussian") "numeric" else name, settings = c(
    list(outputs = as.integer(response$dimension), needs_float64 = has_float64_labels(response)),
    lapply(response$scaling, as.array), settings
  ))
}

#' @rawNamespace S3method(labels_to_profile, tenterhook_numbers, labels_less_offset)
labels_less_offset <- function(response, column, offset) {
  if (identical(offset, 0)) label_numbers(column) else label_numbers(column) - offset
}

#' @rawNamespace S3method(learn_scaling, tenterhook_gaussian, gaussian_scaling)
gaussian_scaling <- function(response, profile, name) response_scaling(profile, name)

# These losses are meant for wild values, which must then not set the scale.
#' @rawNamespace S3method(learn_scaling, tenterhook_numbers, robust_scaling)
robust_scaling <- function(response, profile, name) {
  moments_of(profile, drops_wild = TRUE)[c("center", "scale")]
}

#' @rawNamespace S3method(with_label_arguments, tenterhook_gaussian, with_label_dimension)
with_label_dimension <- function(response, args, column, scaling) {
  args$label_dimension <- args$label_dimension %||% length(scaling$center)
  args
}

#' @rawNamespace S3method(with_label_arguments, tenterhook_numbers, with_same_arguments)
with_same_arguments <- function(response, args, column, scaling) args

#' @rawNamespace S3method(output_names, tenterhook_numbers, number_names)
number_names <- function(response, seen) {
  is_usable <- length(seen$names) == response$dimension && !anyDuplicated(seen$names) &&
    all(nzchar(seen$names))
  if (is_usable) seen$names else as.character(seq_len(response$dimension))
}

#' @rawNamespace S3method(output_names, tenterhook_quantiles, quantile_names)
quantile_names <- function(response, seen) as.character(response$family$settings$levels)

#' @rawNamespace S3method(observed_values, tenterhook_numbers, observed_numbers)
observed_numbers <- function(response, column, object) list(observed = label_numbers(column))

#' @rawNamespace S3method(observed_values, tenterhook_gaussian, observed_gaussian)
observed_gaussian <- function(response, column, object) {
  list(observed = label_numbers(column), model = stats::gaussian(), usual_type = "response")
}

#' @rawNamespace S3method(range_of_labels, tenterhook_gaussian, any_number)
#' @rawNamespace S3method(range_of_labels, tenterhook_huber, any_number)
#' @rawNamespace S3method(range_of_labels, tenterhook_own_loss, any_number)
any_number <- function(response) if (response$dimension == 1) c(-Inf, Inf)

#' @rawNamespace S3method(has_normal_errors, tenterhook_gaussian, errors_are_normal)
errors_are_normal <- function(response) TRUE

#' @rawNamespace S3method(log_likelihood, tenterhook_gaussian, gaussian_log_likelihood)
gaussian_log_likelihood <- function(response, loss, rows) {
  log_weights <- if (rows$is_weighted) sum(log(rows$weights[rows$weights > 0])) else 0
  (log_weights - rows$count * (log(2 * pi * loss / rows$count) + 1)) / 2
}

#' @rawNamespace S3method(augmenting_columns, tenterhook_numbers, residual_column)
residual_column <- function(response, object, data, predicted) {
  blueprint <- state_of(object)$blueprint
  name <- blueprint$labels$keys %||% blueprint$labels$names
  if (length(name) != 1 || length(predicted) != 1) return(list())
  sources <- if (name %in% names(data)) name else blueprint$terms[[name]]$columns %||% name
  if (!all(sources %in% names(data))) return(list())
  columns <- table_columns(name, as.list(data), blueprint$terms, "new_data")
  values <- as_plain_response(columns)[[1]]
  if (!is.numeric(values)) return(list())
  observed <- observed_values(response, list(name = name, values = values), object)$observed
  if (length(observed) == nrow(data)) list(.resid = as.vector(observed) - predicted$.pred)
}
