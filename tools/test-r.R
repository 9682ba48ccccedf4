# Runs the R tests on the installed package, and writes how many passed and failed to a file.
# Usage: Rscript tools/test-r.R FILE

Sys.setenv(NOT_CRAN = "true")
results <- as.data.frame(testthat::test_dir(
  "tests/testthat",
  package = "tenterhook", load_package = "installed", reporter = "check", stop_on_failure = FALSE
))
failed <- results$failed > 0 | results$error | results$warning > 0
writeLines(paste(sum(!failed & !results$skipped), sum(failed)), commandArgs(trailingOnly = TRUE))
