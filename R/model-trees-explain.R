#' Explain boosted trees
#'
#' `feature_importances()` says how much each feature column's splits lowered the training loss.
#' That favours columns with many distinct values, which have more splits to choose from.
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
#' @param x The result of `feature_importances()`.
#' @param n A whole number: the most columns to plot.
#' @param ... Not used.
#' @returns `feature_importances()` returns a tibble, the most important first, of each `feature`,
#'   its share of the gain as `importance`, and its number of `splits`.
#'
#'   `feature_contributions()` returns a tibble with the `.row`, the `.baseline` and a column for
#'   each feature column. With more than two classes or one output, it has a row for each `.output`.
#' @examples
#' model <- fit(boosted_trees_regressor(), mpg ~ ., data = mtcars)
#' importances <- feature_importances(model)
#' importances
#' plot(importances)
#' feature_contributions(model, mtcars[1:2, ], method = "shap")
#' @export
feature_importances <- function(object) {
  check_trained_trees(object)
  names <- tree_column_names(object)
  summary <- .Call(cpp_trees_summary, weights_of(object))
  if (length(summary$gains) != length(names)) {
    abort_as("checkpoint_mismatch", "The trained trees were grown on other feature columns.")
  }
  ranked <- order(-summary$gains)
  tibble::new_tibble(class = "tenterhook_importances", nrow = length(names), list(
    feature = names[ranked], importance = summary$gains[ranked] / max(sum(summary$gains), 1e-300),
    splits = as.integer(summary$splits[ranked])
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

#' @rdname feature_importances
#' @export
plot.tenterhook_importances <- function(x, n = 20, ...) {
  check_dots_unused(...)
  shown <- most_important(x, n)
  labels <- shown$feature
  label_inches <- min(max(graphics::strwidth(labels, "inches")), graphics::par("fin")[[1]] / 2)
  old <- graphics::par(mai = c(0.9, label_inches + 0.4, 0.3, 0.3))
  on.exit(graphics::par(old))
  graphics::barplot(
    shown$importance, names.arg = labels, horiz = TRUE, las = 1, col = "steelblue", border = NA,
    xlab = "Share of the gain", xlim = range(pretty(c(0, max(x$importance, 0.01))))
  )
  invisible(x)
}

# The least first, as bars are drawn from the bottom.
most_important <- function(importances, n) {
  check_count(n)
  importances[rev(utils::head(order(-importances$importance), n)), ]
}

#' @rdname feature_importances
#' @export
feature_contributions <- function(object, new_data, method = "path") {
  check_trained_trees(object)
  check_given(new_data)
  check_choice(method, c("path", "shap"))
  model <- replace(state_of(object)$model, "explains_by_shap", method == "shap")
  object <- copy_estimator(object, model = model)
  response <- state_of(object)$model$response
  fetch <- function(prediction) list(the$graph$get_tensor_by_name("contributions"))
  input <- prediction_input(object, new_data)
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
