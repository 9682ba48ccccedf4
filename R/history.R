#' The history of a training run
#'
#' [train()] returns a history, and `training_history()` gives that of an
#' estimator's last run, also after an error or an interrupt. It is a list of:
#'
#' * `step`: the global step after each recorded step.
#' * `losses$total_losses`: the loss of that step's batch, and
#'   `losses$mean_losses`: the mean loss of its examples. For a custom estimator
#'   both are the spec's loss.
#' * `steps_run`: the steps that this run completed.
#' * `stop_reason`: `"end of input"`, `"step limit"`, `"tree limit"`, `"NaN loss"`,
#'   `"interrupted"`, `"error"`, or the reason that a hook gave.
#' * `evaluations`: a tibble with a row for each evaluation of [train_and_evaluate()],
#'   and `evaluation_metrics`: their losses, named as the training ones are.
#' * `scalars`: a tibble of the `step`, `name` and `value` that hooks logged.
#' * `trees`, for boosted trees: how many the run has `grown` and the model has `kept`, and how many
#'   were finished at each step that was `recorded` or `evaluated`. Plots count these trees, and
#'   mark the kept model.
#' * `params`: the names of the `metrics`, and the last recorded step as `steps`.
#'
#' @param object An estimator, a [trainer()], a [monitor()] or a closed [monitored_session()].
#' @param x A history.
#' @param y,... Not used.
#' @param metrics A character vector of the metrics to draw, or `NULL` for all.
#' @param method A string: `"ggplot2"`, `"base"`, or `"auto"` for ggplot2 if it is
#'   installed.
#' @param smooth A flag: whether to draw a smooth curve through the points instead
#'   of joining them. It needs at least 10 records.
#' @param theme_bw A flag: whether to use ggplot2's black and white theme.
#' @returns `training_history()` returns a history, or `NULL` before the first run
#'   or if there is no loss.
#'   `as.data.frame()` returns the columns `step`, `metric` and `value`. `plot()`
#'   returns a ggplot, or with base graphics draws and returns `NULL`.
#' @examples
#' model <- linear_regressor(column_numeric("wt"))
#' train(model, input_fn(mpg ~ wt, data = mtcars, batch_size = 8, num_epochs = 100))
#' history <- training_history(model)
#' history
#' plot(history, method = "base")
#' @export
training_history <- function(object) {
  if (inherits(object, c("tenterhook_monitor", "tenterhook_monitored_session"))) {
    return(object$.state$history)
  }
  object <- as_model(object)
  check_estimator(object)
  state_of(object)$history
}

# `failure` says how the run ended, if it did not end by itself.
read_history <- function(handle, failure = NULL) {
  raw <- .Call(cpp_history_read, handle)
  column <- function(index) if (nrow(raw$records) > 0) raw$records[, index]
  evaluations <- evaluation_table(raw$evaluations)
  structure(
    list(
      params = list(
        metrics = if (nrow(raw$records) > 0) c("mean_losses", "total_losses"),
        steps = column(1)[nrow(raw$records)]
      ),
      losses = list(mean_losses = column(2), total_losses = column(3)),
      step = column(1),
      evaluation_metrics = evaluation_losses(evaluations),
      steps_run = raw$steps_run,
      stop_reason = if (raw$stop_reason == "NaN loss") "NaN loss" else failure %||% raw$stop_reason,
      evaluations = evaluations,
      scalars = scalar_table(raw$scalars)
    ),
    class = c("tenterhook_history", "tf_estimator_history")
  )
}

# A model's with_driver_input() may have given the run a function to `complete_history()`.
history_of_run <- function(run, failure = NULL) {
  (run[["complete_history"]] %||% identity)(read_history(run$history, failure))
}

evaluation_losses <- function(evaluations) {
  if (is.null(evaluations)) return(NULL)
  list(
    mean_losses = evaluations[["average_loss"]] %||% evaluations[["loss"]],
    total_losses = evaluations[["loss"]], step = evaluations[["global_step"]]
  )
}

# `series` has a matrix of steps and values for each name.
evaluation_table <- function(series) {
  if (length(series) == 0) return(NULL)
  steps <- series[["loss"]][, 1]
  values <- lapply(series, function(points) points[match(steps, points[, 1]), 2])
  tibble::new_tibble(c(values, list(global_step = steps)), nrow = length(steps))
}

scalar_table <- function(series) {
  if (length(series) == 0) return(NULL)
  points <- do.call(rbind, unname(series))
  names <- rep(names(series), vapply(series, nrow, integer(1)))
  columns <- list(step = points[, 1], name = names, value = points[, 2])
  tibble::new_tibble(lapply(columns, `[`, order(points[, 1])), nrow = nrow(points))
}

#' @export
print.tenterhook_history <- function(x, ...) {
  verb <- if (isTRUE(attr(x, "is_evaluation"))) "Evaluated" else "Trained"
  trees <- x[["trees"]]
  work <- paste(verb, "for", format_steps(x$steps_run))
  if (!is.null(trees)) work <- paste("Grew", format_trees(trees$grown))
  cat(work, ". Stopped: ", x$stop_reason, ".\n", sep = "")
  if (isTRUE(trees$kept != trees$grown)) {
    cat("The model keeps ", format_trees(trees$kept), ".\n", sep = "")
  }
  if (length(x$step) > 0) {
    last <- vapply(x$losses, function(loss) format(loss[[length(loss)]], digits = 4), character(1))
    cat("Final step (plot to see history):", paste0("  ", format(names(last)), " ", last),
        sep = "\n")
  }
  if (!is.null(x$evaluations)) {
    shown <- nrow(x$evaluations)
    title <- paste("Last of", shown, "evaluation(s)")
    if (!is.null(trees)) {
      shown <- shown + 1 - which.min(rev(abs(trees$evaluated - trees$kept)))
      title <- paste("Evaluation at", format_trees(round(trees$evaluated[[shown]])))
      if (isTRUE(trees$are_trials)) title <- "Evaluation of the trials, on rows that they held out"
    }
    cat(title, ":\n", sep = "")
    metrics <- x$evaluations[shown, is.null(trees) | names(x$evaluations) != "global_step"]
    last <- vapply(metrics, format, character(1), digits = 4)
    cat(paste0("  ", format(names(last)), " ", last), sep = "\n")
  }
  invisible(x)
}

#' @rdname training_history
#' @export
as.data.frame.tenterhook_history <- function(x, ...) {
  data.frame(
    step = rep(as.double(x$step), length(x$losses)),
    metric = rep(names(x$losses), each = length(x$step)),
    value = as.double(unlist(x$losses, use.names = FALSE))
  )
}
