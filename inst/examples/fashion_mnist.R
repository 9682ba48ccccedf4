# A 784-256-128-10 network on Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017; MIT licence).
# It reads the files of Debian's and Ubuntu's package dataset-fashion-mnist. Elsewhere, set
# FASHION_MNIST to the folder that holds the data set's four .gz files.
library(tenterhook)
set.seed(1)

folder <- Sys.getenv("FASHION_MNIST", "/usr/share/datasets/fashion-mnist")
if (!dir.exists(folder)) stop("Install dataset-fashion-mnist, or set FASHION_MNIST to its folder.")

# An IDX file is a magic number that ends in the rank, the dimensions, and then bytes, row by row.
read_idx <- function(name) {
  file <- gzfile(file.path(folder, name), "rb")
  on.exit(close(file))
  rank <- readBin(file, "integer", endian = "big") %% 256
  dims <- readBin(file, "integer", rank, endian = "big")
  matrix(as.integer(readBin(file, "raw", prod(dims))), nrow = dims[[1]], byrow = TRUE)
}

fashion_input <- function(split, ...) {
  data <- list(
    pixels = read_idx(paste0(split, "-images-idx3-ubyte.gz")) / 255,
    label = read_idx(paste0(split, "-labels-idx1-ubyte.gz"))[, 1]
  )
  input_fn(data, features = "pixels", response = "label", batch_size = 128, ...)
}

model <- dnn_classifier(
  hidden_units = c(256, 128),
  feature_columns = column_numeric("pixels", shape = 784),
  n_classes = 10,
  optimizer = optimizer_adam(0.001),
  loss_reduction = "sum_over_batch_size"
)

# About once an epoch, looks inside the first layer.
watch_first_layer <- session_run_hook(
  fetches = "dnn/hiddenlayer_0",
  every_n_steps = 469,
  after_run = function(context, values) {
    active <- mean(values$results > 0)
    message(sprintf("epoch %d: %.0f%% of the first layer is active", context$epoch, 100 * active))
  }
)

training <- fashion_input("train", num_epochs = 10)
seconds <- system.time(train(model, training, hooks = list(
  hook_logging_tensor(c("global_step", "loss"), every_n_iter = 469),
  watch_first_layer
)))[["elapsed"]]

scores <- evaluate(model, fashion_input("t10k"))
cat(sprintf("Test accuracy %.2f%% after %.1f s of training.\n", 100 * scores$accuracy, seconds))
