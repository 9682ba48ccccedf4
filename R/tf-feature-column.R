# `tf$feature_column`. A key goes in by value, so that it is never taken for a selection.

tf_feature_column_members <- function() {
  sequences <- paste0("sequence_", c(
    paste0(
      "categorical_column_with_", c("hash_bucket", "identity", "vocabulary_file", "vocabulary_list")
    ),
    "numeric_column"
  ))
  c(
    list(
      bucketized_column = column_bucketized,
      categorical_column_with_hash_bucket = tf_hash_bucket_column,
      categorical_column_with_identity = tf_identity_column,
      categorical_column_with_vocabulary_file = tf_vocabulary_file_column,
      categorical_column_with_vocabulary_list = tf_vocabulary_list_column,
      crossed_column = column_crossed,
      embedding_column = column_embedding,
      indicator_column = column_indicator,
      input_layer = tf_input_layer,
      linear_model = tf_linear_model,
      make_parse_example_spec = function(feature_columns) feature_spec(feature_columns),
      numeric_column = tf_numeric_column,
      shared_embedding_columns = tf_shared_embedding_columns,
      weighted_categorical_column = column_categorical_weighted
    ),
    lapply(stats::setNames(nm = sequences), function(name) tf_sequence_column)
  )
}

tf_key <- function(key) {
  check_string(key)
  key
}

tf_numeric_column <- function(key, shape = 1L, default_value = NULL, dtype = tf$float32,
                              normalizer_fn = NULL) {
  column_numeric(
    !!tf_key(key), shape = shape, default_value = default_value, dtype = dtype,
    normalizer_fn = normalizer_fn
  )
}

tf_hash_bucket_column <- function(key, hash_bucket_size, dtype = tf$string) {
  column_categorical_with_hash_bucket(
    !!tf_key(key), hash_bucket_size = hash_bucket_size, dtype = dtype
  )
}

tf_identity_column <- function(key, num_buckets, default_value = NULL) {
  column_categorical_with_identity(
    !!tf_key(key), num_buckets = num_buckets, default_value = default_value
  )
}

tf_vocabulary_file_column <- function(key, vocabulary_file, vocabulary_size = NULL,
                                      num_oov_buckets = 0L,
                                      default_value = NULL, dtype = tf$string) {
  column_categorical_with_vocabulary_file(
    !!tf_key(key), vocabulary_file = vocabulary_file, vocabulary_size = vocabulary_size,
    num_oov_buckets = num_oov_buckets, default_value = default_value, dtype = dtype
  )
}

tf_vocabulary_list_column <- function(key, vocabulary_list, dtype = NULL, default_value = -1L,
                                      num_oov_buckets = 0L) {
  check_given(vocabulary_list)
  column_categorical_with_vocabulary_list(
    !!tf_key(key), vocabulary_list = vocabulary_list, dtype = dtype, default_value = default_value,
    num_oov_buckets = num_oov_buckets
  )
}

tf_sequence_column <- function(...) {
  abort_as("unavailable", c(
    "This version has no sequence columns.",
    i = "Give the sequences as a matrix of ids, and use {.fn layer_embedding} in a model function."
  ))
}

tf_shared_embedding_columns <- function(categorical_columns, dimension, combiner = "mean",
                                        initializer = NULL,
                                        shared_embedding_collection_name = NULL,
                                        ckpt_to_load_from = NULL,
                                        tensor_name_in_ckpt = NULL, max_norm = NULL,
                                        trainable = TRUE) {
  columns <- as_feature_columns(categorical_columns)
  check_string(shared_embedding_collection_name, allow_null = TRUE)
  # Equal settings give equal ids, which a vocabulary that is learned from each column would not.
  settings <- unique(lapply(columns, function(x) unclass(x)[!names(x) %in% c("name", "key")]))
  is_learned <- function(x) x$kind == "vocabulary" && is.null(x[["vocabulary"]])
  if (length(settings) != 1 || is_learned(settings[[1]])) {
    abort_argument(
      "{.arg categorical_columns} must differ only in their keys, and list any vocabulary."
    )
  }
  stems <- sort(vapply(columns, `[[`, "", "name"), method = "radix")
  table <- shared_embedding_collection_name %||% paste(c(stems, "shared_embedding"), collapse = "_")
  lapply(unname(columns), function(column) {
    embedding <- column_embedding(
      column, dimension, combiner, initializer, ckpt_to_load_from, tensor_name_in_ckpt, max_norm,
      trainable
    )
    embedding$name <- paste0(column$name, "_shared_embedding")
    embedding$table <- table
    embedding
  })
}

tf_input_layer <- function(features, feature_columns, weight_collections = NULL, trainable = TRUE) {
  check_given(features)
  input_layer(features, feature_columns, weight_collections, trainable)
}

# A dense layer multiplies wide indicators sparsely, so this costs what a linear model does.
tf_linear_model <- function(features, feature_columns, units = 1, sparse_combiner = "sum",
                            weight_collections = NULL, trainable = TRUE) {
  check_given(features)
  check_unavailable(sparse_combiner, "other combiner than the sum in a linear model", "sum")
  check_unavailable(weight_collections, "choice of a variable's collections")
  columns <- lapply(as_feature_columns(feature_columns), function(column) {
    if (column$kind %in% categorical_kinds) column_indicator(column) else column
  })
  inputs <- input_layer(features, columns, trainable = trainable)
  layer_dense(
    inputs, units, kernel_initializer = "zeros", name = "linear_model", trainable = trainable
  )
}
