# The response of a regressor: one or more numbers, under squared error.

numeric_response <- function(label_dimension = 1, scaling = NULL) {
  check_size(label_dimension)
  new_response(
    "tenterhook_numbers", task = "regressor", label = label_dimension, keys = "predictions",
    main_key = "predictions", types = c(numeric = "predictions"), is_standardised = TRUE,
    scaling = scaling, curvature = 2, dimension = label_dimension
  )
}

#' @rawNamespace S3method(encode_labels, tenterhook_numbers, encode_numbers)
encode_numbers <- function(response, column, seen) {
  column$values <- codes_as_numbers(column$values, column$name)
  if (is.character(column$values)) {
    abort_data("A regressor needs a numeric response, but {.var {column$name}} holds strings.")
  }
  dtype <- if (needs_float64(response$scaling)) "float64" else "float32"
  encoded <- encode_response(column, seen, dtype)
  if (prod(encoded$shape) != response$dimension) {
    abort_data("The response {.var {column$name}} has {prod(encoded$shape)} column{?s}, but
                {.arg label_dimension} is {response$dimension}.")
  }
  encoded$shape <- response$dimension
  encoded
}

#' @rawNamespace S3method(engine_response, tenterhook_numbers, numbers_for_engine)
numbers_for_engine <- function(response, seen) {
  list(kind = "numeric", settings = c(
    list(outputs = as.integer(response$dimension), needs_float64 = needs_float64(response$scaling)),
    lapply(response$scaling, as.array)
  ))
}

#' @rawNamespace S3method(with_label_arguments, tenterhook_numbers, with_label_dimension)
with_label_dimension <- function(response, args, column, scaling) {
  args$label_dimension <- args$label_dimension %||% length(scaling$center)
  args
}

#' @rawNamespace S3method(output_names, tenterhook_numbers, number_names)
number_names <- function(response, seen) {
  is_usable <- length(seen$names) == response$dimension && !anyDuplicated(seen$names)
  if (is_usable) seen$names else as.character(seq_len(response$dimension))
}

#' @rawNamespace S3method(augmenting_columns, tenterhook_numbers, residual_column)
residual_column <- function(response, object, data, predicted) {
  blueprint <- state_of(object)$blueprint
  name <- blueprint$labels$names
  if (length(name) != 1 || length(predicted) != 1) return(list())
  sources <- if (name %in% names(data)) name else blueprint$terms[[name]]$columns %||% name
  if (!all(sources %in% names(data))) return(list())
  columns <- table_columns(name, as.list(data), blueprint$terms, "new_data")
  observed <- as_plain_columns(columns)[[1]]
  if (is.numeric(observed)) list(.resid = as.vector(observed) - predicted$.pred)
}
