# Predictions for a data frame, as tidymodels shapes them.

predict_table <- function(object, data, type, hooks, as_iterable = FALSE, eval_time = NULL) {
  state <- state_of(object)
  response <- state$model$response
  if (!is.null(type)) {
    if (is.null(response$types)) {
      abort_argument("A custom estimator has no {.arg type} of prediction.")
    }
    check_choice(type, names(response$types))
  }
  type <- type %||% names(response$types)[1]
  present <- function(arrays, ...) {
    columns <- if (is.null(type)) {
      stats::setNames(lapply(arrays, drop_single_column), paste0(".pred_", names(arrays)))
    } else {
      derive_predictions(response, unname(arrays), type, object, eval_time)
    }
    tibble::new_tibble(columns, nrow = NROW(columns[[1]]))
  }
  key <- if (!is.null(type)) response$types[[type]]
  split <- if (!is.null(type)) function(x) split_prediction(response, x, type)
  input <- prediction_input(object, data)
  if (as_iterable) return(iterate_predictions(object, input, key, hooks, split, present))
  is_small <- !is_stream(input) && input$rows <= input$batch_size && length(hooks) == 0
  prepared <- if (is_small && !is.null(type)) cached_predictor(object, key)
  # The graph splits a large result, which R would have to copy.
  if (is.null(prepared)) return(present(predict_arrays(object, input, key, hooks, split)$arrays))
  scores <- cpp_predictor_run(prepared$plain_reader, input$features)
  present(split(scores %||% score_encoded(object, key, prepared, input)))
}

prediction_input <- function(object, data) {
  if (!is_dataset(data)) return(new_input(table_features(object, data)))
  keys <- names(table_features(object, data$.sample$data))
  table_input(data, keys, NULL, state_of(object)$blueprint$terms, "new_data")
}

# Small tables keep their compiled model until its weights or its device's settings change. Returns
# NULL on a GPU, where the cache would hold the device's memory.
cached_predictor <- function(object, key) {
  settings <- model_device_settings(state_of(object))
  if (settings$device == "gpu") return(NULL)
  cache <- .Call(cpp_weights_cache, weights_of(object))
  if (!identical(cache[[key]]$settings, settings)) {
    cache[[key]] <- list2env(list(settings = settings), parent = emptyenv())
  }
  cache[[key]]
}

drop_single_column <- function(x) if (NROW(x) == length(x)) as.vector(x) else x

feature_keys <- function(object) {
  state <- state_of(object)
  state$model$keys %||% names(state$blueprint$features)
}

# Returns the model's features, from a table that has them or what its formula makes them from.
table_features <- function(object, data, arg = "new_data") {
  state <- state_of(object)
  check_has_columns(state$model)
  keys <- feature_keys(object)
  data <- with_positional_names(data, state$model$origin$fitted_on$unnamed_columns, arg)
  if (is_sparse(data) || sparse_key %in% keys) {
    data <- sparse_table(data, keys, state$blueprint, arg)
  }
  if (is.matrix(data)) {
    names <- colnames(data)
    is_whole <- has_one_plain_feature(object) && length(names) != 1 && !keys %in% names
    data <- if (is_whole) stats::setNames(list(data), keys) else matrix_columns(data, arg)
  }
  check_that(data, is.list(data), "a data frame, a named list or a matrix", arg)
  data <- as.list(data)
  if (is.null(keys)) data else table_columns(keys, data, state$blueprint$terms, arg)
}

computes_features <- function(object) {
  any(feature_keys(object) %in% names(state_of(object)$blueprint$terms))
}

has_one_plain_feature <- function(object) {
  length(feature_keys(object)) == 1 && !computes_features(object)
}
