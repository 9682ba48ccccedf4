#' Cross and weight categorical columns
#'
#' `column_crossed()` hashes each combination of its keys' values into a category of its own, so
#' that a linear model can learn how they act together. `column_categorical_weighted()` gives each
#' value a weight from another column, in place of 1.
#'
#' A key that is a name is crossed as it is: text, a whole number, or a factor's code.
#'
#' As in TensorFlow, these weights may be negative, unlike those of an estimator's `weight_column`.
#' A linear model, an indicator and an embedding's `"sum"` use them as they are; an embedding's
#' `"mean"` and `"sqrtn"` leave such values out.
#'
#' @param keys Two or more names, or vocabulary, identity, bucketized or crossed columns, gathered
#'   by `c()` or `list()`. Their order affects the ids.
#' @param hash_bucket_size A whole number, below 2^31: how many ids there are.
#' @param hash_key A whole number that seeds the hash, or `NULL` for TensorFlow's. Give one above
#'   2^53 as a string of digits.
#' @param categorical_column A [categorical column][categorical-columns], or a list of them.
#' @param weight_feature_key A string: a numeric column with as many values in each row.
#' @param dtype A numeric dtype from [tf]: how the weights are stored in records. A model takes them
#'   as float32.
#' @returns A categorical column.
#' @family feature columns
#' @examples
#' age <- column_bucketized(column_numeric("age"), c(18, 40, 65))
#' column_crossed(list(age, "occupation"), hash_bucket_size = 1000)
#'
#' words <- column_categorical_with_hash_bucket("words", hash_bucket_size = 1e4)
#' column_categorical_weighted(words, "counts")
#' @export
column_crossed <- function(keys, hash_bucket_size, hash_key = NULL) {
  check_given(keys)
  keys <- rejoin_columns(keys)
  is_valid <- (is.character(keys) || is.list(keys)) && length(keys) >= 2 &&
    !inherits(keys, "tenterhook_feature_column")
  check_that(keys, is_valid, "two or more names or columns", "keys")
  check_size(hash_bucket_size)
  keys <- unlist(lapply(unname(keys), as_cross_keys), recursive = FALSE)
  names <- sort(as_utf8(vapply(keys, `[[`, "", "name")), method = "radix")
  new_feature_column(
    "crossed", paste(names, collapse = "_X_"), keys = keys, hash_buckets = hash_bucket_size,
    hash_key = as_hash_key(hash_key)
  )
}

as_cross_keys <- function(key) {
  if (is_string(key)) return(list(new_feature_column("raw", key, key = as_utf8(key))))
  kinds <- c("vocabulary", "identity", "bucketized", "crossed")
  what <- "names, or vocabulary, identity, bucketized or crossed columns"
  if (!inherits(key, "tenterhook_feature_column")) abort_must_be(key, what, "keys")
  wrap_columns(key, kinds, what, function(column) column[["keys"]] %||% list(column), "keys")
}

as_hash_key <- function(hash_key) {
  if (inherits(hash_key, "integer64")) hash_key <- as.character(hash_key)
  if (is_string(hash_key) && grepl("^[0-9]{1,20}$", hash_key)) return(hash_key)
  check_count(hash_key, min = 0, max = 2^63, allow_null = TRUE)
  sprintf("%.0f", hash_key %||% 0)
}

#' @rdname column_crossed
#' @export
column_categorical_weighted <- function(categorical_column, weight_feature_key,
                                        dtype = tf$float32) {
  check_string(weight_feature_key)
  dtype <- as_dtype_name(dtype, c(float_dtypes, "int32", "int64"))
  kinds <- setdiff(categorical_kinds, "weighted")
  wrap_columns(categorical_column, kinds, "an unweighted categorical column", function(column) {
    new_feature_column(
      "weighted", paste0(column$name, "_weighted_by_", weight_feature_key), column = column,
      key = as_utf8(weight_feature_key), dtype = dtype
    )
  })
}

#' Give categories to a network
#'
#' `column_indicator()` has a number for each id: how often it occurs, or the sum of its weights.
#' `column_embedding()` learns a vector for each id, and combines those of a row's values.
#'
#' Neither makes a step cost more as the number of ids grows, unless the optimizer is an Adam that
#' is not `lazy`. For that reason, if a dense layer's input has an indicator of more than 256 ids, a
#' step moves only the rows of the kernel that its batch uses.
#'
#' @param categorical_column A [categorical][categorical-columns], bucketized, crossed or weighted
#'   column, or a list of them.
#' @param dimension A whole number: the length of each vector.
#' @param combiner A string: the vectors' weighted `"sum"`; that divided by the sum of the weights,
#'   `"mean"`; or by the root of the sum of their squares, `"sqrtn"`. The last two leave out
#'   negative weights.
#' @param initializer An [initializer][initializers], a matrix with a row for each id, or `NULL` for
#'   a truncated normal with a deviation of `1 / sqrt(dimension)`.
#' @param ckpt_to_load_from,tensor_name_in_ckpt Both strings, or both `NULL`: a checkpoint or a
#'   model directory, and the variable there from which an untrained model takes the vectors.
#' @param max_norm A positive number to which longer vectors are shortened, or `NULL`.
#' @param trainable A flag.
#' @returns A feature column, or a list of them.
#' @family feature columns
#' @examples
#' kinds <- levels(iris$Species)
#' species <- column_categorical_with_vocabulary_list("Species", vocabulary_list = kinds)
#' input_layer(iris[c(1, 51, 101), ], list(column_indicator(species), column_embedding(species, 2)))
#' @export
column_indicator <- function(categorical_column) {
  wrap_columns(categorical_column, categorical_kinds, "a categorical column", function(column) {
    new_feature_column("indicator", paste0(column$name, "_indicator"), column = column)
  })
}

#' @rdname column_indicator
#' @export
column_embedding <- function(categorical_column, dimension, combiner = "mean", initializer = NULL,
                             ckpt_to_load_from = NULL, tensor_name_in_ckpt = NULL, max_norm = NULL,
                             trainable = TRUE) {
  check_size(dimension)
  check_choice(combiner, c("mean", "sqrtn", "sum"))
  check_string(tensor_name_in_ckpt, allow_null = TRUE)
  if (is.null(ckpt_to_load_from) != is.null(tensor_name_in_ckpt)) {
    abort_argument("Give both {.arg ckpt_to_load_from} and {.arg tensor_name_in_ckpt}, or neither.")
  }
  check_at_most_one(initializer, ckpt_to_load_from)
  check_number(max_norm, above = 0, allow_null = TRUE)
  check_flag(trainable)
  checkpoint <- if (!is.null(ckpt_to_load_from)) as_absolute_path(ckpt_to_load_from)
  initializer <- if (is.matrix(initializer)) {
    values_initializer(initializer, "initializer")
  } else {
    as_initializer(initializer %||% initializer_truncated_normal(0, dimension^-0.5), "initializer")
  }
  wrap_columns(categorical_column, categorical_kinds, "a categorical column", function(column) {
    new_feature_column(
      "embedding", paste0(column$name, "_embedding"), column = column, dimension = dimension,
      combiner = combiner, initializer = initializer, checkpoint = checkpoint,
      tensor_name = tensor_name_in_ckpt, max_norm = max_norm, trainable = trainable
    )
  })
}
