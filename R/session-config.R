#' Choose where a session runs
#'
#' A session configuration chooses the device, the number of threads and the precision. Give it to
#' [run_config()]. `vignette("gpu")` says what runs on a GPU, and what has been tested.
#'
#' @param device A string. `"auto"` uses an NVIDIA GPU for a large model, if there is one that
#'   passes a quick form of [gpu_self_test()], and otherwise the CPU. `"cpu"` and `"gpu"` insist.
#'   `NULL` takes the option `tenterhook.device`.
#' @param threads A whole number: the most CPU threads to use. `NULL` takes the option
#'   `tenterhook.threads`. Small models use one whatever this says.
#' @param allow_soft_placement A flag. Hashing integers that the graph computes, or looking them up
#'   in a vocabulary, works on their text, which a GPU leaves to the CPU. `FALSE` makes it an error.
#' @param log_device_placement A flag: whether to say, once for each kernel, where it runs.
#' @param allow_growth A flag. `TRUE` takes GPU memory as it is needed. `FALSE` takes
#'   `memory_limit`, or else 90% of what is free, at the start, and keeps it until R ends.
#' @param memory_limit A number or `NULL`: the most megabytes that tenterhook may hold on the GPU,
#'   in all its sessions. What CUDA and its libraries take for themselves is extra.
#' @param allow_tf32 A flag: whether a GPU's products and convolutions may round their factors to
#'   about three digits, for speed.
#' @param precision A string: `"float32"`, or `"bfloat16"` for faster and coarser products.
#' @section Precision:
#' With `"bfloat16"`, the matrix products of dense, convolutional, recurrent and attention layers
#' round their factors to 8 binary digits, which is two or three decimal ones. Their sums, the
#' weights, the optimizer and all other ops stay in float32, so checkpoints and exports are as
#' usual. It suits large networks whose inputs are scaled. It holds for evaluation and prediction
#' too, and results still don't depend on the number of threads.
#'
#' | Where | What happens |
#' |---|---|
#' | AMD's Zen 4 and later, Intel's Cooper Lake | AVX512-BF16 is used |
#' | NVIDIA's Ampere and later | Tensor cores take products in bfloat16, and convolutions in TF32 |
#' | Anywhere else | A message says that it runs in float32, which is faster there |
#'
#' On the CPU, a product with one column and one that is mostly zeros gain nothing, and are not
#' rounded. Nor is anything in float64, such as an exact linear fit.
#'
#' The code for that hardware has not been run on it, and its speed is unmeasured. It is tested by
#' emulation, which you can also use to see what the rounding does to a model on any CPU: set the
#' environment variable `TENTERHOOK_EMULATE_BFLOAT16` to `true`. That is several times slower.
#' @returns A list of the settings.
#' @examples
#' session_config(device = "cpu", threads = 1)
#' run_config(session_config = session_config(memory_limit = 2000, allow_tf32 = TRUE))
#' session_config(precision = "bfloat16")
#' @export
session_config <- function(device = NULL, threads = NULL, allow_soft_placement = TRUE,
                           log_device_placement = FALSE, allow_growth = TRUE, memory_limit = NULL,
                           allow_tf32 = FALSE, precision = "float32") {
  if (!is.null(device)) check_device(device)
  check_threads(threads)
  check_flag(allow_soft_placement)
  check_flag(log_device_placement)
  check_flag(allow_growth)
  check_number(memory_limit, above = 0, allow_null = TRUE)
  check_flag(allow_tf32)
  check_choice(precision, c("float32", "bfloat16"))
  config <- structure(mget(names(formals())), class = "tenterhook_session_config")
  idle <- setdiff(names(changed_settings(config)), c("log_device_placement", "precision"))
  if (identical(device, "cpu") && length(idle) > 0) {
    inform_once(toString(idle), "{.arg {idle}} {?is/are} for a GPU, and {.arg device} is \"cpu\".")
  }
  config
}

check_device <- function(x, arg = caller_arg(x)) {
  check_choice(x, c("auto", "cpu", "gpu"), arg = arg)
}

# Those that differ from their defaults, apart from the device and the threads.
changed_settings <- function(config) {
  defaults <- formals(session_config)[-(1:2)]
  settings <- all_settings(config)[names(defaults)]
  settings[!mapply(identical, settings, defaults)]
}

# A config that an earlier release saved lacks the later settings.
all_settings <- function(config) {
  settings <- as.list(formals(session_config))
  settings[names(config)] <- unclass(config)
  settings
}

default_device <- function() {
  device <- getOption("tenterhook.device", "auto")
  check_device(device, arg = "options(tenterhook.device)")
  device
}

# A run config's session config, with the options filled in and any strategy's first device.
device_settings <- function(config) {
  settings <- all_settings(config$session_config)
  settings$device <- settings$device %||% default_device()
  settings$threads <- settings$threads %||% default_threads()
  if (is.null(config$train_distribute)) return(settings)
  job <- job_of(config)
  if (!is.null(job) && settings$device != "cpu") {
    job$gpus <- job$gpus %||% count_gpus()
    settings$gpu_index <- job$local_rank %% max(job$gpus, 1)
  }
  devices <- mirror_devices(config)
  if (is.null(devices)) settings else settings_for_device(devices[[1]], settings)
}

# The engine calls these two when it opens a session that can't have the precision asked for.
say_cpu_keeps_float32 <- function() say_keeps_float32("processor")
say_gpu_keeps_float32 <- function() say_keeps_float32("GPU")

say_keeps_float32 <- function(device) {
  inform_once(
    paste("float32 on", device), "This {device} has no fast bfloat16, so products run in float32."
  )
}

# The engine calls this when eager mode starts, or the option for threads has changed.
eager_threads <- function() {
  if (default_device() == "gpu") {
    inform_once("eager", "Eager mode runs on the CPU. Graphs and estimators use the GPU.")
  }
  default_threads()
}

#' @export
print.tenterhook_session_config <- function(x, ...) {
  print_summary("session config", c(
    device = x$device %||% "default", threads = x$threads %||% "default",
    vapply(changed_settings(x), format, character(1))
  ))
  invisible(x)
}
