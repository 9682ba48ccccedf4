#' Start from another model's weights
#'
#' A warm start gives a new model the weights of a trained one. Give these settings, or just a path,
#' to an estimator as `warm_start_from`. They apply only to a model that has not trained yet. The
#' global step and the optimizer start afresh.
#'
#' Frozen layers and the statistics of batch normalization are copied too. Those that the
#' checkpoint lacks, or has in another shape, keep their initial values, and a warning names them.
#' A single number that is not trained, such as a counter or a setting, is copied only if a pattern
#' other than `".*"` matches it.
#'
#' Weights are copied as they are. You get a warning if they were trained on levels in another
#' order, or on another scale: [fit()] standardises by its own data, and [train()] does not.
#'
#' @param path A string: a model directory or a checkpoint's prefix.
#' @param vars A character vector of regular expressions. The variables whose names match any are
#'   copied. The trainable ones must be in the checkpoint with the same shape.
#' @returns The settings.
#' @examples
#' input <- input_fn(mpg ~ wt, data = mtcars, num_epochs = 50)
#' first <- dnn_regressor(c(8, 4), column_numeric("wt"))
#' train(first, input)
#' second <- dnn_regressor(
#'   c(8, 6), column_numeric("wt"),
#'   warm_start_from = warm_start_settings(model_dir(first), vars = "hiddenlayer_0")
#' )
#' train(second, input)
#' @export
warm_start_settings <- function(path, vars = ".*") {
  is_pattern <- function(x) !inherits(try(suppressWarnings(grepl(x, "")), TRUE), "try-error")
  are_strings <- is.character(vars) && length(vars) > 0 && !anyNA(vars)
  check_that(vars, are_strings && all(vapply(vars, is_pattern, NA)), "regular expressions", "vars")
  new_settings("warm_start_settings", path = as_absolute_path(path), vars = vars)
}

as_warm_start <- function(warm_start_from) {
  if (is_string(warm_start_from)) return(warm_start_settings(warm_start_from))
  check_inherits(
    warm_start_from, "tenterhook_warm_start_settings", "a path or `warm_start_settings()`",
    allow_null = TRUE
  )
  warm_start_from
}

warm_start <- function(run, state) {
  settings <- state$warm_start
  source <- load_checkpoint(settings$path)
  trainable <- vapply(run$graph_object$get_collection("trainable_variables"), tensor_name, "")
  chosen <- trainable[matches_any(trainable, settings$vars)]
  untrained <- untrained_weights(run$graph_object, trainable, settings$vars)
  if (length(chosen) + length(untrained) == 0) {
    abort_as("not_found", "No variable of the model matches {.val {settings$vars}}.")
  }
  shapes <- .Call(cpp_weights_shapes, source$weights)
  absent <- setdiff(chosen, names(shapes))
  if (length(absent) > 0) {
    abort_as("checkpoint_mismatch", "The checkpoint {.path {source$prefix}} lacks {.var {absent}}.")
  }
  for (variable in run$graph_object$get_collection("trainable_variables")) {
    .Call(cpp_weights_convert, source$weights, variable)
  }
  chosen <- c(chosen, stored_among(untrained, source))
  chosen <- variables_to_copy(state$model, chosen, names(shapes))
  warn_of_reordered_levels(source, run$blueprint)
  if (!identical(standardisation_of(state$model$origin), standardisation_of(source$origin))) {
    warn_user(paste(
      "The weights of", source$prefix, "are for data on another scale than this model's,",
      "as `fit()` standardises by its own data. The model won't start with the same predictions."
    ))
  }
  .Call(cpp_weights_copy, source$weights, run$weights, chosen)
  inform_user("Took {length(chosen)} variable{?s} from {.path {source$prefix}}.")
}

matches_any <- function(names, patterns) {
  Reduce(`|`, lapply(patterns, grepl, names), logical(length(names)))
}

# Returns the model's variables that `patterns` ask for and no optimizer trains, by name.
untrained_weights <- function(graph, trainable, patterns) {
  variables <- graph$get_collection("variables")
  names <- names(variables) <- vapply(variables, tensor_name, "")
  is_wanted <- ifelse(
    vapply(variables, rank_of, 0L) == 0,
    matches_any(names, setdiff(patterns, ".*")), matches_any(names, patterns)
  )
  variables[is_wanted & !names %in% trainable & !is_training_state(names)]
}

# Returns the names of the `variables` that the checkpoint can fill, and warns of the others.
stored_among <- function(variables, source) {
  fits <- vapply(variables, function(x) .Call(cpp_weights_can_fill, source$weights, x), NA)
  if (!all(fits)) {
    warn_user(c(
      paste0(
        "The checkpoint ", source$prefix, " has no values that fit ",
        toString(sprintf("`%s`", names(variables)[!fits]), width = 400), "."
      ),
      i = "Each starts from its initial value, and a frozen layer keeps that."
    ))
  }
  names(variables)[fits]
}

warn_of_reordered_levels <- function(source, blueprint) {
  differs <- function(a, b) setequal(a$levels, b$levels) && !identical(a$levels, b$levels)
  is_reordered <- function(key) differs(source$blueprint$features[[key]], blueprint$features[[key]])
  reordered <- c(
    if (differs(source$blueprint$labels, blueprint$labels)) "the labels",
    sprintf("`%s`", Filter(is_reordered, names(blueprint$features)))
  )
  if (length(reordered) == 0) return(invisible())
  warn_user(paste0(
    "The checkpoint ", source$prefix, " has the levels of ", toString(reordered),
    " in another order, so the weights that belong to a level are misplaced."
  ))
}
