#' Turn features into a matrix
#'
#' Applies feature columns inside a model function, and sets the results side by
#' side. They are sorted by name, byte by byte, not kept in the order given.
#'
#' @param features A named list of tensors, such as a model function gets.
#' @param feature_columns One or more [feature_columns()].
#' @param weight_collections A character vector of collections for the variables
#'   that the columns make, or `NULL`. Numeric columns make none.
#' @param trainable A flag: whether those variables are trained.
#' @returns A float32 tensor with one row for each example.
#' @examples
#' with_graph(new_graph(), {
#'   features <- list(age = placeholder(shape = NA), scores = placeholder(shape = c(NA, 3)))
#'   input_layer(features, list(column_numeric("age"), column_numeric("scores", shape = 3)))
#' })
#' @export
input_layer <- function(features, feature_columns, weight_collections = NULL, trainable = TRUE) {
  check_named_list(features)
  features <- as_tensor_list(features)
  columns <- as_feature_columns(feature_columns)
  check_that(
    weight_collections, is.character(unlist(weight_collections)), "names of collections",
    "weight_collections", allow_null = TRUE
  )
  check_flag(trainable)
  note_columns(columns, names(features))
  cpp_input_layer(current_graph(), features, columns)
}

column_keys_of <- function(columns) vapply(columns, function(column) column$key, character(1))

# Checks that the columns' inputs exist, and tells the estimator, which checks the data, of them.
note_columns <- function(columns, available) {
  check_has_features(column_keys_of(columns), available)
  notes <- the$graph$.notes
  if (!is.null(notes)) notes$feature_columns <- c(notes$feature_columns, unclass(columns))
}

check_has_features <- function(needed, available) {
  absent <- setdiff(needed, available)
  if (length(absent) > 0) abort_no_column(absent, available, "The input's features have")
}

new_features <- function(tensors) structure(tensors, class = "tenterhook_features")

is_features <- function(x) inherits(x, "tenterhook_features")

# Where one tensor is wanted, a model's features are the matrix of their columns.
features_matrix <- function(features) {
  # A new column would take the place, and so the weights, of another.
  unseen <- intersect(names(features), the$graph$.notes$unseen_features)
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
  if (is.character(i)) check_has_features(i, names(x))
  chosen <- unclass(x)[i]
  if (anyNA(names(chosen))) abort_argument("Can't take {describe(i)} of {length(x)} feature{?s}.")
  new_features(chosen)
}

#' @export
`[[.tenterhook_features` <- function(x, i) {
  check_that(i, length(i) == 1 && length(x[i]) == 1, "one name or position", "i")
  .subset2(x[i], 1)
}

#' @export
`$.tenterhook_features` <- function(x, name) x[[name]]

#' @export
print.tenterhook_features <- function(x, ...) {
  print_summary("features", vapply(x, format, character(1)))
  invisible(x)
}
