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
model <- workload_model(workload, data, config)
seconds <- step_seconds(model, training_input(workload, data), workload$window, windows = 8)
if (config$is_chief) cat(seconds * 1000, "\n")
