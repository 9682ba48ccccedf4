# Predictions for a data frame, as tidymodels shapes them.

predict_table <- function(object, data, type, hooks, as_iterable = FALSE) {
  model <- object$estimator$model
  types <- if (is_canned(object)) {
    if (canned_task(model) == "classifier") c("class", "prob") else "numeric"
  }
  if (!is.null(type)) {
    if (is.null(types)) abort_argument("A custom estimator has no {.arg type} of prediction.")
    check_choice(type, types)
  }
  type <- type %||% types[1]
  present <- function(arrays, ...) {
    columns <- if (is.null(type)) {
      stats::setNames(lapply(arrays, drop_single_column), paste0(".pred_", names(arrays)))
    } else {
      name_predictions(object, unname(arrays), type)
    }
    tibble::new_tibble(columns, nrow = NROW(columns[[1]]))
  }
  if (!is.null(type) && !as_iterable && !is_dataset(data)) {
    return(present(canned_columns(object, data, type, hooks)))
  }
  input <- prediction_input(object, data)
  key <- if (!is.null(type)) type_keys[[type]]
  split <- if (!is.null(type)) type_splitter(type)
  if (as_iterable) return(iterate_predictions(object, input, key, hooks, split, present))
  present(predict_arrays(object, input, key, hooks, split)$arrays)
}

prediction_input <- function(object, data) {
  if (!is_dataset(data)) return(new_input(table_features(object, data)))
  keys <- names(table_features(object, data$.sample$data))
  table_input(data, keys, NULL, object$estimator$terms, "new_data")
}

type_keys <- c(class = "class_ids", prob = "probabilities", numeric = "predictions")

# Gives a vector for each class or output. Class ids count from 1.
type_splitter <- function(type) {
  if (type == "class") return(function(x) list(x[, 1] + 1L))
  function(x) lapply(seq_len(dim(x)[[2]]), function(j) x[, j])
}

canned_columns <- function(object, data, type, hooks) {
  key <- type_keys[[type]]
  split <- type_splitter(type)
  cache <- prediction_cache(object)
  input <- new_input(table_features(object, data, keys = cache$keys))
  if (length(hooks) > 0 || input$rows > input$batch_size || cache$settings$device == "gpu") {
    # The graph splits a large result, which R would have to copy.
    return(unname(predict_arrays(object, input, key, hooks, split)$arrays))
  }
  prepared <- cache[[key]] <- cache[[key]] %||% new.env(parent = emptyenv())
  scores <- cpp_predictor_run(prepared$plain_reader, input$features)
  split(scores %||% score_encoded(object, key, prepared, input))
}

# Keeps the compiled model for small tables, until its weights or its device's settings change.
prediction_cache <- function(object) {
  cache <- cpp_weights_cache(weights_of(object))
  settings <- model_device_settings(object$estimator)
  if (!identical(cache$settings, settings)) {
    rm(list = names(cache), envir = cache)
    check_has_columns(object$estimator$model)
    cache$keys <- feature_keys(object)
    cache$settings <- settings
  }
  cache
}

name_predictions <- function(object, columns, type) {
  if (type == "class") {
    codes <- as.integer(columns[[1]])
    return(list(.pred_class = structure(codes, levels = class_labels(object), class = "factor")))
  }
  suffixes <- if (type == "prob") class_labels(object) else output_names(object)
  suffixes <- if (length(columns) > 1) paste0("_", suffixes[seq_along(columns)])
  names(columns) <- paste0(".pred", suffixes)
  lapply(columns, as.double)
}

drop_single_column <- function(x) if (NROW(x) == length(x)) as.vector(x) else x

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
table_features <- function(object, data, arg = "new_data", keys = NULL) {
  if (is.null(keys) && is_canned(object)) check_has_columns(object$estimator$model)
  keys <- keys %||% feature_keys(object)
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
