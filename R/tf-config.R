# The settings of sessions and runs, and the seed.

tf_config_members <- function() {
  list(
    ConfigProto = tf_config_proto,
    GPUOptions = tf_gpu_options,
    RunOptions = structure(tf_run_options, class = c("tenterhook_run_options_maker", "function")),
    set_random_seed = tf_set_random_seed
  )
}

tf_config_proto <- function(device_count = NULL, intra_op_parallelism_threads = 0,
                            inter_op_parallelism_threads = 0, gpu_options = NULL,
                            allow_soft_placement = TRUE, log_device_placement = FALSE) {
  counts <- as.list(device_count)
  is_valid <- is_named2(counts) && all(names(counts) %in% c("CPU", "GPU")) &&
    are_whole(c(0, unlist(counts)))
  check_that(device_count, is_valid, "whole numbers called `CPU` and `GPU`", "device_count")
  note_no_effect(counts[["CPU"]] %||% 1, 1, "device_count$CPU")
  check_size(intra_op_parallelism_threads, min = 0)
  note_no_effect(inter_op_parallelism_threads, 0)
  check_inherits(gpu_options, "tenterhook_gpu_options", "`tf$GPUOptions()`", allow_null = TRUE)
  session_config(
    device = if (isTRUE(counts[["GPU"]] == 0)) "cpu",
    threads = if (intra_op_parallelism_threads > 0) intra_op_parallelism_threads,
    allow_soft_placement = allow_soft_placement, log_device_placement = log_device_placement,
    allow_growth = gpu_options$allow_growth %||% TRUE
  )
}

tf_gpu_options <- function(per_process_gpu_memory_fraction = 0, allow_growth = TRUE) {
  check_flag(allow_growth)
  if (!is_default(per_process_gpu_memory_fraction, 0)) {
    abort_as("unavailable", c(
      "{.arg per_process_gpu_memory_fraction} can't be used.",
      i = "Give {.fn session_config} a {.arg memory_limit}."
    ))
  }
  new_settings("gpu_options", allow_growth = allow_growth)
}

trace_levels <- c(NO_TRACE = 0L, SOFTWARE_TRACE = 1L, HARDWARE_TRACE = 2L, FULL_TRACE = 3L)

# The engine has one kind of trace, which every level above none asks for.
tf_run_options <- function(trace_level = 0, timeout_in_ms = 0,
                           report_tensor_allocations_upon_oom = FALSE) {
  if (is_string(trace_level) && trace_level %in% names(trace_levels)) {
    trace_level <- trace_levels[[trace_level]]
  }
  check_count(trace_level, min = 0, max = max(trace_levels))
  check_unavailable(timeout_in_ms, "time limit for a step", 0)
  note_no_effect(report_tensor_allocations_upon_oom, FALSE)
  run_options(if (trace_level > 0) "FULL_TRACE" else "NO_TRACE")
}

#' @export
`$.tenterhook_run_options_maker` <- function(x, name) {
  if (!name %in% names(trace_levels)) abort_no_member("tf$RunOptions", name, names(trace_levels))
  trace_levels[[name]]
}

# Outside a graph, R's own seed is the one from which estimators and eager ops draw theirs.
tf_set_random_seed <- function(seed) {
  check_given(seed)
  check_seed(seed)
  if (executing_eagerly()) return(set.seed(seed))
  check_can_make_weights()
  notes <- the$graph$.notes
  notes$seed <- seed
  invisible()
}
