# Prints the milliseconds of a step of a workload, on one thread. Under mpirun it is one rank of a
# job. bench/scaling.sh compares the two.
# Usage: Rscript bench/ranks.R WORKLOAD DATA_DIRECTORY

library(tenterhook)
source("bench/measure.R")
source("bench/workloads.R")

arguments <- commandArgs(trailingOnly = TRUE)
workload <- workloads[[arguments[[1]]]]
data <- workload$read(arguments[[2]], workload$source, "train")
config <- run_config(
  tf_random_seed = 0, session_config = session_config("cpu", 1), train_distribute = mpi_strategy()
)
model <- workload$model(data, list(config = config, loss_reduction = "sum_over_batch_size"))
input <- input_fn(data, features_of(data), "label", batch_size = workload$batch, num_epochs = NULL)
seconds <- step_seconds(model, input, workload$window, windows = 8)
if (config$is_chief) cat(seconds * 1000, "\n")
