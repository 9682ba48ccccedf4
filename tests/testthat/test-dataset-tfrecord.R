reference_spec <- list(
  label = record_feature(tf$string, NULL), tags = record_feature(tf$string, NULL),
  x = record_feature(tf$float32, 3)
)

records_of <- function(data, ..., extension = ".tfrecord") {
  path <- withr::local_tempfile(fileext = extension)
  write_tfrecord(data, path)
  as.data.frame(tfrecord_dataset(path, ...))
}

test_that("TensorFlow's files read as TensorFlow reads them", {
  examples <- read_fixture(test_path("fixtures", "examples.json.gz"))$examples
  values <- function(name) lapply(examples, function(one) unlist(one$features[[name]]$values))
  for (file in c("examples.tfrecord", "examples.tfrecord.gz")) {
    data <- as.data.frame(tfrecord_dataset(test_path("fixtures", file), reference_spec))
    expect_identical(data$label, lapply(values("label"), as.character))
    expect_identical(data$tags[1:12], lapply(values("tags")[1:12], as.character))
    expect_identical(data$tags[[13]][1:2], values("tags")[[13]][1:2])
    expect_match(data$tags[[13]][[3]], "\\x00\\xff\\xfbk<", fixed = TRUE)
    expect_close(data$x[1:10, ], do.call(rbind, values("x")[1:10]))
    expect_equal(data$x[11:13, ], rbind(NA, NA, c(NA, Inf, 1e-40)))
    expect_identical(as.data.frame(tfrecord_dataset(test_path("fixtures", file))), data)
  }
})

test_that("each kind of column survives writing", {
  data <- list(
    count = c(1L, NA, -3L), flag = c(TRUE, FALSE, NA), image = array(1:18 / 2, c(3, 2, 3)),
    name = c("caf\u00e9", NA, ""), size = c(0.5, NA, -Inf),
    tags = list(c("a", "b"), character(), "c")
  )
  spec <- list(
    count = record_feature(tf$int32), flag = record_feature(tf$bool),
    image = record_feature(tf$float32, 2:3), name = record_feature(tf$string),
    size = record_feature(tf$float32), tags = record_feature(tf$string, NULL)
  )
  for (extension in c(".tfrecord", ".gz")) {
    expect_identical(as.list(records_of(data, spec, extension = extension)), data)
  }
  expect_identical(records_of(data)$image[2, ], c(t(data$image[2, , ])))
  others <- records_of(data.frame(day = as.Date("1970-01-11"), kind = factor("b", c("a", "b"))))
  expect_identical(others, data.frame(day = 10, kind = "b"))

  skip_if_not_installed("bit64")
  ids <- c("9007199254740993", "-5")
  expect_identical(records_of(list(id = bit64::as.integer64(ids)))$id, ids)
})

test_that("a dataset is converted, and a model's spec reads it", {
  path <- withr::local_tempfile()
  write_tfrecord(csv_of(shoppers), path)
  columns <- feature_columns(
    column_numeric("age"), column_categorical_with_hash_bucket("town", hash_bucket_size = 40)
  )
  dataset <- tfrecord_dataset(path, regressor_parse_example_spec(columns, "spend"))
  train_on <- function(data) {
    model <- linear_regressor(columns, config = seeded())
    variable_value(trained(model, input_fn(spend ~ age + town, data = data, shuffle = FALSE)))
  }
  expect_identical(quietly(train_on(dataset)), train_on(shoppers))
})

test_that("defaults fill in, and a record that does not fit is named", {
  data <- list(x = list(1:2, NULL, 3:4), word = c("a", "b", "c"))
  filled <- records_of(data, list(x = record_feature(tf$int64, 2, default_value = c(8, 9))))
  expect_identical(filled$x, rbind(c(1, 2), c(8, 9), c(3, 4)))
  expect_refused(records_of(data, list(x = record_feature(tf$int64))), "Record 1 of", "bad_data")
  expect_refused(
    records_of(data, list(word = record_feature(tf$float32))), "strings where", "bad_data"
  )
  expect_refused(records_of(data, list(x = 1)), "spec$x")
  expect_refused(record_feature(tf$int64, default_value = 0.5), "default_value")
  expect_refused(record_feature(tf$string, NULL, "a"), "needs a `shape`")
  expect_refused(record_feature(tf$float32, 0), "shape")
})

test_that("damage names the file and the record", {
  bytes <- readBin(test_path("fixtures", "examples.tfrecord"), "raw", 1e4)
  read <- function(bytes) tfrecord_dataset(file_of(bytes, ".tfrecord"), reference_spec)
  expect_refused(read(replace(bytes, 100, as.raw(0))), "Record 2 of", "data_loss")
  expect_refused(read(bytes[1:200]), "Record 3 of", "data_loss")
  expect_refused(read(charToRaw("x,y\n1,2\n3,4\n5,6\n")), "TFRecord", "data_loss")
})

test_that("writing says what it can't keep, and then leaves the old file", {
  path <- file_of("old")
  expect_refused(write_tfrecord(list(x = c(1, 1e300)), path), "in row 2", "bad_data")
  expect_refused(write_tfrecord(list(x = rbind(1:2, c(NA, 1L))), path), "in row 2", "bad_data")
  expect_refused(write_tfrecord(list(x = 1i), path), "complex", "bad_data")
  expect_refused(write_tfrecord(1:3, path), "data")
  expect_identical(readLines(path, warn = FALSE), "old")
  expect_refused(write_tfrecord(iris, file.path(path, "inside")), "inside", "io")
  expect_warning(write_tfrecord(list(id = 2^24 + 1), path), "rounded", class = "tenterhook_warning")
  expect_no_warning(write_tfrecord(list(id = 2^30, price = 2^24 + 0.3), path))
})

test_that("long ids and codes stay exact on their way into records", {
  skip_if_not_installed("bit64")
  ids <- c("9007199254740993", "-9223372036854775807", "5", "6")
  long <- bit64::as.integer64(ids)
  records <- records_of(list(
    matrix = `dim<-`(long, c(2, 2)), frame = data.frame(a = long[1:2], b = 5:6),
    list = list(long[c(1, 3)], long[c(2, 4)])
  ))
  for (column in records) expect_identical(column, matrix(ids, 2))

  data <- data.frame(code = c("007", "010", "7", "1"), id = ids)
  expect_identical(records_of(csv_of(data)), data)
})
