#' Turn features into a matrix
#'
#' Applies feature columns inside a model function, and sets the results side by
#' side. They are sorted by name, byte by byte, not kept in the order given. An
#' embedding's variable is `input_layer/<column>/embedding_weights`.
#'
#' @param features A named list of tensors, such as a model function gets, or a data
#'   frame. Leave it out to get the layer as a function, which uses the same embeddings
#'   each time it is called.
#' @param feature_columns One or more [feature_columns()].
#' @param weight_collections A character vector of further collections for the
#'   embeddings' variables, or `NULL`.
#' @param trainable A flag: whether those variables are trained.
#' @returns A float32 tensor with one row for each example.
#' @examples
#' gear <- column_categorical_with_vocabulary_list("gear", vocabulary_list = 3:5)
#' input_layer(head(mtcars), list(column_numeric("wt"), column_indicator(gear)))
#' @export
input_layer <- function(features, feature_columns, weight_collections = NULL, trainable = TRUE) {
  columns <- as_feature_columns(feature_columns)
  check_dense_columns(columns)
  check_that(
    weight_collections, is.character(unlist(weight_collections)), "names of collections",
    "weight_collections", allow_null = TRUE
  )
  check_flag(trainable)
  home_for <- layer_home("input_layer")
  layer <- function(features) {
    check_named_list(features)
    features <- as_plain_features(features)
    check_has_features(column_keys_of(leaf_columns(columns)), names(features))
    discover_columns(the$graph$.notes$batch, columns, features)
    resolved <- resolve_columns(columns, features, trainable)
    home <- home_for(resolved$tensors[[1]])
    count <- if (!is.null(weight_collections)) length(get_collection("variables"))
    output <- .Call(cpp_input_layer, home$graph, home$name, resolved$tensors, resolved$columns)
    for (key in setdiff(unlist(weight_collections), "variables")) {
      variables <- get_collection("variables")
      for (variable in variables[seq_along(variables) > count]) add_to_collection(key, variable)
    }
    output
  }
  if (missing(features)) layer else layer(features)
}

# Outside an estimator, a feature may be R's own data.
as_plain_features <- function(features) {
  features <- stats::setNames(as.list(unclass(features)), as_utf8(names(features)))
  is_data <- !vapply(features, is_tensor, NA)
  replace(features, is_data, as_plain_columns(features[is_data]))
}

new_features <- function(tensors) `class<-`(tensors, "tenterhook_features")

is_features <- function(x) inherits(x, "tenterhook_features")

# Where one tensor is wanted, a model's features are the matrix of their columns.
features_matrix <- function(features) {
  # A new column would take the place, and so the weights, of another.
  batch <- the$graph$.notes$batch
  given <- intersect(names(features), names(batch$input$features))
  unseen <- setdiff(given, names(batch$blueprint$features))
  if (length(unseen) > 0) {
    abort_data(c(
      "The model was not trained with the {cli::qty(unseen)}column{?s} {.var {unseen}}.",
      i = "It takes its features as one matrix, so give it the same ones each time."
    ))
  }
  parts <- Map(function(x, name) {
    if (dtype_of(x) == "string") abort_data("Column {.var {name}} holds strings, not numbers.")
    op_reshape(cast_to(x, "float32"), c(NA, prod(dim(x)[-1])))
  }, unclass(features), names(features))
  op_concatenate(parts, axis = 2)
}

#' @export
`[.tenterhook_features` <- function(x, i, ...) {
  if (...length() > 0) {
    return(if (missing(i)) features_matrix(x)[, ...] else features_matrix(x)[i, ...])
  }
  if (missing(i)) return(x)
  if (is_tensor(i)) {
    abort_argument("A tensor can't choose among the features. Use `x[i, ]` for rows.")
  }
  if (is.character(i)) {
    i <- as_utf8(i)
    check_has_features(i, names(x))
  }
  chosen <- unclass(x)[i]
  if (anyNA(names(chosen))) abort_argument("Can't take {describe(i)} of {length(x)} feature{?s}.")
  new_features(chosen)
}

#' @export
`[[.tenterhook_features` <- function(x, i) {
  check_given(i)
  if (is_string(i) && i %in% names(x)) return(.subset2(x, match(i, names(x))))
  check_that(i, length(i) == 1 && length(x[i]) == 1, "one name or position", "i")
  .subset2(x[i], 1)
}

#' @export
`$.tenterhook_features` <- function(x, name) {
  # An eager step picks its features by name each time.
  position <- match(name, names(x))
  if (!is.na(position)) return(.subset2(x, position))
  if (name %in% tensor_members) do.call(`$`, list(features_matrix(x), name)) else x[[name]]
}

#' @export
dim.tenterhook_features <- function(x) {
  shapes <- lapply(unclass(x), dim)
  rows <- if (length(shapes) > 0) shapes[[1]][[1]] else NA
  as.integer(c(rows, sum(vapply(shapes, function(shape) prod(shape[-1]), 0))))
}

#' @export
print.tenterhook_features <- function(x, ...) {
  print_summary("features", vapply(x, format, character(1)))
  invisible(x)
}
