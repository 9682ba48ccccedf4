#' Compare training runs in one plot
#'
#' Draws the same panels as [plot()][training_history] of a history, with a colour for each run.
#'
#' A model directory gives the numbers in its event files, so runs of other R sessions can be
#' compared too. It covers all the training of that model, and not only the last run. Its training
#' loss is the loss of a whole batch, so that is drawn in the panel `"total_losses"`. Its validation
#' metrics include the results of any [evaluate()].
#'
#' @param ... The runs: [histories][training_history], trained estimators or trainers, or the paths
#'   of model directories. Lists of those and vectors of paths also serve. Names label the runs.
#' @inheritParams training_history
#' @returns A ggplot. With base graphics, the function draws and returns `NULL`.
#' @examples
#' set.seed(1)
#' small <- fit(dnn_regressor(4), mag ~ ., data = quakes, epochs = 20)
#' large <- fit(dnn_regressor(c(32, 32)), mag ~ ., data = quakes, epochs = 20)
#' compare_runs(small, large, metrics = "loss", method = "base")
#' @export
compare_runs <- function(..., metrics = NULL, method = "auto", smooth = TRUE, log = NULL) {
  runs <- labelled_runs(list(...), as.list(substitute(list(...)))[-1])
  if (length(runs) == 0) abort_argument("Give at least one run in {.arg ...}.")
  runs <- Map(as_run_record, runs, names(runs))
  is_directory <- vapply(runs, is.character, NA)
  # Trees and steps can't share an axis, and a directory knows only of steps.
  counts_trees <- !any(is_directory) && all(vapply(runs, history_axis, "") == "trees")
  series <- do.call(c, unname(Map(function(run, label) {
    if (is.list(run) && !counts_trees) run$trees <- NULL
    series <- if (is.list(run)) history_series(run) else directory_series(run)
    if (length(series) == 0) abort_as("not_found", "The run {.val {label}} has nothing to plot.")
    lapply(series, c, list(run = label))
  }, runs, names(runs))))
  plot_series(series, if (counts_trees) "trees" else "step", NULL, metrics, method, smooth, FALSE,
              log)
}

# Returns a flat list of runs, with distinct names. `code` has the expression of each argument.
labelled_runs <- function(arguments, code) {
  groups <- Map(function(argument, name, expression) {
    is_group <- is.character(argument) || is_bare_list(argument)
    runs <- if (is_group) as.list(argument) else list(argument)
    if (!nzchar(name) && is.symbol(expression) && !is.character(argument)) {
      name <- as.character(expression)
    }
    labels <- names2(runs)
    unnamed <- which(!nzchar(labels))
    if (nzchar(name)) labels[unnamed] <- if (length(runs) == 1) name else paste(name, unnamed)
    stats::setNames(runs, labels)
  }, arguments, names2(arguments), code)
  runs <- do.call(c, unname(groups))
  labels <- names2(runs)
  for (i in which(!nzchar(labels))) {
    labels[[i]] <- if (is_string(runs[[i]])) basename(runs[[i]]) else paste("run", i)
  }
  stats::setNames(as.list(runs), make.unique(labels, " "))
}

# Returns a history, or the path of a directory.
as_run_record <- function(run, label) {
  if (is_string(run)) return(as_directory(run, arg = label))
  if (inherits(run, "tenterhook_history")) return(run)
  kinds <- c("estimator", "trainer", "monitor", "monitored_session")
  check_inherits(
    run, paste0("tenterhook_", kinds), "a history, a trained model or a model directory",
    arg = label
  )
  training_history(run) %||% abort_as("not_found", c(
    "The run {.val {label}} has no history.", i = "Train the model, or give its directory."
  ))
}

# TensorFlow writes the events of training into the directory itself, and tenterhook into `logs`.
directory_series <- function(directory) {
  events <- read_events(directory)
  events <- events[order(events$wall_time), ]
  is_training <- events$run %in% c(".", "logs")
  # A restart from an earlier step supersedes what had been written for the steps after it.
  starts <- ifelse(is_training & events$tag == "loss", events$step, Inf)
  is_current <- events$step <= rev(cummin(rev(starts)))
  points_in <- function(is_wanted) {
    wanted <- events[is_current & is_wanted, ]
    lapply(split(wanted, wanted$tag), function(rows) {
      rows <- rows[!duplicated(rows$step, fromLast = TRUE), ]
      list(sort(rows$step), rows$value[order(rows$step)])
    })
  }
  logged <- points_in(is_training)
  loss <- logged[["loss"]]
  logged[["loss"]] <- NULL
  evaluations <- unique(grep("^eval(_[^/]*)?$", events$run, value = TRUE))
  c(
    do.call(c, lapply(evaluations, function(folder) {
      validation_series(points_in(events$run == folder), sub("^eval", "validation", folder))
    })),
    new_series("total_losses", "training", loss[[1]], loss[[2]]),
    do.call(c, unname(Map(function(tag, points) {
      new_series(tag, "logged", points[[1]], points[[2]], is_extra = tag == "global_step/sec")
    }, names(logged), logged)))
  )
}
