#' Configure an estimator
#'
#' `run_config()` sets the seed, what training writes and, through
#' [session_config()], the device and the threads.
#' `config$replace(...)` returns a copy with some settings changed.
#'
#' The seed decides the initial weights, the shuffling and dropout. With none, an
#' estimator draws one from R's generator when it first trains, so `set.seed()`
#' alone reproduces a fit. On one machine, results are the same to the bit for any
#' number of threads.
#'
#' @param tf_random_seed A whole number or `NULL`.
#' @param session_config A [session_config()] or `NULL`.
#' @param model_dir A string: the [model_dir()] of an estimator that is given none.
#' @param save_checkpoints_steps,save_checkpoints_secs At most one number: the interval
#'   between checkpoints. With both `NULL`, only a run's start and end are saved.
#' @param keep_checkpoint_max,keep_checkpoint_every_n_hours Numbers: which checkpoints
#'   stay, as in [saver()].
#' @param save_summary_steps,log_step_count_steps Whole numbers: how often the summaries
#'   and the steps per second are written to the event file. 0 or `NULL` is never.
#' @param train_distribute A [mirrored_strategy()], an [mpi_strategy()] or `NULL`.
#' @param checkpoints A flag: `FALSE` writes nothing at all to the model directory.
#' @returns A list of the settings, and of this process's role under an [mpi_strategy()]:
#'   `is_chief`; its [task_type()], `"chief"` or `"worker"`; its `task_id` among those, from 0; and
#'   `num_worker_replicas`, the number of ranks.
#' @examples
#' config <- run_config(tf_random_seed = 1, session_config = session_config(threads = 1))
#' config$replace(tf_random_seed = 2)
#' @export
run_config <- function(model_dir = NULL, tf_random_seed = NULL, save_summary_steps = 100,
                       save_checkpoints_steps = NULL, save_checkpoints_secs = 600,
                       keep_checkpoint_max = 5, keep_checkpoint_every_n_hours = 10000,
                       log_step_count_steps = 100, session_config = NULL, train_distribute = NULL,
                       checkpoints = TRUE) {
  check_seed(tf_random_seed)
  check_inherits(
    session_config, "tenterhook_session_config", "a `session_config()`", allow_null = TRUE
  )
  if (!is.null(model_dir)) as_path(model_dir)
  if (missing(save_checkpoints_secs) && !is.null(save_checkpoints_steps)) {
    save_checkpoints_secs <- NULL
  }
  check_interval(save_checkpoints_steps, save_checkpoints_secs)
  check_count(keep_checkpoint_max, min = 0, allow_null = TRUE)
  check_number(keep_checkpoint_every_n_hours, above = 0)
  check_count(save_summary_steps, min = 0, allow_null = TRUE)
  check_count(log_step_count_steps, min = 0, allow_null = TRUE)
  check_strategy(train_distribute, session_config)
  check_flag(checkpoints)
  given <- mget(names(match.call())[-1] %||% character())
  with_role(structure(
    c(mget(names(formals())), replace = config_replacer(given)),
    class = "tenterhook_run_config"
  ))
}

# A config may have been saved by another process.
with_role <- function(config) {
  role <- role_in_job(config)
  config[names(role)] <- role
  config
}

config_replacer <- function(given) {
  force(given)
  function(...) {
    changes <- list(...)
    check_named_list(changes, arg = "...")
    do.call(check_dots_unused, changes[!names(changes) %in% names(formals(run_config))])
    given[names(changes)] <- changes
    do.call("run_config", given)
  }
}

as_run_config <- function(config) {
  check_inherits(config, "tenterhook_run_config", "a `run_config()`", allow_null = TRUE)
  config %||% run_config()
}

draw_seed <- function() sample.int(.Machine$integer.max, 1)

#' @export
print.tenterhook_run_config <- function(x, ...) {
  print_summary("run config", c(
    seed = format(x$tf_random_seed %||% "from R's generator"),
    device = x$session_config$device,
    threads = x$session_config$threads %||% "default",
    precision = setdiff(x$session_config$precision, "float32"),
    strategy = x$train_distribute$kind,
    task = if (isTRUE(x$num_worker_replicas > 1)) {
      paste0(x$task_type, " ", x$task_id, ", of ", x$num_worker_replicas, " ranks")
    },
    model_dir = x$model_dir,
    checkpoints = describe_saving(x)
  ))
  invisible(x)
}

describe_saving <- function(config) {
  if (!config$checkpoints) return("off")
  if (!is.null(config$save_checkpoints_steps)) {
    return(paste("every", format_steps(config$save_checkpoints_steps)))
  }
  if (is.null(config$save_checkpoints_secs)) return("at the start and the end")
  paste("every", config$save_checkpoints_secs, "seconds")
}
