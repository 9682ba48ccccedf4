#' Describe a trainer's job
#'
#' @section The model:
#' The model is a function that returns a list of these elements:
#'
#' | Element | What it is | Needed |
#' |---|---|---|
#' | `loss` | A scalar tensor | To train and evaluate |
#' | `train_op` | An operation, such as [minimize()] returns | To train, without `run_step` |
#' | `run_step` | A function of the [session][new_session], which is each step | No |
#' | `predictions` | A tensor or a named list of them | To predict and export |
#' | `metrics` | A named list of [metrics][metric_mean] for `evaluate()` | No |
#' | `feed` | A function of no arguments that gives each step's `feed_dict` | No |
#'
#' Outside training `is_training` is `FALSE`. For prediction and export `labels` is `NULL`, so
#' return the `predictions` before you use it.
#'
#' `run_step` is for a step of several runs, such as a GAN's. Each of its `session$run()`s sees the
#' step's batch and random numbers, and takes its own `feed_dict`. It runs after the callbacks'
#' `before_run`, and the step's `loss` and fetches are computed after it. It can't run on replicas.
#'
#' @param model A function of `features`, `labels` and `is_training`, a bool tensor; the first
#'   two are as in [estimator()].
#' @param dataflow A function from [input_fn()]. Its `num_epochs` gives way to `max_epoch`.
#' @param callbacks A [callback()] or a hook, a list of those, or `NULL`.
#' @param monitors A [training_monitor()], a list of them, or `NULL`.
#' @param max_epoch A whole number: the passes over the data. Each may end in a short batch.
#' @param model_dir A string: the directory for checkpoints and event files, or `NULL` for that of
#'   `config`. With neither, nothing is written.
#' @param model_name A string, or `NULL`. Checkpoints are called `<model_name>-<step>`, so that
#'   several models can share a directory. To load a checkpoint that is not the newest, give its
#'   whole name, such as `"model.ckpt-200"`.
#' @param is_load A flag. `TRUE` starts from the newest checkpoint of that name, and if its run
#'   was cut short, finishes that run. `FALSE` starts afresh. Checkpoints that the run would
#'   overwrite are first moved into a folder `earlier-<n>`.
#' @param config A [run_config()] for the seed, the threads and the intervals of saving, or
#'   `NULL`.
#' @returns The settings, for [trainer()].
#' @inherit trainer examples
#' @export
train_config <- function(model, dataflow, callbacks = NULL, monitors = NULL, max_epoch = 1,
                         model_dir = NULL, model_name = NULL, is_load = FALSE, config = NULL) {
  check_function(model, c("features", "labels", "is_training"))
  resolve_input(dataflow, NULL)
  check_count(max_epoch)
  check_file_name(model_name, allow_null = TRUE)
  check_flag(is_load)
  config <- as_run_config(config)
  model_dir <- choose_directory(model_dir, config, "model_dir")
  if (is.null(model_dir) && (is_load || !is.null(model_name))) {
    abort_argument("{.arg {if (is_load) 'is_load' else 'model_name'}} needs a {.arg model_dir}.")
  }
  new_settings(
    "train_config",
    model = model, dataflow = dataflow, callbacks = as_list_of(callbacks, check_callback),
    monitors = as_list_of(monitors, check_training_monitor), max_epoch = max_epoch,
    model_dir = model_dir, model_name = model_name, is_load = is_load, config = config
  )
}

#' @export
print.tenterhook_train_config <- function(x, ...) {
  print_summary("train config", describe_job(x, x$callbacks, x$monitors))
  invisible(x)
}

describe_job <- function(config, callbacks, monitors) {
  format_settings(c(
    config[c("max_epoch", "model_dir", "model_name")],
    list(
      is_load = if (config$is_load) TRUE, callbacks = length(callbacks), monitors = length(monitors)
    )
  ))
}
