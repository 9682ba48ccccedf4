# The memory and the speed of streaming a CSV file. It writes 2.2 GB to a temporary directory.
# Usage: Rscript bench/streams.R

library(tenterhook)
source("bench/measure.R")

train_on <- function(path) {
  options(tenterhook.quiet = TRUE, tenterhook.threads = 1)
  town <- column_embedding(column_categorical_with_vocabulary_list("town"), 8)
  model <- dnn_classifier(c(64, 32), list(column_numeric(paste0("x", 1:20)), town))
  input <- input_fn(y ~ ., data = csv_dataset(path), batch_size = 256)
  seconds <- seconds_for(history <- train(model, input))
  cat(sprintf(
    "| Train on %.0f MB: peak resident memory | %.0f MB, at %.0f rows a second |\n",
    file.size(path) / 1e6, megabytes("VmHWM") * 2^20 / 1e6, 256 * history$steps_run / seconds
  ))
}

# Each training has a process of its own, for its peak.
if (length(commandArgs(TRUE)) > 0) {
  train_on(commandArgs(TRUE))
  quit()
}

set.seed(1)
rows <- 50000
block <- as.data.frame(matrix(round(stats::rnorm(rows * 20), 5), rows))
names(block) <- paste0("x", 1:20)
block$town <- sample(paste0("town", 1:1000), rows, replace = TRUE)
block$y <- as.integer(block$x1 + block$x2 > 0)

file_of_size <- function(bytes) {
  path <- tempfile(fileext = ".csv")
  data.table::fwrite(block, path)
  while (file.size(path) < bytes) data.table::fwrite(block, path, append = TRUE)
  path
}

cat("| Measure | Result |\n|---|--:|\n")
small <- file_of_size(2e8)
for (path in c(small, file_of_size(2e9))) {
  system2(file.path(R.home("bin"), "Rscript"), c("bench/streams.R", path))
}

# Ours makes R columns of each piece and lets them go, as training does.
parse_all <- function() {
  tenterhook:::each_chunk(csv_dataset(small), names(block), function(chunk) TRUE)
}
read_all <- function() data.table::fread(small, nThread = 1, showProgress = FALSE)
processor_seconds <- function(fn) sum(system.time(fn())[c("user.self", "sys.self")])
best <- apply(replicate(5, vapply(list(parse_all, read_all), processor_seconds, 0)), 1, min)
speeds <- file.size(small) / 1e6 / best
cat(sprintf(
  "| Parsing, for each second of processor time | %.0f MB, or %.2f of `fread()`'s %.0f MB |\n",
  speeds[[1]], speeds[[1]] / speeds[[2]], speeds[[2]]
))
