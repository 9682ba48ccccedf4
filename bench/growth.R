# How time and memory grow with rows, columns and steps. Usage: Rscript bench/growth.R

library(tenterhook)
source("bench/measure.R")
options(tenterhook.threads = 1, tenterhook.device = "cpu")

new_frame <- function(rows, columns) {
  values <- lapply(seq_len(columns), function(j) stats::runif(rows))
  list2DF(c(stats::setNames(values, paste0("x", seq_len(columns))), y = list(rep_len(0:1, rows))))
}

new_model <- function(data) dnn_classifier(c(64, 32), column_numeric(setdiff(names(data), "y")))

endless <- function(data) input_fn(y ~ ., data = data, batch_size = 64, num_epochs = NULL)

start_seconds <- function(data) {
  min(replicate(7, seconds_for(train(new_model(data), endless(data), steps = 1))))
}

# What `code` adds to the peak. A forked process starts with the peak reset.
extra_megabytes <- function(code) {
  gc()
  parallel::mccollect(parallel::mcparallel({
    cat("5", file = "/proc/self/clear_refs")
    before <- megabytes("VmRSS")
    force(code)
    megabytes("VmHWM") - before
  }))[[1]]
}

size_of <- function(x) as.numeric(utils::object.size(x)) / 2^20

show <- function(what, format, ...) cat("|", what, "|", sprintf(format, ...), "|\n")

cat("| Measure | Result |\n|---|--:|\n")
frames <- lapply(c(400000, 4000000), new_frame, columns = 30)
growth <- function(measure) measure(frames[[2]]) / measure(frames[[1]])
training_megabytes <- function(data) {
  extra_megabytes(train(new_model(data), endless(data), steps = 100))
}
show("Set-up time, with 10 times 400,000 rows", "%.1f times", growth(start_seconds))
show("Extra memory, likewise", "%.1f times", growth(training_megabytes))
show("A step, likewise", "%.2f times", growth(function(data) {
  step_seconds(new_model(data), endless(data), window = 500, windows = 100)
}))

large <- frames[[2]]
show(
  sprintf("Extra memory to train on a data frame of %.0f MB", size_of(large)), "%.0f MB",
  training_megabytes(large)
)
model <- new_model(large)
train(model, endless(frames[[1]]), steps = 100)
for (type in c("class", "prob")) {
  invisible(predict(model, large[1:2, ], type = type))
  extra <- extra_megabytes(predict(model, large, type = type))
  result <- size_of(predict(model, large, type = type))
  show(sprintf('Extra memory to predict its "%s", %.0f MB', type, result), "%.0f MB", extra)
}

resident <- numeric()
watch <- session_run_hook(every_n_steps = 1e5, after_run = function(context, values) {
  gc()
  resident <<- c(resident, megabytes("VmRSS"))
})
train(linear_classifier(column_numeric("x1")), endless(frames[[1]]), steps = 1e6 + 1, hooks = watch)
show("Memory gained between steps 100,000 and 1,000,000", "%.0f MB", resident[[11]] - resident[[2]])

rm(frames, large)
starts <- vapply(c(200, 2000), function(columns) start_seconds(new_frame(1000, columns)), 0)
show("Start with 2,000 numeric columns, against 200", "%.1f times", starts[[2]] / starts[[1]])
