# Runs one workload through the installed package and prints one JSON line, as the peers do.
# Usage: Rscript bench/tenterhook.R WORKLOAD DATA_DIRECTORY THREADS [PRECISION [SEED]]

library(tenterhook)
source("bench/measure.R")
source("bench/workloads.R")

# Trains, and returns the clock at the start of each window.
train_timed <- function(model, workload, data) {
  clock <- numeric()
  hooks <- list(session_run_hook(
    after_run = function(context, values) clock <<- c(clock, unclass(Sys.time())),
    every_n_steps = workload$window
  ))
  losses <- numeric(workload$steps + 1)
  seen <- 0
  if (isTRUE(workload$stores_losses)) {
    hooks$losses <- session_run_hook(fetches = "loss", after_run = function(context, values) {
      seen <<- seen + 1
      losses[[seen]] <<- values$results
    })
  }
  # The clock is read after steps 1, 1 + window, ..., so one more step closes the last window.
  train(model, training_input(workload, data), steps = workload$steps + 1, hooks = hooks)
  stopifnot(!isTRUE(workload$stores_losses) || all(losses > 0))
  clock
}

arguments <- commandArgs(trailingOnly = TRUE)
workload <- workloads[[arguments[[1]]]]
threads <- as.integer(arguments[[3]])
train_set <- workload$read(arguments[[2]], workload$source, "train")
precision <- if (length(arguments) > 3) arguments[[4]] else "float32"
seed <- if (length(arguments) > 4) as.integer(arguments[[5]]) else 0
settings <- session_config("cpu", threads, precision = precision)
config <- run_config(tf_random_seed = seed, session_config = settings)
model <- workload_model(workload, train_set, config)
rates <- workload$window / diff(train_timed(model, workload, train_set))[-1]

test_set <- workload$read(arguments[[2]], workload$source, "test")
test_input <- input_fn(test_set, features_of(test_set))
scores <- predict(model, test_input, predict_keys = workload$key)[[1]]
cat(jsonlite::toJSON(auto_unbox = TRUE, list(
  peer = "tenterhook", variant = engine_info()$isa, workload = arguments[[1]], threads = threads,
  steps_per_sec = round(max(rates), 1), median_steps_per_sec = round(stats::median(rates), 1),
  quality = workload$quality(do.call(rbind, scores), test_set$label),
  peak_rss_mb = round(megabytes("VmHWM"))
)), "\n", sep = "")
