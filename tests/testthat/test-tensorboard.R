# Puts a shell script in TensorBoard's place.
local_tensorboard <- function(script, frame = parent.frame()) {
  folder <- withr::local_tempdir(.local_envir = frame)
  writeLines(c("#!/bin/sh", script), file.path(folder, "tensorboard"))
  Sys.chmod(file.path(folder, "tensorboard"), "755")
  withr::local_path(folder, .local_envir = frame)
  folder
}

test_that("TensorBoard gets its arguments as they are, and gives its URL", {
  skip_on_os("windows")
  folder <- local_tensorboard(c(
    'printf "%s\\n" "$@" > "$(dirname "$0")/arguments"',
    'echo "TensorBoard 2 at http://127.0.0.1:1234/ (Press CTRL+C to quit)"', "exec sleep 30"
  ))
  directory <- file.path(normalizePath(folder), "it's $HOME; {1}")
  opened <- NULL
  expect_message(tensorboard(directory, launch_browser = function(url) opened <<- url), "1234")
  expect_identical(opened, "http://127.0.0.1:1234/")
  arguments <- readLines(file.path(folder, "arguments"))
  expect_identical(arguments[c(2, 4, 6)], c(directory, "127.0.0.1", "0"))
  tensorboard(directory, "stop")
  expect_null(the$tensorboards[[directory]])
})

test_that("a TensorBoard that is missing says how to get it", {
  withr::local_envvar(PATH = withr::local_tempdir())
  expect_refused(tensorboard("logs"), "pip install tensorboard", "unavailable")
})
