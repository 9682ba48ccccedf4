# A batch is the input's encoded columns as one graph sees them. A canned model only reads its
# batch. A model function is also the one pass of discovery: its batch gains the views and the
# vocabularies that its feature columns ask for, and the run takes them from there.

# `reading` is from read_input(). If the run `follows_training`, the weights change while it lasts.
# If it `sets_targets_apart`, a step can read them without touching the features' memory.
new_batch <- function(graph, reading, mode, weights, follows_training, sets_targets_apart = FALSE) {
  batch <- list2env(parent = emptyenv(), list(
    graph = graph, input = reading$input, blueprint = reading$blueprint, mode = mode,
    weights = weights, is_trained = .Call(cpp_weights_step, weights) > 0,
    follows_training = follows_training, trained_fingerprints = reading$blueprint$fingerprints,
    # Each of the `columns` has one of the `tensors`, and `places` finds them by a view's id.
    columns = list(), tensors = list(), handles = list(), places = new.env(parent = emptyenv()),
    numeric_columns = list()
  ))
  lockEnvironment(batch)
  forms <- view_fields(reading$columns, "form")
  is_category <- !forms %in% c("values", "labels", "case_weights")
  is_apart <- sets_targets_apart & forms %in% c("labels", "case_weights")
  declare_columns(batch, list(reading$columns[!is_category & !is_apart]))
  if (any(is_apart)) declare_columns(batch, list(reading$columns[is_apart]))
  declare_categories(batch, reading$columns[is_category])
  features <- batch_features(batch)
  labels <- drop_null(list(labels = batch_targets(batch)$labels))
  names <- c(paste0("features/", names(features), recycle0 = TRUE), names(labels))
  Map(function(tensor, name) .Call(cpp_graph_alias, tensor, name), c(features, labels), names)
  batch
}

view_fields <- function(columns, name) vapply(columns, function(column) column$view[[name]], "")

# The columns of each of the `groups` share blocks of memory.
declare_columns <- function(batch, groups) {
  declared <- lapply(groups, function(group) .Call(cpp_batch_declare, batch$graph$.handle, group))
  batch$columns <- c(batch$columns, unlist(groups, recursive = FALSE))
  batch$tensors <- c(batch$tensors, unlist(lapply(declared, `[[`, "tensors"), recursive = FALSE))
  batch$handles <- c(batch$handles, lapply(declared, `[[`, "handle"))
}

declare_categories <- function(batch, columns) {
  places <- as.list(length(batch$columns) + seq_along(columns))
  list2env(stats::setNames(places, view_ids(lapply(columns, `[[`, "view"))), batch$places)
  declare_columns(batch, lapply(unname(columns), list))
}

# Returns the tensors of the features' values. Each names its `source` in the input, as does a
# stand-in for each of the `keys` that is read only as a category.
batch_features <- function(batch, keys = NULL) {
  is_value <- view_fields(batch$columns, "form") == "values"
  features <- stats::setNames(batch$tensors[is_value], view_fields(batch$columns[is_value], "key"))
  features[setdiff(keys, names(features))] <- list(list())
  Map(`attr<-`, features, "source", names(features))
}

# Only the targets have names among the columns.
batch_targets <- function(batch) {
  is_target <- nzchar(names2(batch$columns))
  stats::setNames(batch$tensors[is_target], names(batch$columns)[is_target])
}

# Returns the view that a categorical leaf takes of the batch, or NULL if its feature is not from
# one.
batch_view <- function(column, features) {
  source_of <- function(key) attr(features[[key]], "source", exact = TRUE)
  if (!is.null(source_of(column$key))) category_view(column, source_of)
}

# Adds to a batch what some feature columns need. There is none outside an estimator.
discover_columns <- function(batch, columns, features) {
  if (is.null(batch)) return(invisible())
  batch$numeric_columns <- c(batch$numeric_columns, numeric_leaves(columns))
  leaves <- categorical_leaves(columns)
  views <- lapply(leaves, batch_view, features)
  new <- unique(drop_null(views))
  new <- new[!view_ids(new) %in% names(batch$places)]
  declare_categories(batch, apply_blueprint(batch$blueprint, new, batch$input))
  seen <- lapply(leaves, function(column) categories_of(column, features, batch)$column)
  trained <- batch$trained_fingerprints
  blueprint <- with_vocabularies(batch$blueprint, leaves, seen, batch$input, batch$mode, trained)
  places <- as.integer(mget(view_ids(views), batch$places, ifnotfound = NA))
  batch$columns <- with_listed_words(batch$columns, places, leaves, blueprint, trained)
  batch$blueprint <- blueprint
}

# Notes which values the finished `spec` reads, since the others may be missing.
discover_required_values <- function(batch, spec) {
  parts <- if (spec$mode == "infer") "predictions" else c("loss", "train_op", "eval_metric_ops")
  is_value <- view_fields(batch$columns, "form") == "values"
  roots <- unlist(spec[parts], use.names = FALSE)
  is_read <- .Call(cpp_batch_is_used, batch$graph$.handle, batch$tensors[is_value], roots)
  columns <- batch$columns[is_value]
  views <- with_numeric_columns(lapply(columns, `[[`, "view"), batch$numeric_columns, is_read)
  batch$columns[is_value] <- Map(`[[<-`, columns, "view", views)
}
