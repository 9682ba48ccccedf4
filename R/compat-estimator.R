# tfestimators' scripts find a model's directory as `model$estimator$model_dir`. The state has that
# field only if the user chose the directory, so `$estimator` gives a view that also knows the
# temporary one.

#' @export
`$.tenterhook_estimator` <- function(x, name) {
  if (name != "estimator") return(NextMethod())
  structure(list(x), class = "tenterhook_estimator_state")
}

#' @export
`$.tenterhook_estimator_state` <- function(x, name) {
  object <- .subset2(x, 1)
  if (name == "model_dir") model_dir(object) else .subset2(object, "estimator")[[name]]
}

#' @export
`$<-.tenterhook_estimator_state` <- function(x, name, value) { # nolint: object_name_linter.
  state <- .subset2(.subset2(x, 1), "estimator")
  state[[name]] <- value
  state
}

#' @export
print.tenterhook_estimator_state <- function(x, ...) {
  print_summary("estimator state", format_settings(list(model_dir = x$model_dir)))
  invisible(x)
}
