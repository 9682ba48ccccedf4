# Joins feature columns to the features that they read, for the engine. Gives the `columns`, in
# which each categorical one names its `entry`, and the `tensors` of the entries and of the numbers.
resolve_columns <- function(columns, features, trainable = TRUE) {
  check_has_features(column_keys_of(leaf_columns(columns)), names(features))
  notes <- the$graph$.notes
  if (!is.null(notes)) notes$numeric_columns <- c(notes$numeric_columns, numeric_leaves(columns))
  if (!is.null(notes$stream_input)) learn_stream_vocabularies(columns, features, notes)
  context <- list2env(list(features = unclass(features), tensors = list(), trainable = trainable))
  columns <- lapply(columns, resolve_column, context)
  list(columns = columns, tensors = context$tensors)
}

check_has_features <- function(needed, available) {
  absent <- setdiff(needed, available)
  if (length(absent) > 0) abort_no_column(absent, available, "The input's features have")
}

resolve_column <- function(column, context) {
  if (!is.null(column[["column"]])) column$column <- resolve_column(column$column, context)
  if (column$kind == "crossed") column$keys <- lapply(column$keys, resolve_column, context)
  if (column$kind == "embedding") return(resolve_embedding(column, context$trainable))
  key <- column[["key"]]
  if (is.null(key)) return(column)
  feature <- context$features[[key]]
  if (column$kind %in% c("numeric", "missing")) {
    context$tensors[[key]] <- numeric_tensor(feature, key)
    return(column)
  }

  source <- source_of(feature, key)
  view <- if (is.null(source)) tensor_view(column, feature) else source_view(column, source)
  if (column$kind == "weighted") check_weight_counts(column, context$features)
  if (column$kind == "vocabulary") column$vocabulary <- vocabulary_of(column, view$column)
  column$holds_integers <- isTRUE(view$column$holds_integers)
  column$entry <- paste0(key, " (", length(context$tensors) + 1, ")")
  context$tensors[[column$entry]] <- as_tensor(view$tensor)
  column
}

numeric_tensor <- function(feature, key) {
  if (is_tensor(feature)) return(as_tensor(feature))
  column_constant(encode_column(feature, key, NULL, "float64"))
}

source_view <- function(column, source) {
  name <- source$name
  known <- source$known
  switch(column$kind,
    raw = source$view("raw", function(x) view_raw(x, name, known)),
    weighted = source$view("weights", function(x) view_weights(x, name)),
    identity = source$view(
      paste("ids", column$num_buckets, is.null(column$default_value)),
      function(x) view_ids(x, name, known, column)
    ),
    source$view(column$type, function(x) view_known_words(x, name, column$type, known))
  )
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

# Once both are padded, a row with too few weights would look like one with weights of 0.
check_weight_counts <- function(column, features) {
  keys <- c(column$column[["key"]], column$key)
  sources <- lapply(keys, function(key) source_of(features[[key]], key))
  columns <- lapply(sources, `[[`, "values")
  if (length(keys) < 2 || !all(vapply(columns, is.list, NA))) return(invisible())
  names(columns) <- vapply(sources, `[[`, "", "name")
  notes <- the$graph$.notes
  if (!is.null(notes)) notes$paired_keys <- c(notes$paired_keys, list(names(columns)))
  check_equal_counts(columns)
}

check_equal_counts <- function(columns) {
  counts <- lapply(columns, lengths)
  row <- which(counts[[1]] != counts[[2]])[1]
  if (!is.na(row)) {
    abort_data("In {name_row(row)}, {.var {names(columns)[[1]]}} has {counts[[1]][[row]]} value{?s},
                but {.var {names(columns)[[2]]}} has {counts[[2]][[row]]}.")
  }
}

resolve_embedding <- function(column, trainable) {
  column$trainable <- column$trainable && trainable
  if (is.null(column$checkpoint) || isTRUE(the$graph$.notes$is_trained)) return(column)
  stored <- read_checkpoint(column$checkpoint)
  if (!column$tensor_name %in% names(stored)) {
    abort_no_column(column$tensor_name, names(stored), "The checkpoint has", "variable")
  }
  column$initializer <- values_initializer(stored[[column$tensor_name]], "tensor_name_in_ckpt")
  column
}

# The column's own vocabulary, or the model's learned one. An estimator's graph notes each, in
# `vocabularies`, and refuses one that its weights were not trained with.
vocabulary_of <- function(column, view) {
  notes <- the$graph$.notes
  key <- column$key
  words <- column$vocabulary %||% notes$vocabularies$learned[[key]]
  if (is.null(words)) {
    if (is.null(view) || !isTRUE(notes$has_input) || notes$mode != "train") {
      abort_argument(c(
        "Column {.var {key}} needs a {.arg vocabulary_list}.",
        i = "Only an estimator that trains on the column can learn one."
      ))
    }
    words <- notes$vocabularies$learned[[key]] <- learn_vocabulary(count_words(view))
  }
  if (isTRUE(column$default_value >= length(words))) {
    abort_argument("The {.arg default_value} of {.var {key}} is past its {length(words)} values.")
  }
  if (!isTRUE(notes$has_input)) return(words)

  fingerprint <- cpp_fingerprint(words)
  known <- notes$trained_fingerprints[[key]]
  if (!is.null(known) && !fingerprint %in% known) {
    abort_as(
      "checkpoint_mismatch", "The model was trained with another vocabulary for {.var {key}}."
    )
  }
  noted <- notes$vocabularies$fingerprints[[key]]
  is_new <- notes$mode == "train" && !fingerprint %in% c(known, noted)
  if (is_new && !is.null(view)) warn_of_no_match(view, words)
  notes$vocabularies$fingerprints[[key]] <- union(noted, fingerprint)
  words
}

warn_of_no_match <- function(view, vocabulary) {
  words <- count_words(view)$words
  if (length(words) == 0 || any(words %in% vocabulary)) return(invisible())
  warn_user(c(
    cli::format_inline("No value of {.var {view$name}} is in its vocabulary."),
    i = cli::format_inline(
      "The column has {.val {words[[1]]}}, and the vocabulary starts with ",
      "{.val {vocabulary[[1]]}}. A factor is matched by its labels, not its codes."
    )
  ))
}
