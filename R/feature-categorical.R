#' Columns of categories
#'
#' These give each value an id, from 0: its position in a vocabulary, a hash of its text, or the
#' value itself. A linear model has a weight for each id. For a network, wrap the column in
#' [column_indicator()] or [column_embedding()].
#'
#' * A vocabulary or a hash sees a factor's labels, and text as UTF-8. An identity column sees a
#'   factor's codes, among the levels that the model first saw.
#' * In a list or matrix column, each row has several values.
#' * `""` and the integer -1 are no value, and add nothing to the model.
#' * `NA` and a value that the vocabulary lacks take `default_value` or one of the
#'   `num_oov_buckets`. With neither, they add nothing. A hash takes `NA` as the text `"NA"`.
#' * Training warns if the vocabulary has none of a column's values.
#' * A model that was trained on labels refuses numbers and logicals in their place, unless they
#'   spell the levels of a factor from which it learned its vocabulary.
#' * In an estimator, an id outside `num_buckets` is an error unless there is a `default_value`.
#'
#' @inheritParams column_numeric
#' @param vocabulary_list A vector of distinct strings or whole numbers. With `NULL`, an estimator
#'   learns it from its first training input, and stores it with its weights.
#' @param vocabulary_file A string: a text file, in UTF-8 or UTF-16, with a value on each line. It
#'   is read now, and may be up to 1 GB. Spaces around a string are part of it, and draw a warning.
#' @param vocabulary_size A whole number: how many of the file's lines to use, or `NULL` for all.
#' @param dtype A dtype from [tf]: whether the values are strings or integers. `NULL` follows the
#'   vocabulary.
#' @param default_value A whole number: the id of any other value. `NULL` or -1 is none.
#' @param num_oov_buckets A whole number: further ids, over which the other values are hashed. Give
#'   it or `default_value`, not both.
#' @param hash_bucket_size,num_buckets Whole numbers, below 2^31: how many ids there are.
#' @inherit column_numeric return
#' @family feature columns
#' @examples
#' column_categorical_with_vocabulary_list("Species", vocabulary_list = levels(iris$Species))
#' column_categorical_with_hash_bucket("city", hash_bucket_size = 1000)
#' column_categorical_with_identity("gear", num_buckets = 6)
#'
#' path <- tempfile()
#' writeLines(c("red", "green", "blue"), path)
#' column_categorical_with_vocabulary_file("colour", vocabulary_file = path)
#' @name categorical-columns
#' @export
column_categorical_with_vocabulary_list <- function(..., vocabulary_list = NULL, dtype = NULL,
                                                    default_value = -1L, num_oov_buckets = 0L) {
  keys <- column_keys(...)
  if (is.list(vocabulary_list) && length(vocabulary_list) > 0) {
    vocabulary_list <- unlist(vocabulary_list)
  }
  check_that(
    vocabulary_list, is.atomic(vocabulary_list) && length(vocabulary_list) > 0,
    "one or more strings or whole numbers", "vocabulary_list", allow_null = TRUE
  )
  if (!is.null(dtype)) {
    type <- category_type(dtype)
  } else {
    type <- if (is.null(vocabulary_list)) "any" else if (is.numeric(vocabulary_list)) "integer"
  }
  type <- type %||% "string"
  vocabulary <- if (!is.null(vocabulary_list)) as_vocabulary(vocabulary_list, type, keys, "entry")
  vocabulary_columns(keys, vocabulary, type, default_value, num_oov_buckets)
}

#' @rdname categorical-columns
#' @export
column_categorical_with_vocabulary_file <- function(..., vocabulary_file, vocabulary_size = NULL,
                                                    num_oov_buckets = 0L, default_value = NULL,
                                                    dtype = tf$string) {
  keys <- column_keys(...)
  check_size(vocabulary_size, allow_null = TRUE)
  type <- category_type(dtype)
  path <- as_path(vocabulary_file)
  vocabulary <- as_vocabulary(read_vocabulary(path, vocabulary_size), type, keys, "line", path)
  warn_of_outer_spaces(vocabulary, path)
  vocabulary_columns(keys, vocabulary, type, default_value, num_oov_buckets)
}

#' @rdname categorical-columns
#' @export
column_categorical_with_hash_bucket <- function(..., hash_bucket_size, dtype = tf$string) {
  keys <- column_keys(...)
  check_size(hash_bucket_size)
  for_each_key(keys, "hash", hash_buckets = hash_bucket_size, type = category_type(dtype))
}

#' @rdname categorical-columns
#' @export
column_categorical_with_identity <- function(..., num_buckets, default_value = NULL) {
  keys <- column_keys(...)
  check_size(num_buckets)
  check_count(default_value, min = 0, max = num_buckets - 1, allow_null = TRUE)
  for_each_key(keys, "identity", num_buckets = num_buckets, default_value = default_value)
}

category_type <- function(dtype) {
  if (as_dtype_name(dtype, c("string", "int32", "int64")) == "string") "string" else "integer"
}

# `unit` is what a position in `values` is called, in the file `path` if there is one.
as_vocabulary <- function(values, type, keys, unit, path = NULL) {
  refuse <- function(position, problem) {
    where <- if (is.null(path)) "The vocabulary of {.var {keys}}" else "The file {.path {path}}"
    abort_as(
      if (is.null(path)) "invalid_argument" else "bad_data",
      paste(where, "has {.val {values[[position]]}} in {unit} {position}, which {problem}.")
    )
  }
  if (is.object(values)) values <- as.character(as_plain_column(values, "vocabulary_list"))
  if (anyNA(values)) refuse(which(is.na(values))[[1]], "is missing")
  is_number <- type == "integer" || is.numeric(values)
  words <- if (is_number) integer_text(values) else as_utf8(as.character(values))
  if (anyNA(words)) refuse(which(is.na(words))[[1]], "is not a whole number")
  if (anyDuplicated(words) > 0) refuse(anyDuplicated(words), "is a duplicate")
  as.vector(words)
}

vocabulary_columns <- function(keys, vocabulary, type, default_value, num_oov_buckets) {
  last_id <- if (is.null(vocabulary)) .Machine$integer.max else length(vocabulary) - 1
  check_count(default_value, min = -1, max = last_id, allow_null = TRUE)
  check_count(num_oov_buckets, min = 0, max = .Machine$integer.max - length(vocabulary))
  if (isTRUE(default_value == -1)) default_value <- NULL
  if (!is.null(default_value) && num_oov_buckets > 0) {
    abort_argument("Give {.arg default_value} or {.arg num_oov_buckets}, not both.")
  }
  for_each_key(
    keys, "vocabulary", vocabulary = vocabulary, type = type, default_value = default_value,
    hash_buckets = num_oov_buckets
  )
}
