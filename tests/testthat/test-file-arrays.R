test_that("every dtype that PyTorch writes is read", {
  found <- read_safetensors(test_path("fixtures", "dtypes.safetensors"))
  counts <- matrix(0:5, 2, byrow = TRUE)
  for (name in c("bfloat16", paste0("float", c(16, 32, 64)), "uint8", paste0("int", 2^(3:6)))) {
    expect_equal(found[[name]], counts, label = name)
  }
  expect_identical(found$bool, counts != 0)
  expect_equal(found[c("scalar", "empty")], list(scalar = -1.5, empty = matrix(0, 0, 3)))
  expect_equal(found[["\u00e9 \"x\""]], array(0:2))
  expect_identical(attr(found, "metadata"), c(a = "b"))
})

test_that("NumPy's archives are read, stored or deflated", {
  counts <- matrix(0:5, 2, byrow = TRUE)
  for (file in c("stored.npz", "deflated.npz")) {
    expect_equal(
      read_npz(test_path("fixtures", file)), list(rows = counts, columns = counts, "a/b" = 2.5)
    )
  }
})

test_that("random arrays come back as they were written", {
  path <- withr::local_tempfile()
  for (count in c(0, 1, 12)) {
    arrays <- replicate(count, simplify = FALSE, {
      x <- random_array(sample(0:4, sample(4, 1), TRUE))
      switch(sample(3, 1), x, x > 0, `storage.mode<-`(x, "integer"))
    })
    names(arrays) <- paste0("\U1F600 {\"\\\n", seq_len(count), recycle0 = TRUE)
    expect_identical(
      as.list(read_npz(write_npz(arrays, path)))[seq_len(count)], arrays, ignore_attr = count == 0
    )
    expect_identical(
      read_safetensors(write_safetensors(arrays, path)), arrays, ignore_attr = count == 0
    )
  }
  narrow <- read_safetensors(
    write_safetensors(list(a = pi, b = constant(pi, "float64")), path, "float32")
  )
  expect_identical(narrow, list(a = as.vector(constant(pi)), b = pi))
  expect_refused(write_npz(list(a = NA), path), "has an `NA`", "bad_data")
  expect_refused(write_npz(list(a = 1e300), path, "float32"), "too large", "bad_data")
  expect_refused(write_safetensors(list(a = "x"), path), "`x$a` must be")
})

test_that("a damaged safetensors file is refused by name", {
  path <- withr::local_tempfile()
  read <- function(header, bytes = 4, length = nchar(header, "bytes")) {
    writeBin(c(writeBin(c(as.integer(length), 0L), raw()), charToRaw(header), raw(bytes)), path)
    read_safetensors(path)
  }
  entry <- function(name = "a", shape = "1", offsets = "0,4", dtype = "F32") {
    sprintf(
      '"%s": {"dtype": "%s", "shape": [%s], "data_offsets": [%s]}', name, dtype, shape, offsets
    )
  }
  object <- function(...) paste0("{", toString(c(...)), "}")
  expect_named(read(object(entry("\\u00e9\\ud83d\\ude00\\/"))), "\u00e9\U1F600/")
  error <- expect_refused(read(object(entry()), 3), "ends too soon", "data_loss")
  expect_match(conditionMessage(error), basename(path), fixed = TRUE)
  expect_refused(read(object(entry()), 5), "bytes after", "data_loss")
  expect_refused(read(object(entry()), length = 2e9), "100 MB", "data_loss")
  expect_refused(read(object(entry(), entry("b"))), "overlap", "data_loss")
  expect_refused(read(object(entry(), entry(offsets = "4,8")), 8), "a name twice", "data_loss")
  expect_refused(read(object(entry(shape = "99999999999"))), "does not fit", "data_loss")
  expect_refused(read(object(entry(shape = "-1"))), "not the JSON", "data_loss")
  expect_refused(read(object(entry(dtype = "F8_E4M3"))), "dtype F8_E4M3", "unavailable")
  expect_refused(
    read(object(entry("a", "0,3000000000", "0,0")), 0), "too large for R", "resource_exhausted"
  )
  expect_refused(read_safetensors(test_path("fixtures", "stored.npz")), "torch.save()", "data_loss")
})

test_that("a damaged archive is refused", {
  path <- withr::local_tempfile()
  bytes <- readBin(test_path("fixtures", "deflated.npz"), "raw", 1e4)
  for (size in sample(length(bytes) - 7, 20)) {
    writeBin(bytes[seq_len(size)], path)
    expect_error(read_npz(path), class = "tenterhook_data_loss")
  }
  writeBin(replace(bytes, 80, as.raw(0)), path)
  expect_refused(read_npz(path), "is damaged", "data_loss")
})
