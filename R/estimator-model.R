# What differs between kinds of model.

# Gives the input's `features` (a named list), `labels` and `weights` as engine columns, and the
# `keys` of all the features that the model may read. `schema` is what it first saw, or NULL.
encode_input <- function(model, input, mode, schema) UseMethod("encode_input")

# Builds the model in the current graph. `tensors` has the parts that encode_input() gave.
build_spec <- function(model, tensors, schema, mode, config) UseMethod("build_spec")

describe_model <- function(model) UseMethod("describe_model")

# Brings the estimator `object` to the weights from which its training starts.
take_up_weights <- function(model, object) UseMethod("take_up_weights")

#' @export
take_up_weights.default <- function(model, object) {
  state <- object$estimator
  if (!isTRUE(state$starts_afresh)) return(catch_up(object))
  state$starts_afresh <- NULL
  if (!is.null(output_dir(object))) set_checkpoints_aside(output_dir(object), default_series, 0)
}

#' @export
encode_input.tenterhook_custom_model <- function(model, input, mode, schema) {
  encode_as_given(input, mode != "infer" && length(input$response) > 0, schema)
}

# Each column in its own type.
encode_as_given <- function(input, has_labels, schema = NULL) {
  # A model that takes its features as a matrix must get them in the order that it learned.
  features <- input$features[order(match(names(input$features), names(schema$features)))]
  list(
    keys = names(features),
    features = Map(encode_feature, features, names(features), known_features(schema, features)),
    labels = if (has_labels) encode_response(response_column(input), schema$labels)
  )
}

known_features <- function(schema, features) {
  as.list(schema$features)[match(names(features), names(schema$features))]
}

#' @export
build_spec.tenterhook_custom_model <- function(model, tensors, schema, mode, config) {
  frame <- list2env(list(
    model_fn = model$model_fn, features = new_features(tensors$features), labels = tensors$labels,
    mode = mode, params = model$params %||% list(), config = config
  ))
  declared <- names(formals(model$model_fn))
  passed <- if ("..." %in% declared) model_fn_arguments else intersect(model_fn_arguments, declared)
  arguments <- stats::setNames(lapply(passed, as.symbol), passed)
  spec <- do.call("model_fn", arguments, envir = frame)
  if (!inherits(spec, "tenterhook_estimator_spec")) {
    abort_argument("{.arg model_fn} must return an {.fn estimator_spec}, not {describe(spec)}.")
  }
  if (spec$mode != mode) {
    abort_argument("{.arg model_fn} was called in mode {.val {mode}}, but its spec is for
                    {.val {spec$mode}}.")
  }
  spec
}

#' @export
describe_model.tenterhook_custom_model <- function(model) "A tenterhook custom estimator"
