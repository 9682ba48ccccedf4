# Joins feature columns to the features that they read, for the engine. Returns the `columns`, in
# which each categorical one names its `entry`, and the `tensors` of the entries and of the numbers.
resolve_columns <- function(columns, features, trainable = TRUE) {
  context <- list2env(list(trainable = trainable, batch = the$graph$.notes$batch, entries = 0))
  # Each column gets only its own features, since looking a name up takes time with their number.
  keys <- lapply(columns, function(column) column_keys_of(leaf_columns(list(column))))
  owners <- factor(rep(seq_along(keys), lengths(keys)), seq_along(keys))
  own_features <- split(unclass(features)[unlist(keys)], owners)
  learned <- split(as.list(context$batch$blueprint$vocabularies)[unlist(keys)], owners)
  resolved <- Map(function(column, features, learned) {
    list2env(list(features = features, learned = learned, tensors = list()), context)
    list(column = resolve_column(column, context), tensors = context$tensors)
  }, unclass(columns), own_features, learned, USE.NAMES = FALSE)
  list(
    columns = lapply(resolved, `[[`, "column"),
    tensors = unlist(lapply(resolved, `[[`, "tensors"), recursive = FALSE)
  )
}

check_has_features <- function(needed, available) {
  absent <- setdiff(needed, available)
  if (length(absent) > 0) abort_no_column(absent, available, "The input's features have")
}

resolve_column <- function(column, context) {
  if (!is.null(column[["column"]])) column$column <- resolve_column(column$column, context)
  if (!is.null(column[["keys"]])) column$keys <- lapply(column$keys, resolve_column, context)
  if (!is.null(column[["dimension"]])) return(resolve_embedding(column, context))
  key <- column[["key"]]
  if (is.null(key)) return(column)
  if (column$kind %in% c("numeric", "missing")) {
    context$tensors[[key]] <- numeric_tensor(context$features[[key]], key)
    return(column)
  }
  if (column$kind == "vocabulary") {
    respells <- isTRUE(context$batch$blueprint$respells)
    column$vocabulary <- vocabulary_of(column, context$learned[[key]], respells)
  }
  categories <- categories_of(column, context$features, context$batch)
  column$holds_integers <- isTRUE(categories$column$holds_integers)
  context$entries <- context$entries + 1
  column$entry <- paste0(key, " (", context$entries, ")")
  context$tensors[[column$entry]] <- as_tensor(categories$tensor)
  column
}

numeric_tensor <- function(feature, key) {
  if (is_tensor(feature)) return(as_tensor(feature))
  column_constant(encode_column(feature, key, NULL, "float64"))
}

# Returns the `tensor` that a categorical leaf reads and, unless the graph computes it, the encoded
# `column` behind that. A feature comes from an estimator's batch, is a tensor, or is R's own data.
categories_of <- function(column, features, batch) {
  feature <- features[[column$key]]
  view <- batch_view(column, features)
  if (!is.null(view)) {
    place <- batch$places[[view_ids(list(view))]]
    return(list(tensor = batch$tensors[[place]], column = batch$columns[[place]]))
  }
  if (is_tensor(feature)) return(tensor_view(column, feature))
  encoded <- apply_blueprint(NULL, list(category_view(column)), list(features = features))[[1]]
  list(tensor = column_constant(encoded), column = encoded[names(encoded) != "view"])
}

padded <- function(values) {
  if (!is_ragged(values)) return(if (is.array(values)) values else array(values))
  counts <- diff(c(0, attr(values, "ends")))
  cells <- cbind(rep(seq_along(counts), counts), sequence(counts))
  replace(matrix(attr(values, "padding"), length(counts), attr(values, "width")), cells, values)
}

column_constant <- function(column) {
  values <- padded(column$values)
  if (column$dtype == "string") {
    return(.Call(cpp_string_constant, current_graph(), values, column$dictionary))
  }
  values <- as_numbers(values, column$name)
  if (column$dtype == "int32") values[is.na(values)] <- -2L
  constant(values, column$dtype)
}

tensor_view <- function(column, tensor) {
  labels <- if (column$kind %in% c("vocabulary", "hash")) attr(tensor, "labels")
  if (!is.null(labels)) return(list(tensor = labels))
  is_text <- dtype_of(tensor) == "string"
  type <- column[["type"]] %||% if (column$kind == "raw") "any" else "integer"
  if (type != "any" && is_text != (type == "string")) {
    abort_data("Column {.var {column$key}} holds {if (is_text) 'strings' else 'numbers'}, but its
                feature column expects {if (is_text) 'numbers' else 'strings'}.")
  }
  list(tensor = tensor)
}

resolve_embedding <- function(column, context) {
  column$trainable <- column$trainable && context$trainable
  # The engine names an embedding's weights after its column, so columns of one name share them.
  column$name <- column[["table"]] %||% column$name
  if (is.null(column$checkpoint) || isTRUE(context$batch$is_trained)) return(column)
  stored <- read_checkpoint(column$checkpoint)
  if (!column$tensor_name %in% names(stored)) {
    abort_no_column(column$tensor_name, names(stored), "The checkpoint has", "variable")
  }
  column$initializer <- values_initializer(stored[[column$tensor_name]], "tensor_name_in_ckpt")
  column
}
