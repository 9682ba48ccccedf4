# What hooks cost on the `tabular` model, and whether repeated runs leave memory and files level.
# Usage: Rscript bench/hooks.R, with the package installed. Linux only.

library(tenterhook)
source("bench/measure.R")
set.seed(1)
options(tenterhook.threads = 1, tenterhook.device = "cpu")
data <- list(x = matrix(stats::rnorm(64000 * 30), ncol = 30), y = rep(0:1, 32000))
new_model <- function(...) {
  dnn_classifier(c(64, 32), column_numeric("x", shape = 30), optimizer = optimizer_adam(), ...)
}

window_seconds <- function(checkpoints, hook = NULL) {
  model <- new_model(config = run_config(checkpoints = checkpoints))
  input <- input_fn(data, "x", "y", batch_size = 64, num_epochs = NULL)
  step_seconds(model, input, window = 2000, hooks = hook)
}

last_loss <- NULL
r_hook <- session_run_hook(
  fetches = "loss", every_n_steps = 100,
  after_run = function(context, values) last_loss <<- values$results
)
rounds <- replicate(
  20, c(window_seconds(FALSE), window_seconds(TRUE), window_seconds(TRUE, r_hook))
)
extra <- function(row) 100 * (stats::median(rounds[row, ] / rounds[row - 1, ]) - 1)
cat(sprintf("Checkpoint, summary and counter hooks: %+.1f%%\n", extra(2)))
cat(sprintf("An R hook every 100 steps, on top:     %+.1f%%\n", extra(3)))

model <- new_model()
small <- input_fn(list(x = data$x[1:256, ], y = data$y[1:256]), "x", "y")
for (round in 1:600) {
  train(model, small, hooks = r_hook)
  evaluate(model, small)
  predict(model, small)
  if (!round %in% c(100, 600)) next
  gc()
  cat(sprintf(
    "After %d rounds: %.0f MB resident, %d open files\n",
    round, megabytes("VmRSS"), length(dir("/proc/self/fd"))
  ))
}
