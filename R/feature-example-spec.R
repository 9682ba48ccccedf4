#' Describe the records that a model reads
#'
#' Says how each feature, the label and any weight are stored in a `tf.train.Example` record.
#'
#' @param feature_columns One or more [feature_columns()].
#' @param label_key A string: the name of the label.
#' @param label_dtype A dtype from [tf].
#' @param label_default The label of a record that has none: one value, or one for each dimension.
#'   `NULL` requires a label.
#' @param label_dimension A whole number.
#' @param weight_column The name of a feature that weights each example, a numeric feature column,
#'   or `NULL`.
#' @returns A named list, with the `dtype`, `shape` and `default_value` of each entry. A categorical
#'   feature has any number of values, and so a `shape` of `NULL`.
#' @examples
#' classifier_parse_example_spec(column_numeric("x", shape = 3), label_key = "y")
#' regressor_parse_example_spec(column_numeric("x"), label_key = "y", label_dimension = 2)
#' @export
classifier_parse_example_spec <- function(feature_columns, label_key, label_dtype = tf$int64,
                                          label_default = NULL, weight_column = NULL) {
  example_spec(feature_columns, label_key, label_dtype, label_default, 1L, weight_column)
}

#' @rdname classifier_parse_example_spec
#' @export
regressor_parse_example_spec <- function(feature_columns, label_key, label_dtype = tf$float32,
                                         label_default = NULL, label_dimension = 1L,
                                         weight_column = NULL) {
  check_size(label_dimension)
  example_spec(
    feature_columns, label_key, label_dtype, label_default, label_dimension, weight_column
  )
}

example_spec <- function(feature_columns, label_key, label_dtype, label_default, label_dimension,
                         weight_column) {
  check_string(label_key)
  dtype <- as_dtype_name(label_dtype, dtype_names)
  fits <- if (dtype == "string") is.character(label_default) else are_numbers(label_default)
  check_that(
    label_default, fits && length(label_default) %in% c(1, label_dimension),
    paste("a", dtype, "label"), "label_default", allow_null = TRUE
  )
  weights <- drop_null(list(as_weight_column(weight_column)))
  columns <- c(as_feature_columns(feature_columns), weights)
  spec <- feature_spec(columns)
  if (label_key %in% names(spec)) {
    abort_argument("{.arg label_key} can't be {.val {label_key}}, which is a feature.")
  }
  spec[[label_key]] <- new_example_feature(dtype, as.integer(label_dimension), label_default)
  spec
}

feature_spec <- function(feature_columns) {
  leaves <- leaf_columns(as_feature_columns(feature_columns))
  # A raw key is text, unless another column says otherwise.
  is_raw <- vapply(leaves, function(column) column$kind == "raw", NA)
  leaves <- leaves[!is_raw | !column_keys_of(leaves) %in% column_keys_of(leaves[!is_raw])]
  spec <- stats::setNames(lapply(leaves, example_feature), column_keys_of(leaves))
  dtypes <- vapply(spec, `[[`, "", "dtype")
  clash <- names(spec)[dtypes != dtypes[names(spec)]]
  if (length(clash) > 0) abort_argument("Two columns give {.var {clash[[1]]}} different dtypes.")
  spec[!duplicated(names(spec))]
}

example_feature <- function(column) {
  switch(column$kind,
    numeric = , missing = new_example_feature(column$dtype, column$shape, column$default_value),
    weighted = new_example_feature(column$dtype),
    identity = new_example_feature("int64"),
    new_example_feature(if (identical(column[["type"]], "integer")) "int64" else "string")
  )
}

new_example_feature <- function(dtype, shape = NULL, default_value = NULL) {
  new_settings("example_feature", dtype = dtype, shape = shape, default_value = default_value)
}
