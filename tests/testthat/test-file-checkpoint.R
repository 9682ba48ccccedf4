test_that("a sharded checkpoint with partitioned variables reads as TensorFlow decodes it", {
  expected <- jsonlite::read_json(test_path("fixtures", "sharded.json"), simplifyVector = FALSE)
  read <- read_checkpoint(extdata("sharded"))
  expect_setequal(names(read), vapply(expected, `[[`, "", "name"))
  for (variable in expected) {
    shape <- unlist(variable$shape)
    values <- unlist(variable$values)
    if (variable$dtype != "string") values <- as.double(values)
    if (length(shape) > 0) values <- aperm(array(values, rev(shape)))
    got <- read[[variable$name]]
    if (variable$dtype == "bool") storage.mode(values) <- "logical"
    expect_equal(got, values, tolerance = 1e-6, label = variable$name)
  }
})

test_that("checkpoints are listed oldest first, wherever the directory has gone", {
  directory <- copy_of_extdata("linear_regressor", "mod\u00e8les {1} 100%")
  prefixes <- file.path(directory, c("model.ckpt-0", "model.ckpt-6"))
  expect_identical(list_checkpoints(directory), prefixes)
  expect_identical(latest_checkpoint(directory), prefixes[[2]])

  writeLines('model_checkpoint_path: "/elsewhere/model.ckpt-0"', file.path(directory, "checkpoint"))
  expect_identical(latest_checkpoint(directory), prefixes[[1]])
  unlink(file.path(directory, "checkpoint"))
  expect_identical(list_checkpoints(directory), prefixes)
})

test_that("a checkpoint is found by its prefix, its files or its directory", {
  prefix <- file.path(extdata("linear_regressor"), "model.ckpt-6")
  expected <- read_checkpoint(prefix)
  expect_identical(expected$global_step, 6)
  expect_identical(dim(expected[["linear/linear_model/bias_weights"]]), 1L)
  for (path in c(paste0(prefix, c(".index", ".data-00000-of-00001")), dirname(prefix))) {
    expect_identical(read_checkpoint(path), expected)
  }
})

test_that("a damaged checkpoint is named, and the one before it is used", {
  directory <- copy_of_extdata("linear_regressor")
  truncate_file(file.path(directory, "model.ckpt-6.data-00000-of-00001"), 100)
  expect_warning(read <- read_checkpoint(directory), "model.ckpt-6` is damaged")
  expect_identical(read$global_step, 0)
  expect_error(
    read_checkpoint(file.path(directory, "model.ckpt-6")), "ends too soon",
    class = "tenterhook_data_loss"
  )
  truncate_file(file.path(directory, "model.ckpt-0.index"), 0)
  expect_error(read_checkpoint(directory), "No checkpoint in", class = "tenterhook_data_loss")
})

test_that("having no checkpoint is NULL, empty or an error, as suits the function", {
  empty <- withr::local_tempdir()
  absent <- file.path(empty, "absent")
  expect_null(latest_checkpoint(empty))
  expect_null(latest_checkpoint(absent))
  expect_identical(list_checkpoints(empty), character())
  expect_error(list_checkpoints(absent), "absent", class = "tenterhook_not_found")
  expect_error(read_checkpoint(empty), "no checkpoint", class = "tenterhook_not_found")
  expect_error(read_checkpoint(absent), "absent", class = "tenterhook_not_found")
  expect_error(latest_checkpoint(1), "checkpoint_dir", class = "tenterhook_invalid_argument")
})
