# From the start of the process to a first prediction, and then the time of one. Prints one JSON
# line, as the peers do. Usage: Rscript bench/cold.R DATA_DIRECTORY

library(tenterhook)
data <- utils::read.csv(file.path(commandArgs(trailingOnly = TRUE), "cold.csv"))
columns <- column_numeric(setdiff(names(data), "label"))
model <- dnn_classifier(c(64, 32), columns, optimizer = optimizer_adam(0.001))
train(model, input_fn(label ~ ., data = data, batch_size = 64, num_epochs = NULL), steps = 10)
score <- predictor(model, "logits")
row <- as.matrix(data[1, names(data) != "label"])
invisible(score(row))

# R's own clock starts after its launcher has run, so the age comes from the kernel.
started <- as.numeric(strsplit(sub(".*[)] ", "", readLines("/proc/self/stat")), " ")[[1]][[20]])
age <- scan("/proc/uptime", n = 1, quiet = TRUE) - started / 100

source("bench/measure.R")
frame <- data[1, ]
reference <- suppressWarnings(stats::glm(label ~ ., stats::binomial, data))
invisible(predict(model, frame, type = "prob"))
cat(jsonlite::toJSON(auto_unbox = TRUE, list(
  peer = "tenterhook", variant = engine_info()$isa, workload = "cold", threads = 1,
  cold_start_sec = age, predict_us = microseconds_for(function() score(row), 50),
  frame_us = microseconds_for(function() predict(model, frame, type = "prob"), 5),
  glm_us = microseconds_for(function() predict(reference, frame, type = "response"), 5)
)), "\n", sep = "")
