#' Train on several devices or machines
#'
#' Give a strategy to [run_config()] as `train_distribute`. The model and its hooks stay as they
#' are. Each replica of the model computes the gradients of its own rows, and all take the same
#' step. `batch_size` is for each replica, so `n` replicas train as one would with `n` times the
#' batch size. `vignette("scaling")` has the details.
#'
#' `mirrored_strategy()` runs a replica on each of some devices of this process. Gradients travel
#' between GPUs by NCCL 2.23 or later or, without that, through the host's memory. This has been
#' tested on CPUs and on a simulated GPU, and has never run on real GPUs. Hooks run once for each
#' step and see the first replica's rows. Evaluation and prediction use the first device.
#'
#' `mpi_strategy()` runs a replica in each process of a job that is started as
#' `mpirun -n 4 Rscript train.R`. Without `mpirun`, the script runs as one rank. Every rank must
#' call [train()], [evaluate()] and [fit()][fit.tenterhook_estimator] in the same order, and gets
#' the same weights and metrics. Each rank predicts by itself.
#'
#' @section Ranks:
#' Rank 0 is the chief. Only it reads and writes the model directory, prints messages, and runs
#' `training_chief_hooks`, logging hooks and a trainer's monitors. Other hooks run on every rank. If
#' one asks to stop, or fails, all ranks end at the same step.
#'
#' If all ranks have the same input, they share out each batch. If their inputs differ, each reads
#' its own, and training ends with the shortest.
#'
#' @section Batch normalization:
#' Each replica normalises by the mean and variance of its own rows, and the moving statistics
#' follow the average of those. So a model with batch normalization, like one with dropout, does not
#' match the same model on one device to the last digit.
#'
#' @param devices A character vector of `"cpu"`, `"gpu:0"`, `"gpu:1"` and so on, or of TensorFlow's
#'   names for those, such as `"/device:GPU:1"`. `"cpu"` may be repeated, but not mixed with GPUs.
#'   `NULL` takes every GPU or, if there is none, the CPU.
#' @param shard A string. With `"rows"`, every rank reads all the data and takes its part of each
#'   batch. With `"files"`, each trains on its own files of a [csv_dataset()] or a
#'   [tfrecord_dataset()], which must have at least one for each rank.
#' @returns A strategy.
#' @examples
#' config <- run_config(train_distribute = mirrored_strategy(c("cpu", "cpu")))
#' model <- linear_regressor(column_numeric("wt"), config = config)
#' train(model, input_fn(mpg ~ wt, data = mtcars, batch_size = 4, num_epochs = 10))
#'
#' config <- run_config(train_distribute = mpi_strategy())
#' config$is_chief
#' @export
mirrored_strategy <- function(devices = NULL) {
  is_valid <- is.character(devices) && length(devices) %in% 1:64 && !anyNA(devices)
  check_that(devices, is_valid, "the names of 1 to 64 devices", "devices", allow_null = TRUE)
  new_strategy("mirrored", devices = if (!is.null(devices)) as_device_names(devices))
}

#' @rdname mirrored_strategy
#' @export
mpi_strategy <- function(shard = "rows") {
  check_choice(shard, c("rows", "files"))
  new_strategy("mpi", shard = shard)
}

new_strategy <- function(kind, ...) structure(list(kind = kind, ...), class = "tenterhook_strategy")

uses_strategy <- function(config, kind) identical(config$train_distribute$kind, kind)

as_device_names <- function(devices) {
  names <- sub("^/?(device:)?", "", chartr("CDEGIPUV", "cdegipuv", devices))
  names <- sub("^gpu$", "gpu:0", sub("^cpu:[0-9]+$", "cpu", names))
  unknown <- devices[!grepl("^(cpu|gpu:(0|[1-9][0-9]{0,3}))$", names)]
  if (length(unknown) > 0) {
    abort_argument(c(
      "{.arg devices} has the unknown device {.val {unknown[[1]]}}.",
      i = "Devices are called {.val {c('cpu', 'gpu:0', 'gpu:1')}}, and so on."
    ))
  }
  repeated <- setdiff(names[duplicated(names)], "cpu")
  if (length(repeated) > 0) abort_argument("{.arg devices} names {.val {repeated}} twice.")
  # They round differently, so their weights would drift apart.
  if (length(unique(names == "cpu")) > 1) abort_argument("{.arg devices} can't mix CPUs and GPUs.")
  unname(names)
}

gpu_index_of <- function(devices) as.integer(sub(".*:", "", devices))

count_gpus <- function() {
  if (!.Call(cpp_engine_has_cuda)) return(0)
  tryCatch(length(.Call(cpp_engine_gpus)), tenterhook_unavailable = function(error) 0)
}

# The devices of a mirrored strategy, or NULL for any other config.
mirror_devices <- function(config) {
  if (!uses_strategy(config, "mirrored")) return(NULL)
  given <- config$train_distribute$devices
  if (!is.null(given)) return(given)
  wanted <- config$session_config$device %||% default_device()
  gpus <- if (wanted == "cpu") 0 else max(count_gpus(), wanted == "gpu")
  if (gpus == 0) "cpu" else paste0("gpu:", seq_len(gpus) - 1)
}

check_strategy <- function(strategy, session_config) {
  check_inherits(
    strategy, "tenterhook_strategy", "a `mirrored_strategy()` or an `mpi_strategy()`",
    allow_null = TRUE, arg = "train_distribute"
  )
  wanted <- setdiff(session_config$device, "auto")
  if (length(wanted) == 0 || all(startsWith(strategy$devices %||% character(), wanted))) {
    return(invisible())
  }
  abort_argument("{.arg session_config} asks for the device {.val {wanted}}, but
                  {.arg train_distribute} for {.val {strategy$devices}}.")
}

check_no_strategy <- function(config) {
  if (is.null(config$train_distribute)) return(invisible())
  abort_argument("{.arg train_distribute} works only with an estimator or a {.fn trainer}.")
}

settings_for_device <- function(device, settings) {
  settings$device <- sub(":.*", "", device)
  settings$gpu_index <- if (settings$device == "gpu") gpu_index_of(device)
  settings
}

# Gives a prepared run the batches of all the mirrors and, in training, their devices.
mirror_run <- function(run, config) {
  devices <- mirror_devices(config)
  if (length(devices) < 2) return(run)
  run <- with_batches_for(run, length(devices))
  if (run$mode != "train") return(run)
  run$mirror_settings <- lapply(devices[-1], settings_for_device, run$device_settings)
  if (devices[[1]] != "cpu") {
    no_nccl <- why_unavailable(cpp_engine_check_nccl)
    if (is.null(no_nccl)) {
      run$linked_gpus <- gpu_index_of(devices)
    } else if (count_gpus() > 1) {
      inform_once("nccl", "Gradients travel through the host's memory. {no_nccl}")
    }
  }
  run
}

with_batches_for <- function(run, replicas) {
  run$input$batch_size <- min(run$input$batch_size * replicas, .Machine$integer.max)
  run$batches <- count_batches(run$input)
  run
}

#' @export
print.tenterhook_strategy <- function(x, ...) {
  title <- c(mirrored = "mirrored strategy", mpi = "MPI strategy")[[x$kind]]
  print_summary(title, if (x$kind == "mpi") {
    c(shard = x$shard)
  } else {
    c(devices = toString(x$devices %||% "every GPU, or else the CPU"))
  })
  invisible(x)
}
