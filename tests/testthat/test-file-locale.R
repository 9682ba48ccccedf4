test_that("the files that training writes are the same under a decimal comma", {
  skip_if_not_installed("jsonlite")
  directory <- withr::local_tempdir()
  log <- file.path(directory, "log.csv")
  run <- function(rate) {
    model <- linear_regressor(
      column_numeric("wt"), optimizer = optimizer_sgd(rate), model_dir = directory
    )
    input <- input_fn(mpg ~ wt, data = mtcars, batch_size = 32)
    hooks <- list(hook_csv_logger(log), hook_profiler(save_steps = 1, output_dir = directory))
    quietly(train_and_evaluate(
      model, train_spec(input, hooks = hooks), eval_spec(input, exporters = exporter_best())
    ))
    evaluate(model, input)$loss
  }
  loss <- local({
    withr::local_options(OutDec = ",")
    withr::defer(Sys.setlocale("LC_NUMERIC", "C"))
    skip_if_not(nzchar(suppressWarnings(Sys.setlocale("LC_NUMERIC", "de_DE.UTF-8"))))
    first <- run(0.001)
    # This rate is too high, so the first export stays the best.
    run(0.1)
    expect_equal(read_text(c("x", "1.5", "2.5e30"))$x / c(1, 1e30), c(1.5, 2.5))
    first
  })
  rows <- utils::read.csv(log)
  expect_equal(rows$value[rows$source == "eval" & rows$name == "loss"][[1]], loss, tolerance = 1e-6)
  timeline <- jsonlite::fromJSON(list.files(directory, "^timeline", full.names = TRUE)[[1]])
  expect_true(all(timeline$traceEvents$dur >= 0))
  score <- list.files(directory, "tenterhook_score", recursive = TRUE, full.names = TRUE)
  expect_identical(readLines(score)[[2]], sprintf("%.17g", loss))
})
