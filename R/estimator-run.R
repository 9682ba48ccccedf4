# The steps that train(), evaluate() and predict() share: build the graph, check the data against
# it, and hand both to the engine.

# Gives the list that the engine's entry points take, but for its hooks.
prepare_run <- function(object, input, mode, schema = object$estimator$schema) {
  state <- object$estimator
  if (mode != "infer" && input$rows == 0) abort_data("The input has no rows.")
  collect_garbage_if_grown()
  columns <- encode_input(state$model, input, mode, schema)
  schema <- schema %||% schema_of(columns)

  graph <- new_graph()
  notes <- graph$.notes
  notes$mode <- mode
  notes$has_input <- TRUE
  notes$unseen_features <- setdiff(names(columns$features), names(schema$features))
  batch <- declare_batch(graph, columns)
  spec <- with_graph(graph, {
    global_step()
    build_spec(state$model, batch$tensors, schema, mode, state$config)
  })
  checked <- check_columns(columns, graph, batch$tensors$features, spec)
  list(
    mode = mode, graph = graph$.handle, graph_object = graph, spec = spec, schema = schema,
    batch = batch$handle, input = table_of(input, checked$columns),
    incomplete = checked$incomplete, batches = count_batches(input),
    weights = weights_of(object), seed = state$seed, threads = threads_of(state$config),
    history = cpp_history_new(), output_dir = output_dir(object),
    is_whole_model = !inherits(object, "tf_custom_estimator")
  )
}

# What the engine makes a source from.
table_of <- function(input, columns) {
  list(
    data = lapply(flatten_parts(columns), `[[`, "values"), rows = input$rows,
    batch_size = input$batch_size, num_epochs = input$num_epochs, shuffle = input$shuffle,
    separates_epochs = isTRUE(input$separates_epochs)
  )
}

# What later inputs are read against: the order of the features, and the levels of any codes.
schema_of <- function(columns) {
  list(
    features = lapply(columns$features, function(column) list(levels = column$levels)),
    labels = if (!is.null(columns$labels)) {
      list(levels = columns$labels$levels, vocabulary = columns$labels$vocabulary)
    }
  )
}

flatten_parts <- function(columns) {
  c(unname(columns$features), drop_null(columns[c("labels", "weights")]))
}

declare_batch <- function(graph, columns) {
  flat <- flatten_parts(columns)
  batch <- cpp_batch_declare(graph$.handle, flat)
  tensors <- stats::setNames(batch$tensors, names(flat))
  features <- stats::setNames(tensors[seq_along(columns$features)], names(columns$features))
  for (i in seq_along(features)) {
    cpp_graph_alias(features[[i]], paste0("features/", names(features)[[i]]))
  }
  labels <- if (!is.null(columns$labels)) tensors[["labels"]]
  if (!is.null(labels)) cpp_graph_alias(labels, "labels")
  weights <- if (!is.null(columns$weights)) tensors[["weights"]]
  parts <- list(features = features, labels = labels, weights = weights)
  list(handle = batch$handle, tensors = parts)
}

# Stops at a missing value that the model would read and has no default for. In prediction, notes
# the rows instead, by column, as `incomplete`, and gives them a harmless value.
check_columns <- function(columns, graph, features, spec) {
  predicting <- spec$mode == "infer"
  roots <- spec[if (predicting) "predictions" else c("loss", "train_op", "eval_metric_ops")]
  is_read <- cpp_batch_is_used(graph$.handle, features, unlist(roots, use.names = FALSE))
  declared <- graph$.notes$feature_columns
  has_default <- Filter(function(column) !is.null(column$default_value), declared)
  for (column in declared) check_whole(columns$features[[column$key]], column$dtype)
  if (!is.null(columns$labels)) check_complete(columns$labels, can_have_default = FALSE)

  incomplete <- list()
  for (i in which(is_read & !names(features) %in% column_keys_of(has_default))) {
    column <- columns$features[[i]]
    if (!predicting) check_complete(column, can_have_default = TRUE)
    rows <- if (predicting) missing_rows(column)
    if (length(rows) == 0) next
    incomplete[[column$name]] <- rows
    columns$features[[i]]$values[is.na(column$values)] <- 0L
  }
  list(columns = columns, incomplete = incomplete)
}

check_whole <- function(column, dtype) {
  if (dtype %in% float_dtypes || is.null(column)) return(invisible())
  row <- first_bad_row(column$values != trunc(column$values))
  if (!is.na(row)) {
    abort_data("Column {.var {column$name}} is declared {dtype}, but row {row} is not whole.")
  }
}
