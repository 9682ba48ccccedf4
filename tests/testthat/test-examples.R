# Runs an example, and returns its variables.
run_example <- function(name) {
  skip_on_cran()
  withr::local_preserve_seed()
  withr::local_options(tenterhook.threads = 1, tenterhook.quiet = TRUE)
  variables <- new.env(parent = globalenv())
  withr::defer(suppressWarnings(rm("draw_shapes", envir = globalenv())))
  utils::capture.output(source(system.file("examples", name, package = "tenterhook"), variables))
  variables
}

test_that("the autoencoder redraws its images", {
  expect_gt(run_example("vae.R")$explained, 0.8)
})

test_that("the GAN covers the ring", {
  found <- run_example("gan.R")
  expect_lt(stats::median(abs(found$radius - 2)), 0.3)
  expect_gt(min(found$octants), 40)
})

test_that("the transformer writes mostly real words", {
  found <- run_example("transformer.R")
  words <- function(text) unlist(strsplit(tolower(text), "[^a-z]+"))
  expect_identical(nchar(found$written), c(301L, 301L))
  expect_gt(mean(words(found$written) %in% words(found$text)), 0.7)
})

test_that("the Gaussian process has the right gradient", {
  found <- run_example("gaussian_process.R")
  expect_lt(found$gradient_error, 1e-6)
  expect_identical(found$best$convergence, 0L)
})

test_that("PyTorch's network gives PyTorch's logits, and learns new classes", {
  found <- run_example("fine_tune.R")
  sample <- read_npz(test_path("fixtures", "torch-shapes.npz"))
  expect_close(as_rows(predict(found$original, input_fn(sample, "image"))$logits), sample$logits)
  expect_gt(found$new_accuracy, 0.9)
})
