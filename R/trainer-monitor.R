#' Receive what a trainer reports
#'
#' A training monitor records what a trainer reports, and unlike a [monitor()] it runs no steps. It
#' gets each scalar of a [trainer()]'s run: `epoch_loss`, those that a callback gives to
#' `trainer$monitors$put_scalar()`, and those that a hook logs. It also gets the model's
#' [summaries][summary_scalar], every `save_summary_steps` of [run_config()], and those given to
#' `trainer$monitors$put_summary()`.
#'
#' * `training_monitor_console()` sends each scalar as a message.
#' * `training_monitor_csv()` adds each to a file, in the format of [hook_csv_logger()].
#' * `training_monitor_tensorboard()` writes scalars and summaries to an event file.
#'
#' @param put_scalar A function of `name` and `value`, or `NULL`.
#' @param put_summary A function of an encoded `summary`, for a [summary_writer()], or `NULL`.
#'   Either function may take one more argument, `step`.
#' @param path A string: the CSV file.
#' @param logdir A string, or `NULL` for the folder `monitor` of the trainer's `model_dir`.
#' @returns A training monitor, for [train_config()] or [register_monitor()].
#' @examples
#' model <- function(features, labels, is_training) {
#'   loss <- loss_mean_squared_error(labels, layer_dense(features, 1))
#'   list(loss = loss, train_op = minimize(optimizer_adam(0.1), loss))
#' }
#' path <- tempfile(fileext = ".csv")
#' monitors <- list(
#'   training_monitor_console(), training_monitor_csv(path),
#'   training_monitor_tensorboard(tempfile()),
#'   training_monitor(put_scalar = function(name, value, step) message(name, " at step ", step))
#' )
#' cars <- input_fn(mpg ~ wt, data = mtcars, batch_size = 8)
#' train(trainer(train_config(model, cars, monitors = monitors, max_epoch = 2)))
#' read.csv(path)
#' @export
training_monitor <- function(put_scalar = NULL, put_summary = NULL) {
  if (is.null(put_scalar) && is.null(put_summary)) {
    abort_argument("Give {.arg put_scalar} or {.arg put_summary}.")
  }
  new_settings(
    "training_monitor",
    put_scalar = with_optional_step(put_scalar, c("name", "value")),
    put_summary = with_optional_step(put_summary, "summary")
  )
}

# `fn` as a function of `parameters` and the step.
with_optional_step <- function(fn, parameters, arg = caller_arg(fn)) {
  check_function(fn, allow_null = TRUE, arg = arg)
  if (is.null(fn)) return(NULL)
  extra <- formals(fn)[-seq_along(parameters)]
  takes_step <- length(extra) > 0 && names(extra)[[1]] != "..." &&
    (is_missing(extra[[1]]) || names(extra)[[1]] %in% c("step", "global_step"))
  check_function(fn, c(parameters, if (takes_step) "step"), arg = arg)
  if (takes_step) fn else function(...) do.call(fn, list(...)[seq_along(parameters)])
}

#' @rdname training_monitor
#' @export
training_monitor_console <- function() {
  training_monitor(function(name, value, step) {
    inform_from_engine(paste0("step ", format_count(step), ": ", name, " = ", signif(value, 5)))
  })
}

#' @rdname training_monitor
#' @export
training_monitor_csv <- function(path) {
  new_settings("training_monitor", csv_file = as_absolute_path(path))
}

#' @rdname training_monitor
#' @export
training_monitor_tensorboard <- function(logdir = NULL) {
  logdir <- if (!is.null(logdir)) as_absolute_path(logdir)
  new_settings("training_monitor", writes_events = TRUE, logdir = logdir)
}

check_training_monitor <- function(x, arg) {
  check_inherits(x, "tenterhook_training_monitor", "a `training_monitor()`", arg = arg)
}

# Gives a monitor that writes events its functions, over a writer that closes when `frame` exits.
open_monitor <- function(monitor, model_dir, frame) {
  if (is.null(monitor[["writes_events"]])) return(monitor)
  if (is.null(monitor[["logdir"]] %||% model_dir)) {
    abort_argument(
      "{.fn training_monitor_tensorboard} needs a {.arg logdir} or a {.arg model_dir}."
    )
  }
  writer <- summary_writer(monitor[["logdir"]] %||% file.path(model_dir, "monitor"))
  defer_call(as.call(list(writer$close)), frame)
  training_monitor(writer$add_scalar, writer$add_summary)
}

# Scalars reach the monitors through the engine, as they reach every hook.
monitor_hooks <- function(monitors) {
  hooks <- lapply(monitors, function(monitor) {
    path <- monitor[["csv_file"]]
    if (!is.null(path)) return(new_hook("csv_logger", path = path, is_chief_only = TRUE))
    new_hook(
      "session_run", on_scalar = monitor[["put_scalar"]],
      event_names = list(on_scalar = "put_scalar")
    )
  })
  stats::setNames(hooks, sprintf("monitor %d", seq_along(hooks)))
}

# The hooks, if any are needed, that pass the current graph's summaries to the monitors.
summary_forwarder <- function(state, every_n_steps) {
  takes_summaries <- vapply(state$open_monitors, function(x) !is.null(x[["put_summary"]]), NA)
  if (!any(takes_summaries) || length(get_collection("summaries")) == 0) return(NULL)
  list(monitors = new_hook(
    "session_run", fetches = summary_merge_all(), every_n_steps = every_n_steps,
    after_run = function(context, values) put_summary(state, values$results),
    event_names = list(after_run = "put_summary")
  ))
}

put_summary <- function(state, summary) {
  check_inherits(summary, "tenterhook_summary", "the value of a fetched summary")
  step <- .Call(cpp_run_global_step, running_link(state))
  for (monitor in state$open_monitors) {
    if (!is.null(monitor[["put_summary"]])) monitor$put_summary(summary, step)
  }
}

new_monitor_group <- function(state) {
  new_object(class = "tenterhook_monitors", list(
    put_scalar = function(name, value) {
      value <- as_scalar(name, value)
      invisible(.Call(cpp_run_log_scalar, running_link(state), name, value))
    },
    put_summary = function(summary) put_summary(state, summary)
  ))
}

#' @export
print.tenterhook_monitors <- function(x, ...) {
  print_summary("training monitors", c(members = toString(ls(x))))
  invisible(x)
}
