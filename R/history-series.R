# What there is to draw of a run. The plots and the live page both start from a list of series.

# Returns a list of one series, or of none if no value is finite. Series of one `metric` share a
# panel, and `set` says where the values come from. An `is_extra` series is drawn only on request.
new_series <- function(metric, set, step, value, is_extra = FALSE) {
  is_known <- is.finite(value)
  if (!any(is_known)) return(list())
  list(list(
    metric = metric, set = set, step = step[is_known], value = value[is_known], is_extra = is_extra
  ))
}

series_field <- function(series, name, type = "") vapply(series, `[[`, type, name)

series_colours <- c(training = "#1f5fa8", validation = "#d1600f", logged = "#2b8a3e")

batch_colour <- "#b4cae4"

# The series of boosted trees count trees in place of steps.
history_series <- function(history) {
  trees <- history[["trees"]]
  recorded <- trees$recorded %||% history$step
  evaluated <- trees$evaluated %||% history$evaluation_metrics$step
  logged <- trees$logged %||% history$scalars$step
  rates <- history[["learning_rates"]]
  rate_varies <- isTRUE(any(rates != rates[1]))
  rows <- split(seq_along(logged), as.character(history$scalars$name))
  # hook_reduce_lr_on_plateau() logs the same changes.
  if (rate_varies) rows$learning_rate <- NULL
  c(
    new_series("loss", "training", recorded, history$losses$mean_losses),
    new_series("total_losses", "training", recorded, history$losses$total_losses, is_extra = TRUE),
    validation_series(lapply(history$evaluations, function(value) list(evaluated, value))),
    new_series("learning_rate", "training", recorded, rates, is_extra = !rate_varies),
    do.call(c, unname(Map(function(name, rows) {
      new_series(name, "logged", logged[rows], history$scalars$value[rows])
    }, names(rows), rows)))
  )
}

# `metrics` has the steps and the values of each metric. The `loss` of a canned model is a total
# that depends on the size of the batch, so its `average_loss` goes beside the training loss.
validation_series <- function(metrics, set = "validation") {
  metrics$global_step <- NULL
  panels <- names(metrics)
  if ("average_loss" %in% panels) {
    panels[panels == "loss"] <- "total_losses"
    panels[panels == "average_loss"] <- "loss"
  }
  is_extra <- panels %in% c("total_losses", "accuracy_baseline", "label/mean", "prediction/mean")
  do.call(c, lapply(order(panels != "loss"), function(i) {
    new_series(panels[[i]], set, metrics[[i]][[1]], metrics[[i]][[2]], is_extra[[i]])
  }))
}

# Returns the series of each panel that `metrics` names, or of each that is not an extra.
choose_panels <- function(series, metrics = NULL) {
  names <- series_field(series, "metric")
  if (is.null(metrics)) {
    metrics <- names[!series_field(series, "is_extra", NA)]
  } else {
    is_valid <- is.character(metrics) && length(metrics) > 0
    check_that(metrics, is_valid, "one or more names", "metrics", allow_null = TRUE)
    metrics[metrics %in% setdiff(c("mean_losses", "average_loss"), names)] <- "loss"
    for (metric in metrics) check_choice(metric, unique(names), arg = "metrics")
  }
  split(series, factor(names, unique(metrics)))
}

# Returns the `step` to mark and its `label`, or NULL.
history_mark <- function(history, is_running = FALSE) {
  trees <- history[["trees"]]
  kept <- if (!is_running) trees$kept %||% history[["kept_step"]]
  best <- if (is.null(trees)) history[["best_step"]] else trees$best
  if (length(kept) > 0) return(list(step = kept, label = "kept"))
  if (length(best) > 0) list(step = best, label = "best")
}

history_axis <- function(history) if (is.null(history[["trees"]])) "step" else "trees"

describe_mark <- function(mark, axis) {
  place <- if (axis == "step") paste("step", format_count(mark$step)) else format_trees(mark$step)
  paste0(mark$label, ": ", place)
}

# Only the loss of single batches is noisy enough to need smoothing.
can_smooth <- function(series) {
  series$set == "training" && series$metric %in% c("loss", "total_losses") &&
    length(series$step) >= 10
}

thin_series <- function(series, most) {
  places <- spread_places(length(series$step), most)
  series[c("step", "value")] <- list(series$step[places], series$value[places])
  series
}

# A moving average. Its window grows from nothing, so that it follows the steep start of a loss.
smooth_series <- function(series, most = 400) {
  count <- length(series$value)
  places <- spread_places(count, most)
  reach <- pmin((places - 1) %/% 4, max(2, count %/% 40))
  first <- places - reach
  last <- pmin(places + reach, count)
  values <- series$value
  sums <- vapply(seq_along(places), function(i) sum(values[first[[i]]:last[[i]]]), 0)
  series[c("step", "value")] <- list(series$step[places], sums / (last - first + 1))
  series
}

panel_values <- function(panel) unlist(lapply(panel, `[[`, "value"), use.names = FALSE)

is_positive_panel <- function(panel) all(panel_values(panel) > 0)

# On a linear scale, a few large values would flatten all the others.
suits_log_scale <- function(panel) {
  values <- panel_values(panel)
  all(values > 0) && max(values) > 8 * stats::quantile(values, 0.25, names = FALSE)
}
