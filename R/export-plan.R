# What both formats export: a model's prediction graph, with an input of raw values for each feature
# that it reads.

# Gives the `graph`, `weights`, `predictions` and any `head`; the `inputs`; and the `readings`,
# which say how each column of the graph follows from an input. `example` is an input, or NULL for
# one like that which the model was trained on.
plan_export <- function(object, example = NULL) {
  input <- example %||% new_input(prototype_features(object))
  input$response <- list()
  run <- prepare_run(object, input, "infer")
  is_used <- cpp_batch_is_used(run$graph, run$tensors, unname(run$spec$predictions))
  views <- run$columns[is_used]
  keys <- vapply(views, `[[`, "", "name", USE.NAMES = FALSE)
  features <- intersect(names(run$source$features), keys)
  numeric_columns <- as.list(run$graph_object$.notes$numeric_columns)
  names(numeric_columns) <- column_keys_of(numeric_columns)
  inputs <- Map(
    export_input, features, run$source$features[features], split(views, keys)[features],
    numeric_columns[match(features, names(numeric_columns))]
  )
  readings <- Map(function(view, tensor) {
    list(
      tensor = tensor, input = match(view$name, features), levels = view$levels,
      holds_integers = isTRUE(view$holds_integers)
    )
  }, views, run$tensors[is_used])
  head <- if (is_canned(object)) object$estimator$model$head
  if (!is.null(head)) head$vocabulary <- head$vocabulary %||% run$schema$labels$vocabulary
  list(
    graph = run$graph, weights = run$weights, predictions = run$spec$predictions, head = head,
    inputs = inputs, readings = readings
  )
}

# `views` are the ways in which the graph sees the feature `x`. `declared` is its numeric column.
export_input <- function(name, x, views, declared) {
  has <- function(test) any(vapply(views, function(view) isTRUE(test(view)), NA))
  reads_labels <- has(function(view) {
    !is.null(view$levels) || (view$dtype == "string" && !view$holds_integers)
  })
  reads_integers <- has(function(view) view$dtype == "int32" || isTRUE(view$holds_integers)) ||
    isTRUE(declared$dtype %in% c("int32", "int64"))
  dtype <- if (is.logical(x) && has(function(view) !view$dtype %in% float_dtypes)) {
    "bool"
  } else if (reads_labels) {
    "string"
  } else if (reads_integers) {
    "int64"
  } else {
    if (has(function(view) view$dtype == "float64")) "float64" else "float32"
  }
  list(
    name = name, dtype = dtype, shape = views[[1]]$shape,
    is_padded = is.null(declared) && dtype != "bool",
    is_optional = !has(function(view) view$must_be_complete)
  )
}

# A feature's type and the shape of its rows, as one string that a checkpoint can hold.
prototype_of <- function(x) {
  if (is.data.frame(x)) x <- as.matrix(x)
  shape <- dim(x)[-1]
  if (is_list_column(x)) {
    shape <- max(lengths(x), 1)
    x <- x[[which.max(lengths(x))]]
  }
  type <- if (holds_labels(x)) "character" else if (is.object(x)) "double" else typeof(x)
  paste(c(type, shape), collapse = " ")
}

# One row of made-up features, of the types that the model knows.
prototype_features <- function(object) {
  schema <- object$estimator$schema
  if (is_canned(object)) check_has_columns(object$estimator$model)
  keys <- feature_keys(object)
  prototypes <- schema$prototypes[match(keys, names(schema$features))]
  if (is.null(prototypes) && is_canned(object)) prototypes <- declared_prototypes(object, keys)
  if (is.null(prototypes) || anyNA(prototypes)) {
    abort_argument(c(
      "The checkpoint does not say what features this model takes.",
      i = "Give an {.fn input_fn} with some of its rows, as the example of the export."
    ))
  }
  features <- Map(function(parts, known) {
    value <- switch(
      parts[[1]], character = c(known$levels, "0")[[1]], logical = FALSE, integer = 0L, 0
    )
    shape <- as.integer(parts[-1])
    if (length(shape) == 0) value else array(value, c(1, shape))
  }, strsplit(prototypes, " ", fixed = TRUE), known_features(schema, stats::setNames(keys, keys)))
  stats::setNames(features, keys)
}

# For a model that TensorFlow trained, which has only its feature columns to go by.
declared_prototypes <- function(object, keys) {
  leaves <- leaf_columns(model_columns(object$estimator$model))
  is_raw <- vapply(leaves, function(column) column$kind == "raw", NA)
  leaves <- c(leaves[!is_raw], leaves[is_raw])
  vapply(leaves[match(keys, column_keys_of(leaves))], function(column) {
    feature <- example_feature(column)
    type <- if (feature$dtype == "string") "character" else "double"
    paste(c(type, if (prod(feature$shape) > 1) feature$shape), collapse = " ")
  }, "")
}

# An export's example, from the argument `arg`.
export_example <- function(example, object, arg) {
  if (is.null(example)) return(NULL)
  if (is.list(example) || is_dataset(example)) return(prediction_input(object, example))
  resolve_input(example, object, arg)
}

note_computed_inputs <- function(object, plan) {
  computed <- intersect(names(plan$inputs), names(object$estimator$schema$terms))
  if (length(computed) > 0) {
    inform_user("An export holds no R code, so its caller must compute {.code {computed}}.")
  }
}
