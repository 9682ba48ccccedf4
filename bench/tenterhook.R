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

read_flights <- function(directory, name, split) {
  read <- function(split) utils::read.csv(file.path(directory, paste0(name, "_", split, ".csv")))
  numbers <- c("month", "day", "hour", "distance")
  reference <- scale(read("train")[numbers])
  table <- as.list(read(split))
  table$x <- scale(
    do.call(cbind, table[numbers]),
    attr(reference, "scaled:center"), attr(reference, "scaled:scale")
  )
  table
}

on_matrix <- function(constructor, ...) {
  function(data, settings) {
    columns <- column_numeric("x", shape = ncol(data$x))
    do.call(constructor, c(list(..., feature_columns = columns), settings))
  }
}

wide_and_deep <- function(bucket_factor) {
  function(data, settings) {
    listed <- function(name) column_categorical_with_vocabulary_list(!!name)
    categories <- list(
      column_categorical_with_hash_bucket("tailnum", hash_bucket_size = 10000 * bucket_factor),
      listed("dest"), listed("carrier"), listed("origin")
    )
    hour <- column_bucketized(column_numeric("hour"), seq(7, 21, 2))
    wide <- list(
      hour,
      column_bucketized(column_numeric("distance"), c(250, 500, 750, 1000, 1500, 2000, 2500)),
      column_crossed(c("carrier", "dest"), 5000 * bucket_factor),
      column_crossed(list("origin", hour), 1000 * bucket_factor)
    )
    embeddings <- Map(column_embedding, categories, c(32, 16, 8, 4))
    do.call(dnn_linear_combined_classifier, c(settings, list(
      linear_feature_columns = c(categories, wide), linear_optimizer = optimizer_adagrad(0.1),
      dnn_feature_columns = c(embeddings, list(column_numeric("x", shape = 4))),
      dnn_optimizer = optimizer_adagrad(0.1), dnn_hidden_units = c(128, 64)
    )))
  }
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
  model = on_matrix(linear_regressor, optimizer = optimizer_sgd(0.01))
)
flights <- list(
  source = "flights", read = read_flights, batch = 256, steps = 2044, window = 146, quality = auc,
  key = "logits"
)
workloads <- list(
  loop = loop,
  loop_hook = c(loop, stores_losses = TRUE),
  tabular = list(
    source = "tabular", read = read_table, batch = 64, steps = 5000, window = 500, quality = auc,
    key = "logits",
    model = on_matrix(dnn_classifier, c(64, 32), optimizer = optimizer_adam(0.001))
  ),
  wide_deep = c(flights, model = wide_and_deep(1)),
  wide_deep_x100 = c(flights, model = wide_and_deep(100)),
  mlp = list(
    source = "fashion", read = read_fashion, batch = 128, steps = 1404, window = 117,
    quality = accuracy, key = "logits",
    model = on_matrix(
      dnn_classifier, c(256, 128), n_classes = 10, optimizer = optimizer_adam(0.001)
    )
  )
)

features_of <- function(data) setdiff(names(data), c("label", "month", "day"))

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
  input <- input_fn(
    data, features_of(data), "label", batch_size = workload$batch, num_epochs = NULL
  )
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
model <- workload$model(train_set, list(
  config = run_config(tf_random_seed = 0, session_config = session_config(threads = threads)),
  loss_reduction = "sum_over_batch_size"
))
rates <- workload$window / diff(train_timed(model, workload, train_set))[-1]

test_set <- workload$read(arguments[[2]], workload$source, "test")
test_input <- input_fn(test_set, features_of(test_set))
scores <- predict(model, test_input, predict_keys = workload$key)[[1]]
cat(jsonlite::toJSON(auto_unbox = TRUE, list(
  peer = "tenterhook", variant = engine_info()$isa, workload = arguments[[1]], threads = threads,
  steps_per_sec = round(max(rates), 1), median_steps_per_sec = round(stats::median(rates), 1),
  quality = workload$quality(do.call(rbind, scores), test_set$label),
  peak_rss_mb = peak_megabytes()
)), "\n", sep = "")
