test_that("hash buckets are TensorFlow's, for text, bytes and integers", {
  reference <- read_fixture(test_path("fixtures", "hashing.json.gz"))
  bytes <- lapply(reference$binary, function(case) {
    as.raw(strtoi(regmatches(case$hex, gregexpr("..", case$hex))[[1]], 16))
  })
  has_no_zero <- vapply(bytes, function(x) all(x != 0), NA)
  cases <- c(reference$strings[-1], reference$binary[has_no_zero])
  words <- c(
    vapply(reference$strings[-1], `[[`, "", "text"),
    `Encoding<-`(vapply(bytes[has_no_zero], rawToChar, ""), "bytes")
  )
  expect_identical(
    vapply(words, fingerprint_text, "", USE.NAMES = FALSE),
    vapply(cases, `[[`, "", "fingerprint64")
  )
  for (i in 1:2) {
    size <- reference$bucket_sizes[[i]]
    column <- column_categorical_with_hash_bucket("x", hash_bucket_size = size)
    expect_equal(ids_of(column, list(x = words)), lapply(cases, function(case) case$buckets[[i]]))
  }

  skip_if_not_installed("bit64")
  cases <- Filter(function(case) case$value != "-9223372036854775808", reference$integers$cases)
  integers <- bit64::as.integer64(vapply(cases, `[[`, "", "value"))
  column <- column_categorical_with_hash_bucket("x", hash_bucket_size = 8905, dtype = tf$int64)
  expected <- lapply(cases, function(case) as.double(case$id))
  expect_identical(ids_of(column, list(x = integers)), expected)
  fits <- abs(integers) < 2^31
  for (x in list(as.double(integers[fits]), constant(as.integer(integers[fits])))) {
    expect_identical(ids_of(column, list(x = x)), expected[fits])
  }
})

test_that("crosses are TensorFlow's", {
  skip_if_not_installed("bit64")
  path <- withr::local_tempfile()
  text <- readLines(test_path("fixtures", "hashing.json.gz"), warn = FALSE, encoding = "UTF-8")
  writeLines(gsub('("hash_key": ?)([0-9]{16,})', '\\1"\\2"', text), path, useBytes = TRUE)
  reference <- read_fixture(path)$crosses
  data <- lapply(reference$features, reference_array)
  data$big <- bit64::as.integer64(reference$features$big$values)
  for (case in Filter(function(case) case$column$hash_bucket_size < 1e5, reference$cases)) {
    ids <- if (is.matrix(case$ids)) asplit(case$ids, 1) else case$ids
    expected <- lapply(ids, function(row) sort(as.double(unlist(row))))
    expect_identical(ids_of(reference_column(case$column), data), expected, label = case$name)
  }
  for (case in reference$rejected) {
    expect_error(reference_column(case$column), class = "tenterhook_invalid_argument")
  }
})

apply_columns <- function(case, build) {
  graph <- new_graph()
  output <- with_graph(graph, {
    features <- lapply(case$features, function(tensor) {
      constant(`dim<-`(reference_array(tensor), tensor$shape), tensor$dtype)
    })
    build(features, lapply(case$columns, reference_column))
  })
  session <- new_session(graph)
  for (variable in case$variables) session$assign(variable$name, reference_array(variable))
  session$run(output)
}

test_that("input layers give TensorFlow's matrices, and refuse what it has reason to", {
  accepted_here <- c(
    "identity on doubles", "weights padded with -1", "weight of 0 on a present value",
    "different columns with one name", "one column twice", "name with a space"
  )
  for (case in read_fixture(test_path("fixtures", "columns.json.gz"))$input_layer) {
    if (is.null(case$error)) {
      expect_matches_reference(
        apply_columns(case, input_layer), reference_array(case$output), case$name
      )
    } else if (case$name %in% accepted_here) {
      case$variables <- NULL
      expect_true(all(is.finite(apply_columns(case, input_layer))), label = case$name)
    } else {
      expect_error(apply_columns(case, input_layer), class = "tenterhook_error", label = case$name)
    }
  }
})

test_that("linear models give TensorFlow's logits", {
  for (case in read_fixture(test_path("fixtures", "columns.json.gz"))$linear_model) {
    data <- lapply(case$features, reference_array)
    data$y <- matrix(0, NROW(data[[1]]), 2)
    set_weights <- session_run_hook(end = function(session) {
      for (x in case$variables) session$assign(paste0("linear/", x$name), reference_array(x))
    })
    model <- linear_regressor(lapply(case$columns, reference_column), label_dimension = 2)
    train(model, input_fn(data, -y, y), hooks = set_weights)
    expect_matches_reference(predictor(model)(data), reference_array(case$output), case$name)
  }
})
