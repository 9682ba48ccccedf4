test_that("array_reshape() goes row by row", {
  expect_identical(array_reshape(1:6, c(2, 3)), rbind(1:3, 4:6))
  expect_identical(array_reshape(rbind(1:3, 4:6), list(-1, 2)), rbind(1:2, 3:4, 5:6))
  expect_identical(array_reshape(1:6, c(2, 3), "F"), matrix(1:6, 2))
  expect_identical(array_reshape(rbind(c("a", "b"), c("c", "d")), 4), array(letters[1:4]))
  expect_identical(array_reshape(numeric(), c(NA, 3)), matrix(0, 0, 3))
  x <- random_array(2, 3, 4)
  expect_close(array_reshape(x, c(4, 2, 3)), as.array(op_reshape(x, c(4, 2, 3))))
  expect_refused(array_reshape(1:6, c(4, -1)), "`dim` must be dimensions that hold 6 elements")
  expect_refused(array_reshape(1:6, c(-1, -1, 6)), "`dim`")
  expect_refused(array_reshape(1:6, 6, "R"), "`order`")
  expect_refused(array_reshape(iris, 750), "`x`")
})

test_that("shape() gives dimensions that the package takes", {
  expect_identical(shape(NULL, 28, c(2, -1), NA), c(NA, 28L, 2L, NA, NA))
  expect_identical(shape(), integer())
  expect_identical(shape(dims = list(NULL, 3)), c(NA, 3L))
  expect_identical(dim(in_graph(placeholder(shape = shape(NULL, 3)))), c(NA, 3L))
  expect_refused(shape(1.5), "`...`")
  expect_refused(shape(dims = "a"), "`dims`")
  expect_refused(shape(dims = NULL), "`dims`")
  expect_refused(shape(1, dims = 2), "not both")
})

test_that("the functions that would set up Python say that nothing is needed", {
  expect_message(install_tensorflow(version = "1.15"), "install_tensorflow.* is not needed")
  expect_message(use_python("python3", required = TRUE), "not needed")
  expect_message(use_condaenv("a"), "not needed")
  expect_message(use_virtualenv("a"), "not needed")
  expect_message(expect_true(tf_config()$available), "not needed")
  expect_refused(keras_model_to_estimator(list()), "`estimator()`", "unavailable")
})

test_that("the selection helpers and glimpse() are the originals", {
  helpers <- c(
    "contains", "ends_with", "everything", "last_col", "matches", "num_range", "one_of",
    "starts_with"
  )
  for (name in helpers) {
    expect_identical(getExportedValue("tenterhook", name), getExportedValue("tidyselect", name))
  }
  expect_identical(tenterhook::glimpse, tibble::glimpse)
})

test_that("flags check their arguments, and no run is active", {
  expect_refused(flag_integer(1, 1), "`name`")
  expect_refused(flag_string("a"), "`default`")
  expect_refused(flag_numeric("a", 1, 2), "`description`")
  expect_refused(flags(arguments = 1), "`arguments`")
  expect_null(active_run_dir())
})

if (requireNamespace("tfruns", quietly = TRUE)) {
  test_that("flags and the run's directory come from tfruns", {
    withr::local_dir(withr::local_tempdir())
    settings <- flags(
      flag_integer("steps", 1), flag_numeric("rate", 0.5), flag_string("word", "a"),
      flag_boolean("fast", TRUE), arguments = "--steps=7"
    )
    expect_identical(c(settings), list(steps = 7L, rate = 0.5, word = "a", fast = TRUE))
    expect_identical(run_dir(), getwd())

    writeLines(c("default:", "  steps: 2", "long:", "  steps: 9"), "flags.yml")
    writeLines(c(
      "seen$steps <- flags(flag_integer('steps', 1), arguments = character())$steps",
      "seen$dirs <- basename(c(run_dir(), active_run_dir()))"
    ), "script.R")
    seen <- new.env()
    # Or tfruns has reticulate download Python, to look for TensorFlow in it.
    withr::local_envvar(RETICULATE_PYTHON = "none")
    suppressMessages(tfruns::training_run(
      "script.R", config = "long", run_dir = "first", echo = FALSE, view = FALSE,
      envir = environment()
    ))
    expect_identical(seen$steps, 9L)
    expect_identical(seen$dirs, c("first", "first"))
  })
} else {
  test_that("without tfruns, its functions say what to install", {
    expect_refused(flags(), "`flags()` needs the tfruns package", "unavailable")
    expect_refused(run_dir(), "install.packages(\"tfruns\")", "unavailable")
    for (flag in c(flag_boolean, flag_integer, flag_numeric, flag_string)) {
      expect_refused(flag("a", 1), "tfruns", "unavailable")
    }
  })
}
