# predict(as_iterable = TRUE): a run that R drives, one batch for each call.

# `present(arrays, rows)` gives a batch its form.
iterate_predictions <- function(object, input, keys, hooks, split, present) {
  run <- prepare_prediction(snapshot_of(object), input, keys, hooks, split)
  run$output_dir <- output_dir(object)
  state <- list2env(list(is_busy = FALSE, rows = 0, has_warned = FALSE, has_failed = FALSE))
  lifetime <- new_lifetime()
  on.exit(if (is.null(run$verb)) end_lifetime(lifetime))
  run <- open_verb(run, run$hooks, frame = lifetime)

  next_predictions <- function() {
    local_busy(state)
    if (state$has_failed) abort_as("unavailable", "This stream of predictions has failed.")
    has_ended <- state$has_failed <<- TRUE
    is_live <- .Call(cpp_handle_is_live, run$verb)
    on.exit(if (has_ended && is_live) end_lifetime(lifetime), add = TRUE)
    result <- with_hooks(run, .Call(cpp_predict, run$verb, takes_all = FALSE))
    state$has_failed <<- FALSE
    has_ended <- result$rows == 0
    if (has_ended) return(NULL)
    filled <- without_gaps(run, result, state$rows)
    state$rows <<- state$rows + result$rows
    if (length(filled$incomplete) > 0 && !state$has_warned) {
      state$has_warned <<- TRUE
      warn_of_incomplete(filled$incomplete, is_all = FALSE)
    }
    present(filled$arrays, result$rows)
  }
  structure(next_predictions, class = c("tenterhook_predictions", "function"))
}

#' @export
print.tenterhook_predictions <- function(x, ...) {
  print_summary("stream of predictions", c("rows taken" = format_count(environment(x)$state$rows)))
  invisible(x)
}
