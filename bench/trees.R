# Boosted trees on one table. Prints one JSON line, as bench/peers/trees.py does.
# Usage: Rscript bench/trees.R DATA_DIRECTORY flights|numbers|tailnum THREADS

library(tenterhook)
source("bench/measure.R")
source("bench/workloads.R")
arguments <- commandArgs(TRUE)
workload <- arguments[[2]]
options(tenterhook.threads = as.integer(arguments[[3]]), warn = -1)

# The file has 50 columns of doubles, and then the labels. The peers read it too.
read_numbers <- function(path, rows) {
  if (!file.exists(path)) {
    set.seed(rows)
    x <- matrix(stats::rnorm(rows * 50), rows)
    score <- x[, 1:10] %*% (10:1 / 10) + rowSums(x[, 11:14] * x[, 15:18]) +
      rowSums(sin(x[, 19:24]))
    writeBin(c(x, as.double(score + stats::rlogis(rows) > 0)), path)
  }
  file <- file(path, "rb")
  on.exit(close(file))
  names <- c(paste0("x", 1:50), "label")
  list2DF(sapply(names, function(name) readBin(file, 0, rows), simplify = FALSE))
}

read <- function(split) {
  path <- function(name, ending) file.path(arguments[[1]], paste0(name, "_", split, ending))
  if (workload != "numbers") return(utils::read.csv(path("flights", ".csv")))
  read_numbers(path("numbers", ".bin"), c(train = 1e6, test = 1e5)[[split]])
}
training <- read("train")
testing <- read("test")
rows <- nrow(training)

grow <- function() {
  set.seed(1)
  if (workload == "tailnum") return(fit(boosted_trees_classifier(), label ~ ., training))
  columns <- if (workload == "numbers") {
    column_numeric(paste0("x", 1:50))
  } else {
    feature_columns(
      column_numeric("month", "day", "hour", "distance"),
      column_categorical_with_vocabulary_list("dest", "carrier", "origin")
    )
  }
  model <- boosted_trees_classifier(
    columns, l2_regularization = 1 / rows, min_node_weight = 1 / rows
  )
  train(model, input_fn(label ~ ., data = training, batch_size = rows, num_epochs = NULL))
  model
}

invisible(gc())
# This makes the kernel forget the peak so far.
cat("5", file = "/proc/self/clear_refs")
before <- megabytes("VmRSS")
times <- system.time(model <- grow())
extra_mb <- megabytes("VmHWM") - before
if (workload == "flights") for (round in 1:2) times <- pmin(times, system.time(grow()))
predict_sec <- min(replicate(3, seconds_for(scores <<- predict(model, testing, type = "prob"))))
cat(jsonlite::toJSON(auto_unbox = TRUE, list(
  peer = "tenterhook", workload = workload, threads = as.integer(arguments[[3]]),
  fit_sec = times[[3]], processor_sec = sum(times[1:2]), extra_mb = extra_mb,
  predict_sec = predict_sec, auc = auc(as.matrix(scores[2]), testing$label)
)), "\n", sep = "")
