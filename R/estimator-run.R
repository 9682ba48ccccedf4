# The steps that train(), evaluate() and predict() share: build the graph, check the data against
# it, and hand both to the engine.

# Gives the list that the engine's entry points take, but for its hooks. Its `source` is the input
# as the run reads it.
prepare_run <- function(object, input, mode, schema = object$estimator$schema, replicas = 1) {
  if (mode != "infer" && input$rows == 0) abort_data("The input has no rows.")
  collect_garbage_if_grown()
  input <- with_input_rows(input, with_learned_terms(input, schema$terms))
  if (!is_stream(input)) return(build_run(object, input, mode, schema, replicas))
  model <- object$estimator$model
  keys <- if (is_canned(object)) c(model_keys(model), model$weight_column$key)
  input <- narrow_stream(input, keys, has_response = mode != "infer")
  input <- survey_stream(
    input, learns_levels = is.null(schema),
    knows_response = !is.null(model[["head"]]$vocabulary)
  )
  with_input_rows(input, build_run(object, input, mode, schema, replicas))
}

build_run <- function(object, input, mode, schema, replicas) {
  state <- object$estimator
  columns <- encode_input(state$model, input, mode, schema)
  schema <- schema %||% schema_of(input, columns)

  graph <- new_graph()
  if (replicas > 1) cpp_graph_replicate(graph$.handle, replicas)
  notes <- graph$.notes
  notes$mode <- mode
  notes$stream_input <- if (is_stream(input) && mode == "train") input
  notes$has_input <- TRUE
  notes$weights <- weights_of(object)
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
    build_spec(state$model, tensors, schema, mode, with_role(state$config))
  })
  if (length(notes$vocabularies$fingerprints) > 0) schema$vocabularies <- notes$vocabularies

  columns$features <- mark_required(columns$features, graph, batch$tensors$features, spec)
  declared <- c(flatten_parts(columns), late$columns)
  checked <- check_columns(columns, declared, notes, mode)
  gaps <- new_gaps(if (!is_stream(input)) checked$incomplete)
  encode_window <- window_encoder(state$model, schema, declared, late$columns, notes, gaps)
  list(
    mode = mode, graph = graph$.handle, graph_object = graph, spec = spec, schema = schema,
    batch_handles = c(list(batch$handle), late$batches), columns = checked$columns,
    tensors = c(flatten_parts(batch$tensors), late$tensors),
    input = table_of(input, checked$columns, encode_window), source = input, terms = input$terms,
    encode_window = encode_window, gaps = gaps, batches = count_batches(input),
    batch_rows = min(input$batch_size, if (!is_stream(input)) input$rows),
    weights = weights_of(object), seed = state$seed,
    device_settings = model_device_settings(state),
    history = cpp_history_new(), output_dir = output_dir(object), is_whole_model = is_canned(object)
  )
}

model_device_settings <- function(state) {
  settings <- device_settings(state$config)
  if (has_trees(state$model)) settings$device <- "cpu"
  settings
}

# The function that does for each window of a stream what build_run() did for its first rows.
window_encoder <- function(model, schema, declared, views, notes, gaps) {
  function(window) {
    columns <- encode_input(model, window, notes$mode, schema)
    viewed <- lapply(views, function(view) view$encode(window$features[[view$name]]))
    for (keys in notes$paired_keys) check_equal_counts(window$features[keys])
    flat <- Map(conform_column, c(flatten_parts(columns), viewed), declared)
    checked <- check_columns(columns, flat, notes, notes$mode)
    add_gaps(gaps, checked$incomplete, window$rows)
    checked$columns
  }
}

# What the engine makes a source from. For a stream, `encode(window)` gives the like of `columns`.
table_of <- function(input, columns, encode) {
  contents <- if (is_stream(input)) {
    list(stream = window_reader(input, columns, encode))
  } else {
    list(data = lapply(columns, `[[`, "values"), rows = input$rows)
  }
  c(contents, list(
    batch_size = input$batch_size, num_epochs = input$num_epochs, shuffle = input$shuffle,
    separates_epochs = isTRUE(input$separates_epochs)
  ))
}

close_input <- function(table) if (is_stream(table)) table$stream$close()

# What later inputs are read against: the order and kinds of the features, the levels of any codes,
# and what a formula's terms took from the data.
schema_of <- function(input, columns) {
  response <- input$response
  list(
    features = lapply(input$features[columns$keys], describe_feature),
    prototypes = vapply(input$features[columns$keys], prototype_of, "", USE.NAMES = FALSE),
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
  if (isTRUE(graph$.notes$takes_missing)) return(columns)
  parts <- if (spec$mode == "infer") "predictions" else c("loss", "train_op", "eval_metric_ops")
  roots <- spec[parts]
  is_read <- cpp_batch_is_used(graph$.handle, tensors, unlist(roots, use.names = FALSE))
  declared <- graph$.notes$numeric_columns
  keys <- column_keys_of(declared)
  has_default <- !vapply(declared, function(column) is.null(column$default_value), NA)
  is_required <- is_read & !names(columns) %in% setdiff(keys[has_default], keys[!has_default])
  columns[is_required] <- lapply(columns[is_required], `[[<-`, "must_be_complete", TRUE)
  columns
}

# `flat` is the `parts` and then the views. Gives what check_required() does.
check_columns <- function(parts, flat, notes, mode) {
  for (column in notes$numeric_columns) {
    if (!column$dtype %in% float_dtypes) check_whole(parts$features[[column$key]], column$dtype)
  }
  if (!is.null(parts$labels)) check_complete(parts$labels, can_have_default = FALSE)
  check_required(flat, mode)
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
    abort_data("Column {.var {column$name}} is declared {dtype}, but {name_row(row)} is not whole.")
  }
}
