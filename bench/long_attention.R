# Trains one attention layer on a long sequence, and prints its seconds a step and its peak memory.
# peers/long_attention.py does the same with PyTorch's fused attention.
# Usage: Rscript bench/long_attention.R LENGTH HEADS HEAD_SIZE THREADS

library(tenterhook)
source("bench/measure.R")

sizes <- as.list(as.integer(commandArgs(trailingOnly = TRUE)))
names(sizes) <- c("length", "heads", "head_size", "threads")
width <- sizes$heads * sizes$head_size
data <- list(x = array(stats::rnorm(sizes$length * width), c(1, sizes$length, width)), label = 0)
config <- run_config(session_config = session_config("cpu", sizes$threads))

for (is_causal in c(FALSE, TRUE)) {
  model <- estimator(config = config, function(features, labels, mode) {
    y <- layer_multi_head_attention(
      features$x, sizes$heads, sizes$head_size, use_causal_mask = is_causal
    )
    loss <- op_mean(op_square(y - features$x))
    estimator_spec(mode, loss = loss, train_op = minimize(optimizer_adam(0.001), loss))
  })
  input <- input_fn(data, "x", "label", batch_size = 1, num_epochs = NULL)
  seconds <- step_seconds(model, input, window = 1, windows = 2)
  cat(sprintf(
    "tenterhook, %s: %.2f s a step, %.0f MB\n",
    if (is_causal) "causal" else "full", seconds, megabytes("VmHWM")
  ))
}
