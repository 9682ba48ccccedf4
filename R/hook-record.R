#' Record a run in files
#'
#' By default [train()] writes the graph, the loss, every [summary][summary_scalar],
#' the steps per second and each logged scalar to an event file in the folder `logs` of
#' the [model_dir()], for TensorBoard and [read_events()]. These hooks record more.
#'
#' * `hook_summary_saver()` writes chosen summaries on a run's first step and then at
#'   its interval.
#' * `hook_step_counter()` writes `global_step/sec`, and also sends it as a message. It
#'   replaces the default counter.
#' * `hook_profiler()` times each kernel of a step, and writes `timeline-<step>.json`,
#'   which Chrome's trace viewer and Perfetto open.
#' * `hook_csv_logger()` adds rows of `step`, `source`, `name` and `value` to a file:
#'   the training loss (source `train`), evaluations (`eval`) and logged scalars (`hook`).
#'   A name that a spreadsheet would run as a formula gets an apostrophe before it.
#'
#' @param save_steps,save_secs Exactly one number: the interval.
#' @param every_n_steps,every_n_secs The interval. Giving seconds replaces the default
#'   number of steps.
#' @param output_dir A string, or `NULL` for a place in the model directory.
#' @param summary_writer A [summary_writer()] to use instead of `output_dir`, or `NULL`.
#' @param scaffold A [scaffold()] whose `summary_op` is used, or `NULL`.
#' @param summary_op A summary, or its name in the graph, such as `"summaries/x"` for
#'   `summary_scalar("x", ...)`, or a list of those.
#' @param path A string: the CSV file. An existing one is added to.
#' @returns A hook.
#' @family hooks
#' @examples
#' path <- tempfile(fileext = ".csv")
#' model <- linear_regressor(column_numeric("wt"))
#' input <- input_fn(mpg ~ wt, data = mtcars, batch_size = 8, num_epochs = 60)
#' train(model, input, hooks = list(hook_csv_logger(path), hook_profiler(save_steps = 200)))
#' read.csv(path)
#' list.files(model_dir(model), "timeline")
#'
#' logs <- tempfile()
#' model <- estimator(function(features, labels, mode) {
#'   fitted <- layer_dense(features, 1)
#'   summary_scalar("mean_fitted", mean(fitted))
#'   loss <- loss_mean_squared_error(labels, fitted)
#'   estimator_spec(mode, loss = loss, train_op = minimize(optimizer_adam(0.1), loss))
#' })
#' train(model, input, hooks = list(
#'   hook_summary_saver(save_steps = 120, output_dir = logs, summary_op = "summaries/mean_fitted"),
#'   hook_step_counter(every_n_steps = 120, output_dir = logs)
#' ))
#' read_events(logs)
#' @export
hook_summary_saver <- function(save_steps = NULL, save_secs = NULL, output_dir = NULL,
                               summary_writer = NULL, scaffold = NULL, summary_op = NULL) {
  check_interval(save_steps, save_secs, required = TRUE)
  check_scaffold(scaffold)
  check_at_most_one(summary_op, scaffold, required = TRUE)
  new_writing_hook(
    "summary_saver", output_dir, summary_writer, save_steps = save_steps, save_secs = save_secs,
    summaries = as_named_tensors(summary_op %||% scaffold$summary_op, "summary_op")
  )
}

#' @rdname hook_summary_saver
#' @export
hook_step_counter <- function(every_n_steps = 100, every_n_secs = NULL, output_dir = NULL,
                              summary_writer = NULL) {
  if (missing(every_n_steps) && !is.null(every_n_secs)) every_n_steps <- NULL
  check_interval(every_n_steps, every_n_secs, required = TRUE)
  new_counter_hook(
    output_dir, summary_writer, every_n_steps = every_n_steps, every_n_secs = every_n_secs,
    logs = TRUE
  )
}

new_counter_hook <- function(...) new_writing_hook("step_counter", ..., needs_folder = FALSE)

new_writing_hook <- function(.kind, output_dir = NULL, summary_writer = NULL, ...) {
  check_inherits(summary_writer, "tenterhook_writer", "a `summary_writer()`", allow_null = TRUE)
  check_at_most_one(output_dir, summary_writer)
  directory <- if (!is.null(output_dir)) as_absolute_path(output_dir)
  new_hook(
    .kind, directory = directory, summary_writer = summary_writer, ..., is_chief_only = TRUE,
    folder = "logs", writes_events = TRUE
  )
}

#' @rdname hook_summary_saver
#' @export
hook_profiler <- function(save_steps = NULL, save_secs = NULL, output_dir = NULL) {
  check_interval(save_steps, save_secs, required = TRUE)
  directory <- if (!is.null(output_dir)) as_absolute_path(output_dir)
  new_hook(
    "profiler", save_steps = save_steps, save_secs = save_secs, directory = directory,
    is_chief_only = TRUE, folder = "."
  )
}

#' @rdname hook_summary_saver
#' @export
hook_csv_logger <- function(path, every_n_steps = 100, every_n_secs = NULL) {
  if (missing(every_n_steps) && !is.null(every_n_secs)) every_n_steps <- NULL
  check_interval(every_n_steps, every_n_secs, required = TRUE)
  new_hook(
    "csv_logger", is_chief_only = TRUE,
    path = as_absolute_path(path), every_n_steps = every_n_steps, every_n_secs = every_n_secs
  )
}
