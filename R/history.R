#' The history of a training run
#'
#' [train()] returns a history. `training_history()` gives the history of a model's last run, also
#' after [fit()][fit.tenterhook_estimator], an error or an interrupt.
#'
#' `plot()` draws a panel for the loss, for each validation metric, for the learning rate if it
#' changed, and for each scalar that hooks logged. A dashed line marks the step whose weights were
#' kept, or else the best step. [compare_runs()] draws several runs together.
#'
#' @section Fields:
#' * `step` is the global step after each recorded step.
#' * `losses$total_losses` is the loss of that step's batch, and `losses$mean_losses` is the mean
#'   loss of its examples. For a custom estimator, both are the spec's loss.
#' * `learning_rates` has the rate of the model's first optimizer at each recorded step. It is
#'   `NULL` for an eager step, and for a rate that is fed.
#' * `steps_run` counts the steps that this run completed.
#' * `stop_reason` is `"end of input"`, `"step limit"`, `"tree limit"`, `"NaN loss"`,
#'   `"interrupted"`, `"error"`, or the reason that a hook gave.
#' * `evaluations` is a tibble with a row for each evaluation of [train_and_evaluate()].
#'   `evaluation_metrics` has their losses, under the same names as the training losses.
#' * `scalars` is a tibble of the `step`, `name` and `value` that hooks logged.
#' * `best_step` is the step with the best value of the metric that early stopping followed, or else
#'   with the lowest validation loss. `kept_step` is the step whose weights early stopping restored.
#'   Either may be `NULL`.
#' * `trees` is there for boosted trees. It says how many trees the run has `grown` and the model
#'   has `kept`, and how many were finished at each step that was `recorded`, `evaluated`, `logged`
#'   or the `best`. Plots count these trees in place of steps.
#' * `params` has the names of the `metrics`, and the last recorded step as `steps`.
#'
#' @param object An estimator, a [trainer()], a [monitor()] or a closed [monitored_session()].
#' @param x A history.
#' @param y,... Not used.
#' @param metrics A character vector that names the panels to draw, or `NULL` for the usual ones.
#'   `"loss"`, which may also be called `"mean_losses"`, is the loss for each example.
#'   `"total_losses"` is the loss of a whole batch.
#' @param method A string: `"ggplot2"`, `"base"`, or `"auto"` for ggplot2 if it is
#'   installed.
#' @param smooth A flag: whether to draw a moving average of the training loss, instead of joining
#'   its points. It needs at least 10 records.
#' @param theme_bw A flag: whether to use ggplot2's black and white theme.
#' @param log A flag: whether the vertical axes have a log scale. `NULL` chooses a log scale where a
#'   few large values would flatten the rest. A ggplot has one kind of scale for all its panels, so
#'   if one of them has a value of 0 or less, the steep ones show `log10()` of their values.
#' @returns `training_history()` returns a history, or `NULL` before the first run
#'   or if there is no loss.
#'   `as.data.frame()` returns the training losses in the columns `step`, `metric` and `value`.
#'   `plot()` returns a ggplot. With base graphics, it draws and returns `NULL`.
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

# `failure` says how the run ended, if it did not end by itself. `goal` is from goal_of().
read_history <- function(handle, failure = NULL, goal = NULL) {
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
      scalars = scalar_table(raw$scalars),
      learning_rates = if (!all(is.na(column(4)))) column(4),
      best_step = best_step(raw, goal),
      kept_step = raw$kept_step
    ),
    class = c("tenterhook_history", "tf_estimator_history")
  )
}

# A model's with_driver_input() may have given the run a function to `complete_history()`.
history_of_run <- function(run, failure = NULL) {
  (run[["complete_history"]] %||% identity)(read_history(run$history, failure, run[["goal"]]))
}

# Returns the `metric` and the `mode` of the first hook that stops on a metric, or NULL.
goal_of <- function(hooks) {
  follows_metric <- function(hook) !is.null(hook[["metric"]])
  Find(follows_metric, hooks[have_trait(hooks, "can_stop")])[c("metric", "mode")]
}

best_step <- function(raw, goal) {
  points <- if (is.null(goal)) {
    raw$evaluations[["average_loss"]] %||% raw$evaluations[["loss"]]
  } else {
    rbind(raw$evaluations[[goal$metric]], raw$scalars[[goal$metric]])
  }
  if (all(is.na(points[, 2]))) return(NULL)
  points[if (identical(goal$mode, "max")) which.max(points[, 2]) else which.min(points[, 2]), 1]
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
