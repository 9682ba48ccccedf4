read_bytes <- function(bytes, ...) {
  path <- withr::local_tempfile()
  writeBin(if (is.character(bytes)) charToRaw(bytes) else bytes, path)
  column_categorical_with_vocabulary_file("x", vocabulary_file = path, ...)$vocabulary
}

test_that("a vocabulary file reads the same however it was saved", {
  words <- c("été", "two words", "z")
  encode <- function(text, encoding) {
    iconv(paste0("\ufeff", text), "UTF-8", encoding, toRaw = TRUE)[[1]]
  }
  for (ending in c("\n", "\r\n", "\r")) {
    for (last in c("", ending, paste0(ending, ending), paste0(ending, " ", ending))) {
      text <- paste0(paste(words, collapse = ending), last)
      expect_identical(read_bytes(text), words)
      for (encoding in c("UTF-8", "UTF-16LE", "UTF-16BE")) {
        expect_identical(read_bytes(encode(text, encoding)), words)
      }
    }
  }
  expect_identical(read_bytes("07\n-3\n", dtype = tf$int64), c("7", "-3"))
})

test_that("a file that is no vocabulary says why", {
  bad <- "bad_data"
  expect_refused(read_bytes("a\nb\na\n"), '"a" in line 3, which is a duplicate', bad)
  expect_refused(read_bytes("a\n\nb\n"), "Line 2", bad)
  expect_refused(read_bytes("a\n\xe9t\xe9\n"), "not UTF-8", bad)
  expect_refused(read_bytes(as.raw(c(97, 0, 98))), "not text", bad)
  expect_refused(read_bytes(as.raw(c(255, 254, 97, 0, 0, 216))), "UTF-8", bad)
  expect_refused(read_bytes(raw()), "has 0 values", bad)
  expect_refused(read_bytes("a\n", vocabulary_size = 2), "`vocabulary_size` is 2", bad)
  expect_refused(read_bytes("1\nb\n", dtype = tf$int32), "line 2, which is not a whole", bad)
  expect_refused(
    column_categorical_with_vocabulary_file("x", vocabulary_file = tempdir()),
    "no file", "not_found"
  )
})

test_that("spaces around a word are kept, with a warning", {
  expect_warning(words <- read_bytes("blue\nred \n\tgreen\n"), "first line 2")
  expect_identical(words, c("blue", "red ", "\tgreen"))
  expect_identical(expect_silent(read_bytes("7 \n", dtype = tf$int64)), "7")
})

test_that("a vocabulary file reads without warnings in the C locale", {
  path <- withr::local_tempfile()
  writeBin(as.raw(c(0xff, 0xfe, 0xe9, 0)), path)
  bytes <- in_new_process(function(path) {
    options(warn = 2)
    charToRaw(column_categorical_with_vocabulary_file("x", vocabulary_file = path)$vocabulary)
  }, list(path), env = c(LC_ALL = "C"))
  expect_identical(bytes, as.raw(c(0xc3, 0xa9)))
})
