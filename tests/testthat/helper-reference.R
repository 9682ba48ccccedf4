read_fixture <- function(path) {
  testthat::skip_if_not_installed("jsonlite")
  text <- readLines(path, warn = FALSE, encoding = "UTF-8")
  jsonlite::parse_json(text, simplifyVector = TRUE, simplifyDataFrame = FALSE)
}

# A row-major tensor of the reference files, as an R array.
reference_array <- function(tensor) {
  values <- unlist(tensor$values)
  if (startsWith(tensor$dtype, "float") || tensor$dtype == "int64") values <- as.double(values)
  if (length(tensor$shape) < 2) return(values)
  aperm(array(values, rev(tensor$shape)))
}

reference_column <- function(x) {
  key <- x[["key"]]
  inner <- if (!is.null(x[["column"]])) reference_column(x$column)
  switch(x$type,
    raw = key,
    numeric = column_numeric(key, shape = x$shape),
    bucketized = column_bucketized(inner, x$boundaries),
    vocabulary_list = column_categorical_with_vocabulary_list(
      key, vocabulary_list = x$vocabulary_list, default_value = x$default_value,
      num_oov_buckets = x$num_oov_buckets
    ),
    vocabulary_file = {
      path <- withr::local_tempfile()
      writeBin(charToRaw(x$file_text), path)
      column_categorical_with_vocabulary_file(
        key, vocabulary_file = path, vocabulary_size = x$vocabulary_size,
        default_value = x$default_value, num_oov_buckets = x$num_oov_buckets
      )
    },
    hash_bucket = column_categorical_with_hash_bucket(
      key, hash_bucket_size = x$hash_bucket_size, dtype = x$dtype
    ),
    identity = column_categorical_with_identity(
      key, num_buckets = x$num_buckets, default_value = x$default_value
    ),
    crossed = column_crossed(lapply(x$keys, reference_column), x$hash_bucket_size, x$hash_key),
    weighted = column_categorical_weighted(inner, x$weight_feature_key),
    indicator = column_indicator(inner),
    embedding = column_embedding(inner, x$dimension, x$combiner, max_norm = x$max_norm)
  )
}

# The tolerance that the reference values come with.
expect_matches_reference <- function(object, expected, label) {
  object <- as.double(object)
  expected <- as.double(expected)
  is_close <- object == expected | abs(object - expected) <= 2e-5 * pmax(1, abs(expected))
  matches <- length(object) == length(expected) &&
    all(is_close | (is.nan(object) & is.nan(expected)))
  testthat::expect(isTRUE(matches), paste(label, "differs from TensorFlow's."))
}

# The ids of each row, from 0 and in ascending order.
ids_of <- function(column, data) {
  counts <- as.array(input_layer(data, column_indicator(column)))
  lapply(seq_len(nrow(counts)), function(row) rep(seq_len(ncol(counts)) - 1, counts[row, ]))
}
