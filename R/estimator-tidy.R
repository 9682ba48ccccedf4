# Predictions for a data frame, as tidymodels shapes them.

predict_table <- function(object, data, type, hooks) {
  model <- object$estimator$model
  types <- if (is_canned(object)) {
    if (canned_task(model) == "classifier") c("class", "prob") else "numeric"
  }
  if (!is.null(type)) {
    if (is.null(types)) abort_argument("A custom estimator has no {.arg type} of prediction.")
    check_choice(type, types)
  }
  type <- type %||% types[1]
  keys <- c(class = "class_ids", prob = "probabilities", numeric = "predictions")[type]
  input <- new_input(table_features(object, data))
  arrays <- predict_arrays(object, input, if (!is.null(type)) unname(keys), hooks)$arrays
  columns <- switch(type %||% "custom",
    class = {
      labels <- class_labels(object)
      list(.pred_class = factor(labels[arrays[[1]] + 1], labels))
    },
    prob = matrix_as_columns(arrays[[1]], class_labels(object)[seq_len(model$head$n_classes)]),
    numeric = if (model$head$label_dimension == 1) {
      list(.pred = as.double(arrays[[1]]))
    } else {
      matrix_as_columns(arrays[[1]], output_names(object))
    },
    stats::setNames(lapply(arrays, drop_single_column), paste0(".pred_", names(arrays)))
  )
  tibble::new_tibble(columns, nrow = NROW(columns[[1]]))
}

drop_single_column <- function(x) if (NROW(x) == length(x)) as.vector(x) else x

matrix_as_columns <- function(x, names) {
  x <- matrix(as.double(x), ncol = length(names))
  stats::setNames(lapply(seq_along(names), function(j) x[, j]), paste0(".pred_", names))
}

# The label of each class, and after those any levels of the response that had no class.
class_labels <- function(object) {
  head <- object$estimator$model$head
  seen <- object$estimator$schema$labels
  labels <- head$vocabulary %||% seen$levels %||% if (isTRUE(seen$is_logical)) c("FALSE", "TRUE")
  ids <- seq_len(head$n_classes) - 1
  make.unique(c(labels, as.character(ids[ids >= length(labels)])))
}

output_names <- function(object) {
  count <- object$estimator$model$head$label_dimension
  names <- object$estimator$schema$labels$names
  if (length(names) == count && !anyDuplicated(names)) names else as.character(seq_len(count))
}

feature_keys <- function(object) {
  state <- object$estimator
  if (is_canned(object)) model_keys(state$model) else names(state$schema$features)
}

# The model's features, from a table that has them or the columns from which its formula makes them.
table_features <- function(object, data, arg = "new_data") {
  if (is_canned(object)) check_has_columns(object$estimator$model)
  keys <- feature_keys(object)
  if (is.matrix(data)) {
    names <- colnames(data)
    is_whole <- has_one_plain_feature(object) && length(names) != 1 && !keys %in% names
    data <- if (is_whole) stats::setNames(list(data), keys) else matrix_columns(data, arg)
  }
  check_that(data, is.list(data), "a data frame, a named list or a matrix", arg)
  data <- as.list(data)
  if (is.null(keys)) data else table_columns(keys, data, object$estimator$terms, arg)
}

computes_features <- function(object) any(feature_keys(object) %in% names(object$estimator$terms))

has_one_plain_feature <- function(object) {
  length(feature_keys(object)) == 1 && !computes_features(object)
}
