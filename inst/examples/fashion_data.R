# Inputs from Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017; MIT licence), for the other examples.
# It reads the files of Debian's and Ubuntu's package dataset-fashion-mnist. Elsewhere, set
# FASHION_MNIST to the folder that holds the data set's four .gz files.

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

# `split` is "train" or "t10k".
fashion_input <- function(split, batch_size = 128, ...) {
  data <- list(
    pixels = read_idx(paste0(split, "-images-idx3-ubyte.gz")) / 255,
    label = read_idx(paste0(split, "-labels-idx1-ubyte.gz"))[, 1]
  )
  input_fn(data, features = "pixels", response = "label", batch_size = batch_size, ...)
}
