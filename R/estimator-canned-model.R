#' @rawNamespace S3method(encode_input, tenterhook_canned_model, encode_canned_input)
encode_canned_input <- function(model, input, mode, schema) {
  check_has_columns(model)
  keys <- model_keys(model)
  check_has_features(keys, names(input$features))
  numeric <- numeric_leaves(model_columns(model))
  numeric_keys <- intersect(keys, column_keys_of(numeric))
  wide_keys <- column_keys_of(Filter(function(column) column$dtype == "float64", numeric))
  features <- input$features[numeric_keys]
  encoded <- list(keys = keys, features = Map(
    encode_feature, features, numeric_keys, known_features(schema, features),
    ifelse(numeric_keys %in% wide_keys, "float64", "float32")
  ))
  if (mode == "infer") return(encoded)

  response <- response_column(input)
  encoded$labels <- if (canned_task(model) == "classifier") {
    encode_classes(response, model$head, schema$labels)
  } else {
    encode_targets(response, model$head, schema$labels)
  }
  if (!is.null(model$weight_column)) {
    check_has_features(model$weight_column$key, names(input$features))
    key <- model$weight_column$key
    encoded$weights <- encode_column(input$features[[key]], key, NULL, "float32", "weights")
    check_weights(encoded$weights, model$weight_column)
  }
  encoded
}

check_has_columns <- function(model) {
  if (length(model_columns(model)) > 0) return(invisible())
  abort_argument(c(
    "This model has no {.arg feature_columns}.", i = "Give it some, or let {.fn fit} choose them."
  ))
}

check_weights <- function(column, weight_column) {
  if (!is.null(column$levels)) {
    abort_data("Weights must be numbers, but {.var {column$name}} is a factor.")
  }
  if (is.null(weight_column$default_value)) check_complete(column, can_have_default = FALSE)
  row <- cpp_first_row_outside(column$values, 0, Inf, FALSE)
  if (!is.na(row)) abort_data("The weight {.var {column$name}} is negative in {name_row(row)}.")
}

encode_targets <- function(response, head, known) {
  if (is.character(response$values)) {
    abort_data("A regressor needs a numeric response, but {.var {response$name}} holds strings.")
  }
  dtype <- if (needs_float64(head$scaling)) "float64" else "float32"
  column <- encode_response(response, known, dtype)
  if (prod(column$shape) != head$label_dimension) {
    abort_data("The response {.var {response$name}} has {prod(column$shape)} column{?s}, but
                {.arg label_dimension} is {head$label_dimension}.")
  }
  column$shape <- head$label_dimension
  column
}

encode_classes <- function(response, head, known) {
  learns_words <- is.character(response$values) && is.null(known)
  if (!is.null(head$vocabulary)) {
    known <- list(levels = head$vocabulary)
    if (!is.factor(response$values)) {
      response$values <- `dim<-`(as.character(response$values), dim(response$values))
    }
  }
  column <- encode_response(response, known, "int32")
  if (prod(column$shape) != 1) {
    abort_data("A classifier needs one class for each row, but {.var {response$name}} has
                {prod(column$shape)} columns.")
  }
  if (learns_words) check_class_words(column, head$n_classes)
  check_class_ids(column, head$n_classes)
  column$shape <- NULL
  if (learns_words) column$vocabulary <- column$levels
  column
}

# A vocabulary that is learned needs a word for each class.
check_class_words <- function(column, n_classes) {
  n_words <- length(column$levels)
  if (n_words == n_classes) return(invisible())
  abort_data(c(
    "The response {.var {column$name}} has {n_words} distinct label{?s}, but {.arg n_classes} is
     {n_classes}.",
    i = "Change {.arg n_classes}, or list every class in {.arg label_vocabulary}."
  ))
}

check_class_ids <- function(column, n_classes) {
  ids <- column$values
  row <- cpp_first_row_outside(ids, 0, n_classes - 1, TRUE)
  if (is.na(row)) return(invisible())
  if (is.null(column$levels)) {
    abort_data(c(
      "The response {.var {column$name}} has the label {ids[[row]]} in {name_row(row)}.",
      i = "With {n_classes} classes, labels are whole numbers from 0 to {n_classes - 1}."
    ))
  }
  abort_data(c(
    "The response {.var {column$name}} has {length(column$levels)} levels, but {.arg n_classes} is
     {n_classes}.",
    x = "In {name_row(row)} it is {.val {column$levels[[ids[[row]] + 1]]}}, which is level
         {ids[[row]] + 1}.",
    i = "Raise {.arg n_classes}, or drop unused levels with {.fn droplevels}."
  ))
}

#' @rawNamespace S3method(build_spec, tenterhook_canned_model, build_canned_spec)
build_canned_spec <- function(model, tensors, schema, mode, config) {
  resolved <- resolve_columns(model_columns(model), tensors$features)
  is_deep <- seq_along(resolved$columns) <= length(model$network$columns)
  if (!is.null(model$network)) model$network$columns <- resolved$columns[is_deep]
  if (!is.null(model$linear)) model$linear$columns <- resolved$columns[!is_deep]
  if (has_trees(model)) model$trees$columns <- resolved$columns
  model$head$vocabulary <- model$head$vocabulary %||% schema$labels$vocabulary
  weights <- if (!is.null(tensors$weights)) {
    named_weights <- stats::setNames(list(tensors$weights), model$weight_column$key)
    cpp_input_layer(current_graph(), "weights", named_weights, list(model$weight_column))
  }
  build <- function(model, labels) {
    if (has_trees(model)) return(build_tree_parts(model, mode, resolved$tensors, labels, weights))
    cpp_canned_spec(current_graph(), model, mode, resolved$tensors, labels, weights)
  }
  parts <- if (needs_float64(model$head$scaling)) {
    build_around_center(model, tensors$labels, build)
  } else {
    build(model, tensors$labels)
  }
  do.call(estimator_spec, c(list(mode = mode), parts))
}

#' @rawNamespace S3method(describe_model, tenterhook_canned_model, describe_canned_model)
describe_canned_model <- function(model) {
  head <- model$head
  family <- switch(model$family,
    dnn = "DNN", dnn_linear_combined = "wide and deep", boosted_trees = "boosted trees",
    model$family
  )
  keys <- length(model_keys(model))
  stages <- c(
    if (keys > 0) paste(format_count(keys), if (keys == 1) "feature" else "features") else "?",
    format_count(as.double(model$network$hidden_units)),
    if (has_trees(model)) paste("depth", model$trees$max_depth),
    if (head$n_classes > 0) paste(head$n_classes, "classes") else head$label_dimension
  )
  flow <- paste(stages, collapse = " -> ")
  paste0("A tenterhook ", family, " ", canned_task(model), " [", flow, "]")
}
