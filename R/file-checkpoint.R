#' Read checkpoints
#'
#' A checkpoint, ours or TensorFlow's, is the files that share a prefix,
#' such as `model.ckpt-25.index` and
#' `model.ckpt-25.data-00000-of-00001`. Sharded checkpoints and partitioned
#' variables are read whole, every value is verified against its checksum, and a
#' directory that was moved or copied finds its own files.
#'
#' Given a directory, `read_checkpoint()` reads the newest checkpoint that is
#' intact, and warns of each newer one that is damaged. No file is changed.
#'
#' @param checkpoint_dir,dir A string: the path of a model directory.
#' @param path A string: a checkpoint's prefix, one of its files, or a model
#'   directory.
#' @param ... Not used.
#' @returns `list_checkpoints()` returns the prefixes, oldest first.
#'   `latest_checkpoint()` returns the last of those, or `NULL`. `read_checkpoint()`
#'   returns a named list of arrays, as [variable_value()] does; 64-bit integers
#'   become doubles.
#' @examples
#' directory <- system.file("extdata", "linear_regressor", package = "tenterhook")
#' basename(list_checkpoints(directory))
#' read_checkpoint(latest_checkpoint(directory))[["linear/linear_model/bias_weights"]]
#' @export
latest_checkpoint <- function(checkpoint_dir, ...) {
  check_dots_unused(...)
  prefixes <- .Call(cpp_list_checkpoints, as_path(checkpoint_dir), "")
  if (length(prefixes) > 0) prefixes[[length(prefixes)]]
}

#' @rdname latest_checkpoint
#' @export
list_checkpoints <- function(dir) .Call(cpp_list_checkpoints, as_directory(dir), "")

#' @rdname latest_checkpoint
#' @export
read_checkpoint <- function(path) {
  path <- as_path(path)
  stored <- .Call(cpp_read_checkpoint, path, dir.exists(path))
  Map(keep_one_dimension, stored$values, stored$ranks)
}

keep_one_dimension <- function(value, rank) if (rank == 1) array(value) else value
