#' Columns of numbers
#'
#' `column_numeric()` takes a column as it is. Logicals are 0 and 1, dates and times count from
#' 1970, and a factor gives its codes, from 0. `column_bucketized()` turns numbers into the
#' category of the interval in which they lie.
#'
#' @param ... The names of columns, as strings or as a [selection][set_columns].
#' @param shape Whole numbers: the shape of one row's value, such as the width of a matrix column.
#' @param default_value A number, or one for each element of `shape`, that replaces missing and
#'   infinite values. With `NULL`, such a value stops training and evaluation, and its row predicts
#'   `NA`.
#' @param dtype A dtype from [tf]: the precision in which `normalizer_fn` sees the values. An
#'   integer dtype insists on whole numbers. Only a canned estimator keeps all the digits of
#'   float64: a model function's doubles are float32 already.
#' @param normalizer_fn A function that takes the column as a tensor and returns a tensor of the
#'   same shape, or `NULL`.
#' @param source_column A numeric column, or a list of them.
#' @param boundaries Increasing numbers, compared in float32. A value on a boundary goes to the
#'   bucket above it.
#' @returns One feature column for one name, and a list for several.
#' @family feature columns
#' @examples
#' column_numeric("hp", normalizer_fn = function(x) (x - 150) / 70)
#' column_bucketized(column_numeric("wt"), boundaries = c(2.5, 3.5))
#' @export
column_numeric <- function(..., shape = c(1L), default_value = NULL, dtype = tf$float32,
                           normalizer_fn = NULL) {
  keys <- column_keys(...)
  shape <- as_shape(shape)
  check_that(shape, length(shape) > 0 && all(shape > 0), "one or more positive dimensions", "shape")
  if (is.list(default_value)) default_value <- unlist(default_value)
  check_that(
    default_value, are_numbers(default_value) && length(default_value) %in% c(1, prod(shape)),
    "one finite number, or one for each element of `shape`,", "default_value", allow_null = TRUE
  )
  for_each_key(
    keys, "numeric", shape = shape, default_value = default_value,
    dtype = as_dtype_name(dtype, c(float_dtypes, "int32", "int64")),
    normalizer_fn = if (!is.null(normalizer_fn)) as_tensor_function(normalizer_fn, "normalizer_fn")
  )
}

#' @rdname column_numeric
#' @export
column_bucketized <- function(source_column, boundaries) {
  cut_columns(source_column, boundaries, least = 1, function(column, boundaries) {
    new_feature_column(
      "bucketized", paste0(column$name, "_bucketized"), column = column, boundaries = boundaries
    )
  })
}

# `cut(column, boundaries)` makes each new column.
cut_columns <- function(source_column, boundaries, least, cut) {
  check_given(boundaries)
  if (is.list(boundaries)) boundaries <- unlist(boundaries)
  is_valid <- is.numeric(boundaries) && length(boundaries) >= least && !anyNA(boundaries)
  check_that(boundaries, is_valid, paste(c("one", "two")[[least]], "or more numbers"), "boundaries")
  boundaries <- as.double(boundaries)
  wrap_columns(source_column, "numeric", "a numeric column", function(column) {
    fall <- which(!diff(boundaries) > 0 | is.nan(diff(boundaries)))[1]
    if (!is.na(fall)) {
      abort_argument("The {.arg boundaries} of {.var {column$name}} must increase, but
                      {boundaries[[fall + 1]]} follows {boundaries[[fall]]}.")
    }
    cut(column, boundaries)
  })
}

#' Embed a number
#'
#' A network finds it hard to follow a sharp bend in one input. This column gives it, for each
#' interval between the `boundaries`, how far the number has come through that interval: 0 below it
#' and 1 above it. The layer that follows thereby learns a vector for each boundary, and a straight
#' line from each to the next. In a linear model, that is a linear spline which is flat beyond the
#' ends.
#'
#' @param source_column A [numeric column][column_numeric], or a list of them.
#' @param boundaries Two or more finite numbers, increasing, such as the data's quantiles. They are
#'   on the scale that any `normalizer_fn` gives.
#' @param dimension A whole number, for the column itself to learn vectors that long; or `NULL`.
#' @returns A feature column, or a list of them.
#' @family feature columns
#' @examples
#' weight <- column_numeric_embedding(column_numeric("wt"), quantile(mtcars$wt))
#' input_layer(mtcars[1:3, ], weight)
#'
#' power <- column_numeric_embedding(column_numeric("hp"), quantile(mtcars$hp), dimension = 3)
#' model <- dnn_regressor(8, feature_columns(weight, power))
#' train(model, input_fn(mpg ~ wt + hp, data = mtcars, num_epochs = 200))
#' @export
column_numeric_embedding <- function(source_column, boundaries, dimension = NULL) {
  check_size(dimension, allow_null = TRUE)
  cut_columns(source_column, boundaries, least = 2, function(column, boundaries) {
    is_valid <- all(abs(boundaries) < largest_float32 / 2) && all(diff(boundaries) > 1e-30)
    check_that(boundaries, is_valid, "finite numbers that float32 can tell apart", "boundaries")
    new_feature_column(
      "numeric_embedding", paste0(column$name, "_numeric_embedding"), keys = list(column),
      boundaries = rep(list(boundaries), prod(column$shape)), dimension = dimension,
      initializer = if (!is.null(dimension)) initializer_glorot_uniform(), trainable = TRUE
    )
  })
}
