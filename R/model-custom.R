# A model that the user's function builds. What it reads is discovered as that function runs.

custom_model <- function(model_fn, params) {
  new_model(
    "tenterhook_custom_model", model_fn = model_fn, params = params, response = model_fn_response()
  )
}

model_fn_arguments <- c("features", "labels", "mode", "params", "config")

check_model_fn_arguments <- function(model_fn) {
  declared <- formals(model_fn)
  required <- names(declared)[vapply(declared, is_missing, logical(1))]
  unknown <- setdiff(required, c(model_fn_arguments, "..."))
  if (length(unknown) > 0) {
    abort_argument(c(
      "{.arg model_fn} has the unknown argument{?s} {.arg {unknown}}.",
      i = "It can take {.arg {model_fn_arguments}}."
    ))
  }
}

#' @rawNamespace S3method(describe_model, tenterhook_custom_model, describe_custom_model)
describe_custom_model <- function(model) "A tenterhook custom estimator"

#' @rawNamespace S3method(value_views, tenterhook_custom_model, views_as_given)
views_as_given <- function(model, input, blueprint, mode) {
  # A model that takes its features as a matrix must get them in the order that it learned.
  keys <- names(input$features)
  keys <- keys[order(match(keys, names(blueprint$features)))]
  has_labels <- mode != "infer" && length(input$response) > 0
  c(lapply(keys, new_view, "values"), if (has_labels) list(labels = label_view(model$response)))
}

#' @rawNamespace S3method(build_spec, tenterhook_custom_model, build_custom_spec)
build_custom_spec <- function(model, batch, config) {
  mode <- batch$mode
  frame <- list2env(list(
    model_fn = model$model_fn, features = new_features(batch_features(batch)),
    labels = custom_labels(batch), mode = mode, params = model$params %||% list(),
    config = config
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
  discover_required_values(batch, spec)
  spec
}

#' @rawNamespace S3method(checked_blueprint, tenterhook_custom_model, discover_blueprint)
discover_blueprint <- function(model, object, input) prepare_run(object, input, "train")$blueprint
