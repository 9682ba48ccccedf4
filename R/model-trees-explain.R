#' Explain each prediction of boosted trees
#'
#' `feature_contributions()` says how far each column moved each row's prediction. The
#' contributions and the `.baseline` add up to the linear predictor, which for squared error is the
#' prediction. There are two methods:
#'
#' * `"path"`: on a row's way down a tree, each split's change in the value goes to the column that
#'   it split on. This is quick, but gives too little to the splits near the root.
#' * `"shap"`: the exact Shapley values of the columns, known as TreeSHAP. A column that is left out
#'   sends the row both ways at its splits, in proportion to the sums of the second derivatives that
#'   went each way in training. Trees that release 1.0.0 grew lack those sums, and are refused.
#'
#' @param object A trained [boosted_trees_classifier()] or [boosted_trees_regressor()].
#' @param new_data A data frame or a dataset, as for [predict()][predict.tenterhook_estimator].
#' @param method A string: `"path"` or `"shap"`.
#' @returns A tibble with the `.row`, the `.baseline` and a column for each feature column. With
#'   more than two classes or one output, it has a row for each `.output`.
#' @seealso [feature_importances()] and [partial_dependence()], which serve any model.
#' @examples
#' model <- fit(boosted_trees_regressor(), mpg ~ ., data = mtcars)
#' feature_contributions(model, mtcars[1:2, ], method = "shap")
#' @export
feature_contributions <- function(object, new_data, method = "path") {
  check_trained_trees(object)
  check_given(new_data)
  check_choice(method, c("path", "shap"))
  model <- replace(state_of(object)$model, "explains_by_shap", method == "shap")
  object <- copy_estimator(object, model = model)
  response <- state_of(object)$model$response
  fetch <- function(prediction) list(the$graph$get_tensor_by_name("contributions"))
  input <- prediction_input(object, from_arrow(new_data))
  parts <- predict_arrays(object, input, response$main_key, split = fetch)$arrays[[1]]
  rows <- dim(parts)[[1]]
  outputs <- dim(parts)[[3]]
  columns <- lapply(seq_len(dim(parts)[[2]]), function(j) {
    as.vector(t(matrix(parts[, j, ], rows, outputs)) * (response$scaling$scale %||% 1))
  })
  baseline <- columns[[length(columns)]] + (response$scaling$center %||% 0)
  labels <- output_names(response, state_of(object)$blueprint$labels)
  offsets <- state_of(object)$model$offsets
  if (length(offsets) > 0 && is_stream(input)) {
    abort_argument("With an offset, {.arg new_data} must be a data frame.")
  }
  place <- drop_null(list(
    .row = rep(seq_len(rows), each = outputs),
    .output = if (outputs > 1) rep(labels[seq_len(outputs)], rows), .baseline = baseline,
    .offset = if (length(offsets) > 0) rep(offsets_in(input, offsets), each = outputs)
  ))
  columns <- c(place, stats::setNames(columns[-length(columns)], tree_column_names(object)))
  tibble::new_tibble(stats::setNames(columns, make.unique(names(columns))), nrow = rows * outputs)
}

#' @rawNamespace S3method(training_importances, tenterhook_tree_model, gain_importances)
gain_importances <- function(model, object) {
  check_trained_trees(object)
  names <- tree_column_names(object)
  summary <- .Call(cpp_trees_summary, weights_of(object))
  if (length(summary$gains) != length(names)) {
    abort_as("checkpoint_mismatch", "The trained trees were grown on other feature columns.")
  }
  new_importances(list(
    feature = names, importance = summary$gains / max(sum(summary$gains), 1e-300),
    splits = as.integer(summary$splits)
  ))
}

check_trained_trees <- function(object) {
  check_estimator(object)
  if (!inherits(state_of(object)$model, "tenterhook_tree_model")) {
    abort_argument("{.arg object} must be a model of boosted trees.")
  }
  check_trained(object)
  check_has_columns(state_of(object)$model)
}

tree_column_names <- function(object) {
  vapply(state_of(object)$model$columns, `[[`, "", "name", USE.NAMES = FALSE)
}
