npy_fixture <- function(name) test_path("fixtures", "npy", paste0(name, ".npy"))

test_that("arrays of any type and shape round-trip", {
  withr::local_seed(1)
  path <- withr::local_tempfile(fileext = ".npy")
  for (round in 1:40) {
    shape <- sample(0:4, sample(4, 1), replace = TRUE, prob = c(1, 3, 3, 3, 3))
    pool <- list(c(stats::rnorm(9), NA, Inf), -3:3, c(TRUE, FALSE))[[round %% 3 + 1]]
    x <- array(sample(pool, prod(shape), replace = TRUE), shape)
    expect_identical(write_npy(x, path), path)
    expect_identical(read_npy(path), if (length(shape) == 1) as.vector(x) else x)
  }
})

test_that("NumPy's files are read in every width, byte order, layout and version", {
  expected <- matrix(0:5, nrow = 2, byrow = TRUE)
  for (name in c("u1", "big_i2", "fortran_i4")) {
    expect_identical(read_npy(npy_fixture(name)), expected, label = name)
  }
  for (name in c("i8", "f2", "big_f4", "version_3_f8")) {
    expect_identical(read_npy(npy_fixture(name)), expected + 0, label = name)
  }
  expect_identical(read_npy(npy_fixture("scalar")), -2^31)
})

test_that("a list of predictions is stacked by row", {
  path <- withr::local_tempfile()
  write_npy(list(matrix(1:4, 2), matrix(5:8, 2)), path)
  expect_identical(read_npy(path)[2, , ], matrix(5:8, 2))
  expect_error(write_npy(list(1:2, 1:3), path), "Element 2", class = "tenterhook_invalid_argument")
})

test_that("what can't be written is refused, and the old file stays", {
  directory <- withr::local_tempdir()
  path <- file.path(directory, "x.npy")
  write_npy(1:3, path)
  expect_error(write_npy(c(1L, NA), path), "Element 2", class = "tenterhook_bad_data")
  expect_error(write_npy(letters, path), "`x`", class = "tenterhook_invalid_argument")
  expect_error(write_npy(iris, path), "`x`", class = "tenterhook_invalid_argument")
  expect_refused(write_npy(1, file.path(directory, "no", "x.npy")), "no/x.npy", "io")
  expect_identical(read_npy(path), 1:3)
  expect_identical(list.files(directory), "x.npy")
})

test_that("what can't be read names the file and the cause", {
  path <- withr::local_tempfile(fileext = ".npy")
  expect_error(read_npy(path), basename(path), class = "tenterhook_not_found")
  expect_error(read_npy(tempdir()), "not a regular file", class = "tenterhook_io")
  expect_error(read_npy(npy_fixture("strings")), "plain numbers", class = "tenterhook_unavailable")
  writeLines("PK", path)
  expect_error(read_npy(path), "npz", class = "tenterhook_data_loss")
  write_npy(1:3, path)
  truncate_file(path, file.size(path) - 1)
  expect_error(read_npy(path), "ends too soon", class = "tenterhook_data_loss")
})
