# What a second thread costs when it can't help. Usage: Rscript bench/threads.R, on two cores.

library(tenterhook)
source("bench/measure.R")
set.seed(1)
data <- list(x = matrix(stats::rnorm(20000 * 784), ncol = 784), y = rep(0:1, 10000))

new_job <- function(inputs, hidden_units, batch_size, threads) {
  config <- run_config(session_config = session_config("cpu", threads))
  columns <- column_numeric("x", shape = inputs)
  list(
    model = dnn_classifier(hidden_units, columns, optimizer = optimizer_adam(), config = config),
    input = input_fn(
      list(x = data$x[, seq_len(inputs)], y = data$y), "x", "y", batch_size = batch_size,
      num_epochs = NULL
    )
  )
}

# The median over `rounds` of the time on the default threads, as a multiple of that on one.
compare <- function(label, rounds, seconds) {
  ratio <- stats::median(replicate(rounds, seconds(NULL) / seconds(1)))
  cat(sprintf("| %s | %.2f |\n", label, ratio))
}

cat("| Job | Time on the default threads, against one |\n|---|--:|\n")
for (units in list(c(64, 32), c(128, 64), c(256, 128))) {
  compare(sprintf("30-%d-%d-1, batch 64", units[[1]], units[[2]]), 15, function(threads) {
    job <- new_job(30, units, 64, threads)
    step_seconds(job$model, job$input, window = 200)
  })
}
compare("Four trainings of 784-256-128-1 at once, batch 128", 5, function(threads) {
  job <- new_job(784, c(256, 128), 128, threads)
  run <- function(i) train(job$model, job$input, steps = 500)$steps_run
  seconds_for(stopifnot(unlist(parallel::mclapply(1:4, run, mc.cores = 4)) == 500))
})
