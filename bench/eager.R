# The `tabular` workload as an eager step. Prints one JSON line, as tenterhook.R does.
# Usage: Rscript bench/eager.R DATA_DIRECTORY

library(tenterhook)
source("bench/measure.R")
source("bench/workloads.R")
options(tenterhook.threads = 1)
set.seed(0)

directory <- commandArgs(trailingOnly = TRUE)[[1]]
batches <- as_iterator(training_input(tabular, read_table(directory, "tabular", "train")))
first <- layer_dense(units = 64, activation = "relu")
second <- layer_dense(units = 32, activation = "relu")
last <- layer_dense(units = 1)
logits_of <- function(x) last(second(first(x)))
optimizer <- optimizer_adam(0.001)

take_step <- function() {
  batch <- next_batch(batches)
  loss <- loss_binary_crossentropy(batch$labels, logits_of(batch$features$x), from_logits = TRUE)
  minimize(optimizer, loss)
}

rates <- replicate(tabular$steps / tabular$window, {
  tabular$window / seconds_for(for (i in seq_len(tabular$window)) take_step())
})[-1]
test_set <- read_table(directory, "tabular", "test")
cat(jsonlite::toJSON(auto_unbox = TRUE, list(
  peer = "tenterhook", variant = "eager", workload = "tabular_eager", threads = 1,
  steps_per_sec = round(max(rates), 1), median_steps_per_sec = round(stats::median(rates), 1),
  quality = auc(as.array(logits_of(test_set$x)), test_set$label),
  peak_rss_mb = round(megabytes("VmHWM"))
)), "\n", sep = "")
