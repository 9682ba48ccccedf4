#' Summaries for TensorBoard
#'
#' A summary marks a tensor to be recorded under `name`. An estimator, a [trainer()] or a
#' [monitor()] writes all of its model's summaries every `save_summary_steps` of
#' [run_config()]. A hook that fetches a summary gets it encoded, for a [summary_writer()].
#'
#' @param name A string: the tag under which TensorBoard shows it.
#' @param tensor A tensor or an R value. A scalar summary needs one number. Images have
#'   shape `(batch, height, width, channels)`, with 1, 3 or 4 channels, and each is
#'   stretched so that its largest value is white. Text may be a character vector.
#' @param max_outputs A whole number: how many images of a batch to record.
#' @returns A summary. `summary_merge_all()` returns one that holds all those made so
#'   far in the current graph.
#' @examples
#' model <- estimator(function(features, labels, mode) {
#'   fitted <- layer_dense(features, 1)
#'   summary_scalar("mean fitted value", mean(fitted))
#'   summary_histogram("fitted values", fitted)
#'   summary_image("the batch", op_reshape(fitted, c(1, NA, 1, 1)))
#'   summary_text("model", "A straight line")
#'   loss <- loss_mean_squared_error(labels, fitted)
#'   estimator_spec(mode, loss = loss, train_op = minimize(optimizer_adam(0.1), loss))
#' })
#' train(model, input_fn(mpg ~ wt, data = mtcars, batch_size = 16, num_epochs = 100))
#' read_events(model_dir(model))
#'
#' with_graph(new_graph(), {
#'   summary_scalar("one", 1)
#'   summary_merge_all()
#' })
#' @export
summary_scalar <- function(name, tensor) {
  x <- as_float_tensor(tensor)
  if (any(dim(x) != 1, na.rm = TRUE)) abort_summary_shape(name, x, "one number")
  new_summary("scalar", name, x)
}

#' @rdname summary_scalar
#' @export
summary_histogram <- function(name, tensor) new_summary("histogram", name, as_float_tensor(tensor))

#' @rdname summary_scalar
#' @export
summary_image <- function(name, tensor, max_outputs = 3) {
  check_size(max_outputs)
  x <- as_float_tensor(tensor)
  if (rank_of(x) != 4 || !dim(x)[[4]] %in% c(1, 3, 4)) {
    abort_summary_shape(name, x, "shape (batch, height, width, channels) with 1, 3 or 4 channels")
  }
  new_summary("image", name, x, max_outputs = as.integer(max_outputs))
}

#' @rdname summary_scalar
#' @export
summary_text <- function(name, tensor) {
  if (is.character(tensor)) tensor <- constant(array(tensor))
  new_summary("text", name, as_tensor(tensor))
}

#' @rdname summary_scalar
#' @export
summary_merge_all <- function() build_op("MergeSummary", get_collection("summaries"))

new_summary <- function(kind, name, x, ...) {
  check_string(name)
  tag <- paste0(.Call(cpp_graph_info, .Call(cpp_tensor_graph, x))$scope, name)
  summary <- build_op("Summary", list(x), kind = kind, tag = tag, ...)
  .Call(cpp_graph_add_to_collection, "summaries", named(summary, paste0("summaries/", name)))
  invisible(summary)
}

abort_summary_shape <- function(name, x, wanted) {
  abort_argument("The summary {.val {name}} needs {wanted}, not shape {format_shape(dim(x))}.")
}

#' @export
print.tenterhook_summary <- function(x, ...) {
  print_summary(paste("encoded summary of", format_count(length(x)), "bytes"))
  invisible(x)
}

#' Write an event file
#'
#' A writer makes a TensorBoard event file in `logdir`. It holds events for about a
#' second before it writes them, so call `$flush()` or `$close()` when you have finished.
#'
#' * `$add_summary(summary, global_step)` writes a [summary][summary_scalar] that was
#'   fetched, or made in eager mode.
#' * `$add_scalar(name, value, global_step)` writes one number.
#' * `$add_run_metadata(run_metadata, tag, global_step)` writes the times of a step's kernels, under
#'   a tag of its own. A hook gets them as `values$run_metadata` after it asks for a trace with
#'   [run_options()].
#'
#' @param logdir A string: the directory, which is made if need be.
#' @returns A writer.
#' @examples
#' writer <- summary_writer(tempfile())
#' for (step in 1:3) writer$add_scalar("square", step^2, step)
#' writer$close()
#' read_events(writer$logdir)
#' @export
summary_writer <- function(logdir) {
  logdir <- as_absolute_path(logdir)
  handle <- .Call(cpp_writer_new, logdir)
  add <- function(summary, global_step) {
    check_count(global_step, min = 0)
    invisible(.Call(cpp_writer_add, handle, summary, global_step))
  }
  new_object(class = "tenterhook_writer", list(
    logdir = logdir,
    .handle = handle,
    add_summary = function(summary, global_step) {
      if (is_eager(summary)) summary <- .Call(cpp_eager_value, summary)
      check_inherits(summary, "tenterhook_summary", "the value of a fetched summary")
      add(summary, global_step)
    },
    add_scalar = function(name, value, global_step) {
      value <- as_scalar(name, value)
      add(stats::setNames(value, name), global_step)
    },
    add_run_metadata = function(run_metadata, tag, global_step = 0) {
      trace <- as_micro_trace(run_metadata)
      check_string(tag)
      check_count(global_step, min = 0)
      invisible(.Call(cpp_writer_add_trace, handle, trace, tag, global_step))
    },
    flush = function() invisible(.Call(cpp_writer_flush, handle, FALSE)),
    close = function() invisible(.Call(cpp_writer_flush, handle, TRUE))
  ))
}

as_micro_trace <- function(run_metadata) {
  check_given(run_metadata)
  trace <- if (is.data.frame(run_metadata)) as.list(run_metadata)
  is_valid <- is.character(trace[["node"]]) && is.character(trace[["op"]]) &&
    are_numbers(trace[["start"]]) && are_numbers(trace[["seconds"]])
  check_that(run_metadata, is_valid, "the `run_metadata` of a traced step", "run_metadata")
  c(
    trace[c("node", "op")],
    list(start = round(trace$start * 1e6), length = round(trace$seconds * 1e6))
  )
}

as_scalar <- function(name, value) {
  check_string(name)
  check_given(value)
  if (is_eager(value)) value <- eager_value(value)
  check_that(value, is_plain_numbers(value) && length(value) == 1, "one number", "value")
  as.double(value)
}

#' @export
print.tenterhook_writer <- function(x, ...) {
  print_summary("summary writer", c(logdir = x$logdir))
  invisible(x)
}
