# What both formats export: a model's prediction graph, with an input of raw values for each feature
# that it reads.

# Returns the `graph`, `weights`, `predictions` and any `response`; the `inputs`; and the
# `readings`, which say how each column of the graph follows from an input. `example` is an input,
# or NULL for one like that which the model was trained on.
plan_export <- function(object, example = NULL, with_export_outputs = FALSE) {
  model <- state_of(object)$model
  if (sparse_key %in% model$keys) {
    abort_as("unavailable", "A model of a sparse matrix can't be exported. Use {.fn predictor}.")
  }
  if (isTRUE(model$is_precise)) object <- copy_estimator(object, model = for_serving(model))
  input <- example %||% new_input(prototype_features(object))
  input$response <- list()
  run <- prepare_run(object, input, "infer")
  outputs <- if (with_export_outputs) run$spec[["export_outputs"]]
  for (output in outputs) run$spec$predictions <- c(run$spec$predictions, output$tensors)
  is_used <- .Call(cpp_batch_is_used, run$graph, run$tensors, unname(run$spec$predictions))
  columns <- run$columns[is_used]
  keys <- vapply(columns, `[[`, "", "name", USE.NAMES = FALSE)
  features <- intersect(names(run$source$features), keys)
  by_feature <- split(columns, keys)[features]
  inputs <- Map(export_input, features, run$source$features[features], by_feature)
  readings <- Map(function(column, tensor) {
    list(
      tensor = tensor, input = match(column$name, features),
      levels = if (isTRUE(run$blueprint$respells)) respell(column$levels) else column$levels,
      holds_integers = isTRUE(column$holds_integers)
    )
  }, columns, run$tensors[is_used])
  list(
    graph = run$graph, weights = run$weights, predictions = run$spec$predictions,
    response = engine_response(state_of(object)$model$response, run$blueprint$labels),
    inputs = inputs, readings = readings, export_outputs = outputs
  )
}

# A model that computes in float64 still takes and gives float32 wherever that is enough.
for_serving <- function(model) {
  model$response$is_precise <- FALSE
  replace(model, "narrows_logits", TRUE)
}

# `columns` are the ways in which the graph sees the feature `x`.
export_input <- function(name, x, columns) {
  declared <- c(unlist(lapply(columns, function(column) column$view$declared_dtypes)), NA)[[1]]
  has <- function(test) any(vapply(columns, function(column) isTRUE(test(column)), NA))
  reads_labels <- has(function(column) {
    !is.null(column$levels) || (column$dtype == "string" && !column$holds_integers)
  })
  reads_integers <- declared %in% c("int32", "int64") ||
    has(function(column) startsWith(column$dtype, "int") || isTRUE(column$holds_integers))
  dtype <- if (is.logical(x) && has(function(column) !column$dtype %in% float_dtypes)) {
    "bool"
  } else if (reads_labels) {
    "string"
  } else if (reads_integers) {
    "int64"
  } else {
    if (has(function(column) column$dtype == "float64")) "float64" else "float32"
  }
  list(
    name = name, dtype = dtype, shape = columns[[1]]$shape,
    is_padded = is.na(declared) && dtype != "bool",
    is_optional = !has(function(column) column$view$must_be_complete)
  )
}

# One row of made-up features, of the types that the model knows.
prototype_features <- function(object) {
  state <- state_of(object)
  check_has_columns(state$model)
  keys <- feature_keys(object)
  places <- match(keys, names(state$blueprint$features))
  prototypes <- state$blueprint$prototypes[places] %||% declared_prototypes(state$model)
  if (length(prototypes) == 0 || anyNA(prototypes)) {
    abort_argument(c(
      "The checkpoint does not say what features this model takes.",
      i = "Give an {.fn input_fn} with some of its rows, as the example of the export."
    ))
  }
  features <- Map(function(parts, known) {
    value <- switch(
      parts[[1]], character = c(known$levels, "0")[[1]], logical = FALSE, integer = 0L,
      raw = as.raw(0), 0
    )
    shape <- as.integer(parts[-1])
    if (length(shape) == 0) value else array(value, c(1, shape))
  }, strsplit(prototypes, " ", fixed = TRUE), as.list(state$blueprint$features)[places])
  stats::setNames(features, keys)
}

# A model that TensorFlow trained has only its feature columns to go by.
declared_prototypes <- function(model) {
  leaves <- leaf_columns(model$columns)
  is_raw <- vapply(leaves, function(column) column$kind == "raw", NA)
  leaves <- c(leaves[!is_raw], leaves[is_raw])
  vapply(leaves[match(model$keys, column_keys_of(leaves))], function(column) {
    feature <- example_feature(column)
    type <- if (feature$dtype == "string") "character" else "double"
    paste(c(type, if (prod(feature$shape) > 1) feature$shape), collapse = " ")
  }, "")
}

# An export's example, from the argument `arg`.
export_example <- function(example, object, arg) {
  if (is.null(example)) return(NULL)
  example <- from_arrow(example, arg)
  if (is.list(example) || is_dataset(example)) return(prediction_input(object, example))
  resolve_input(example, object, arg)
}

note_computed_inputs <- function(object, plan) {
  blueprint <- state_of(object)$blueprint
  computed <- intersect(names(plan$inputs), names(blueprint$term_settings))
  if (length(computed) == 0) return(invisible())
  parts <- Filter(is_calendar_term, blueprint$terms[names(blueprint$terms) %in% computed])
  zones <- unique(unlist(lapply(parts, function(term) as.list(term$code)[4])))
  inform_user(c(
    "An export holds no R code, so its caller must compute {.code {computed}}.",
    i = if (length(parts) > 0) "See {.fn calendar_part} for the parts of dates and times.",
    i = if (length(zones) > 0) "The model reads times in {.val {zones}}."
  ))
}
