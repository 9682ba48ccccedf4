# Runs one workload through the installed package and prints one JSON line, as the peers do.
# Usage: Rscript bench/tenterhook.R WORKLOAD DATA_DIRECTORY THREADS

library(tenterhook)

read_table <- function(directory, name, split) {
  table <- utils::read.csv(file.path(directory, paste0(name, "_", split, ".csv")))
  list(x = as.matrix(table[names(table) != "label"]), label = table$label)
}

read_fashion <- function(directory, name, split) {
  read_bytes <- function(part, header) {
    path <- file.path(directory, paste0(name, "_", split, "_", part, ".idx"))
    as.integer(readBin(path, "raw", file.size(path))[-seq_len(header)])
  }
  list(
    x = matrix(read_bytes("images", 16) / 255, ncol = 784, byrow = TRUE),
    label = read_bytes("labels", 8)
  )
}

rmse <- function(scores, label) sqrt(mean((scores[, 1] - label)^2))

accuracy <- function(scores, label) mean(max.col(scores, "first") - 1 == label)

auc <- function(scores, label) {
  positives <- as.double(sum(label == 1))
  (sum(rank(scores[, 1])[label == 1]) - positives * (positives + 1) / 2) /
    (positives * sum(label == 0))
}

loop <- list(
  source = "loop", read = read_table, batch = 32, steps = 10000, window = 1000, quality = rmse,
  key = "predictions",
  model = function(...) linear_regressor(..., optimizer = optimizer_sgd(0.01))
)
workloads <- list(
  loop = loop,
  loop_hook = c(loop, stores_losses = TRUE),
  tabular = list(
    source = "tabular", read = read_table, batch = 64, steps = 5000, window = 500, quality = auc,
    key = "logits",
    model = function(...) dnn_classifier(c(64, 32), ..., optimizer = optimizer_adam(0.001))
  ),
  mlp = list(
    source = "fashion", read = read_fashion, batch = 128, steps = 1404, window = 117,
    quality = accuracy, key = "logits",
    model = function(...) {
      dnn_classifier(c(256, 128), ..., n_classes = 10, optimizer = optimizer_adam(0.001))
    }
  )
)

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
  input <- input_fn(data, "x", "label", batch_size = workload$batch, num_epochs = NULL)
  # The clock is read after steps 1, 1 + window, ..., so one more step closes the last window.
  train(model, input, steps = workload$steps + 1, hooks = hooks)
  stopifnot(!isTRUE(workload$stores_losses) || all(losses > 0))
  clock
}

peak_megabytes <- function() {
  line <- grep("^VmHWM", readLines("/proc/self/status"), value = TRUE)
  as.numeric(gsub("\\D", "", line)) %/% 1024
}

arguments <- commandArgs(trailingOnly = TRUE)
workload <- workloads[[arguments[[1]]]]
threads <- as.integer(arguments[[3]])
train_set <- workload$read(arguments[[2]], workload$source, "train")
model <- workload$model(
  column_numeric("x", shape = ncol(train_set$x)),
  config = run_config(tf_random_seed = 0, session_config = session_config(threads = threads)),
  loss_reduction = "sum_over_batch_size"
)
rates <- workload$window / diff(train_timed(model, workload, train_set))[-1]

test_set <- workload$read(arguments[[2]], workload$source, "test")
scores <- predict(model, input_fn(test_set, "x"), predict_keys = workload$key)[[1]]
cat(jsonlite::toJSON(auto_unbox = TRUE, list(
  peer = "tenterhook", variant = engine_info()$isa, workload = arguments[[1]], threads = threads,
  steps_per_sec = round(max(rates), 1), median_steps_per_sec = round(stats::median(rates), 1),
  quality = workload$quality(do.call(rbind, scores), test_set$label),
  peak_rss_mb = peak_megabytes()
)), "\n", sep = "")
