# Boosted trees on the flights, on one thread. Prints one JSON line, as bench/peers/trees.py does.
# Usage: Rscript bench/trees.R DATA_DIRECTORY

library(tenterhook)
source("bench/measure.R")
source("bench/workloads.R")
options(tenterhook.threads = 1)

read <- function(split) {
  utils::read.csv(file.path(commandArgs(TRUE), paste0("flights_", split, ".csv")))
}
training <- read("train")
testing <- read("test")
rows <- nrow(training)

grow <- function() {
  model <- boosted_trees_classifier(
    feature_columns(
      column_numeric("month", "day", "hour", "distance"),
      column_categorical_with_vocabulary_list("dest", "carrier", "origin")
    ),
    l2_regularization = 1 / rows, min_node_weight = 1 / rows
  )
  train(model, input_fn(label ~ ., data = training, batch_size = rows, num_epochs = NULL))
  model
}

fit_sec <- min(replicate(3, seconds_for(model <<- grow())))
predict_sec <- min(replicate(3, seconds_for(scores <<- predict(model, testing, type = "prob"))))
cat(jsonlite::toJSON(auto_unbox = TRUE, list(
  peer = "tenterhook", fit_sec = fit_sec, predict_sec = predict_sec,
  auc = auc(as.matrix(scores[2]), testing$label)
)), "\n", sep = "")
