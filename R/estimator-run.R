# The steps that train(), evaluate() and predict() share: build the graph, check the data against
# it, and hand both to the engine.

# Gives the list that the engine's entry points take, but for its hooks.
prepare_run <- function(object, input, mode, schema = object$estimator$schema) {
  state <- object$estimator
  if (mode != "infer" && input$rows == 0) abort_data("The input has no rows.")
  collect_garbage_if_grown()
  input <- with_learned_terms(input, schema$terms)
  columns <- encode_input(state$model, input, mode, schema)
  schema <- schema %||% schema_of(input, columns)

  graph <- new_graph()
  notes <- graph$.notes
  notes$mode <- mode
  notes$has_input <- TRUE
  notes$is_trained <- trained_steps(object) > 0
  notes$unseen_features <- setdiff(columns$keys, names(schema$features))
  notes$vocabularies <- schema$vocabularies %||% list(learned = list(), fingerprints = list())
  notes$trained_fingerprints <- schema$vocabularies$fingerprints
  batch <- declare_batch(graph, columns)
  late <- new.env(parent = emptyenv())
  tensors <- batch$tensors
  tensors$features <- link_sources(tensors$features, input, columns$keys, schema, graph, late)
  spec <- with_graph(graph, {
    global_step()
    build_spec(state$model, tensors, schema, mode, state$config)
  })
  if (length(notes$vocabularies$fingerprints) > 0) schema$vocabularies <- notes$vocabularies

  columns$features <- mark_required(columns$features, graph, batch$tensors$features, spec)
  if (!is.null(columns$labels)) check_complete(columns$labels, can_have_default = FALSE)
  checked <- check_required(c(flatten_parts(columns), late$columns), mode)
  list(
    mode = mode, graph = graph$.handle, graph_object = graph, spec = spec, schema = schema,
    batch_handles = c(list(batch$handle), late$batches), columns = checked$columns,
    input = table_of(input, checked$columns), terms = input$terms,
    incomplete = checked$incomplete, batches = count_batches(input),
    weights = weights_of(object), seed = state$seed,
    device_settings = device_settings(state$config),
    history = cpp_history_new(), output_dir = output_dir(object), is_whole_model = is_canned(object)
  )
}

# What the engine makes a source from.
table_of <- function(input, columns) {
  list(
    data = lapply(columns, `[[`, "values"), rows = input$rows,
    batch_size = input$batch_size, num_epochs = input$num_epochs, shuffle = input$shuffle,
    separates_epochs = isTRUE(input$separates_epochs)
  )
}

# What later inputs are read against: the order and kinds of the features, the levels of any codes,
# and what a formula's terms took from the data.
schema_of <- function(input, columns) {
  response <- input$response
  list(
    features = lapply(input$features[columns$keys], describe_feature),
    labels = if (!is.null(columns$labels)) {
      list(
        levels = columns$labels$levels, vocabulary = columns$labels$vocabulary,
        names = colnames(response[[1]]) %||% names(response),
        is_logical = is.logical(response[[1]]),
        time_unit = if (length(response) == 1) time_unit_of(response[[1]])
      )
    },
    terms = if (length(input$terms) > 0) lapply(input$terms, `[[`, "learned")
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

# Marks the features that the model reads and has no default for as `must_be_complete`.
mark_required <- function(columns, graph, tensors, spec) {
  parts <- if (spec$mode == "infer") "predictions" else c("loss", "train_op", "eval_metric_ops")
  roots <- spec[parts]
  is_read <- cpp_batch_is_used(graph$.handle, tensors, unlist(roots, use.names = FALSE))
  declared <- graph$.notes$numeric_columns
  for (column in declared) check_whole(columns[[column$key]], column$dtype)
  keys <- column_keys_of(declared)
  has_default <- !vapply(declared, function(column) is.null(column$default_value), NA)
  is_required <- is_read & !names(columns) %in% setdiff(keys[has_default], keys[!has_default])
  columns[is_required] <- lapply(columns[is_required], `[[<-`, "must_be_complete", TRUE)
  columns
}

# Stops at a missing value where there must be none. In prediction, notes the rows instead, by
# column, as `incomplete`, and gives them a harmless value.
check_required <- function(columns, mode) {
  incomplete <- list()
  for (i in which(vapply(columns, function(column) isTRUE(column$must_be_complete), NA))) {
    column <- columns[[i]]
    if (mode != "infer") check_complete(column, can_have_default = isTRUE(column$is_plain))
    rows <- if (mode == "infer") missing_rows(column)
    if (length(rows) == 0) next
    incomplete[[column$name]] <- rows
    columns[[i]]$values[is.na(column$values)] <- 0L
  }
  list(columns = columns, incomplete = incomplete)
}

check_whole <- function(column, dtype) {
  if (dtype %in% float_dtypes || is.null(column)) return(invisible())
  row <- cpp_first_row_outside(column$values, -Inf, Inf, TRUE)
  if (!is.na(row)) {
    abort_data("Column {.var {column$name}} is declared {dtype}, but row {row} is not whole.")
  }
}
