#' Stream TFRecord files
#'
#' `tfrecord_dataset()` describes files of `tf.train.Example` records, plain or compressed by gzip
#' or zlib, as TensorFlow and [write_tfrecord()] write them. Like a [csv_dataset()], the result goes
#' wherever a data frame does.
#'
#' A feature with a `shape` of 1 is a vector, one with another shape is a matrix or an array whose
#' first dimension is the record, and one with a `shape` of `NULL` is a list. A record that lacks a
#' feature gets its default, or else `NA`; in a list it is empty. Bytes that are not UTF-8 text are
#' spelt out, as in `"\\xff"`. An integer that a double would round must be read as `tf$string`.
#'
#' A failed checksum, or a record that does not fit the `spec`, is an error that names the file and
#' the record. A record may have 64 MiB.
#'
#' @param files A character vector of paths, or of patterns such as `"train-*.tfrecord"`.
#' @param spec A named list of `record_feature()`s, such as [classifier_parse_example_spec()] makes.
#'   `NULL` takes the features and their lengths from the first records.
#' @param dtype A dtype from [tf].
#' @param shape Whole numbers: the dimensions of one record's values. `NULL` is any number of them.
#' @param default_value One value or one for each element of the `shape`, or `NULL` for none.
#' @returns `tfrecord_dataset()` returns a dataset, and `record_feature()` a list of its arguments.
#' @family datasets
#' @examples
#' path <- tempfile(fileext = ".tfrecord.gz")
#' write_tfrecord(mtcars, path)
#' cars <- tfrecord_dataset(path, list(
#'   wt = record_feature(tf$float32), mpg = record_feature(tf$float32)
#' ))
#' head(cars, 3)
#' train(linear_regressor(column_numeric("wt")), input_fn(mpg ~ wt, data = cars))
#' @export
tfrecord_dataset <- function(files, spec = NULL) {
  paths <- expand_files(files)
  check_named_list(spec, allow_null = TRUE)
  if (is.object(spec) || (!is.null(spec) && length(spec) == 0)) {
    abort_must_be(spec, "a named list of one or more features", "spec", allow_null = TRUE)
  }
  fields <- if (is.null(spec)) {
    lapply(.Call(cpp_find_fields, paths, NULL), function(field) {
      list(name = field$name, type = field$type, shape = field$width)
    })
  } else {
    Map(spec_field, spec, names(spec))
  }
  new_file_dataset("TFRecord dataset", paths, fields)
}

spec_field <- function(feature, name) {
  check_inherits(
    feature, "tenterhook_example_feature", "a `record_feature()`", arg = paste0("spec$", name)
  )
  type <- switch(
    feature$dtype, string = "character", int32 = "integer", bool = "logical", "numeric"
  )
  default <- feature$default_value
  if (length(dim(default)) > 1) default <- aperm(default)
  list(
    name = name, type = type, shape = feature$shape,
    default = if (!is.null(default)) rep_len(default, prod(feature$shape))
  )
}

#' @rdname tfrecord_dataset
#' @export
record_feature <- function(dtype, shape = 1, default_value = NULL) {
  dtype <- as_dtype_name(dtype, dtype_names)
  is_shape <- are_whole(shape) && length(shape) > 0 && all(shape > 0) && prod(shape) <= 2^26
  check_that(
    shape, is_shape, "positive whole numbers, of at most 2^26 values in all,", "shape",
    allow_null = TRUE
  )
  if (!is.null(default_value)) {
    if (is.null(shape)) abort_argument("A {.arg default_value} needs a {.arg shape}.")
    fits <- !anyNA(default_value) && switch(dtype,
      string = is.character(default_value), bool = is.logical(default_value),
      float32 = , float64 = are_numbers(default_value),
      int32 = are_whole(default_value) && all(abs(default_value) <= .Machine$integer.max),
      are_whole(default_value)
    )
    check_that(
      default_value, fits && length(default_value) %in% c(1, prod(shape)),
      paste("one", dtype, "value, or one for each element"), "default_value"
    )
  }
  new_example_feature(dtype, if (!is.null(shape)) as.integer(shape), default_value)
}
