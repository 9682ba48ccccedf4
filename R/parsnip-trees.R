# Predictions of a parsnip model of boosted trees for several numbers of trees, from one fit.

#' @rawNamespace S3method(parsnip::multi_predict, "_tenterhook_estimator", multi_predict_trees)
multi_predict_trees <- function(object, new_data, type = NULL, trees = NULL, ...) {
  fitted <- object$fit
  check_trained_trees(fitted)
  most <- state_of(fitted)$model$settings$n_trees
  trees <- trees %||% most
  is_valid <- are_whole(trees) && length(trees) > 0 && all(trees >= 1 & trees <= most)
  check_that(trees, is_valid, paste("whole numbers from 1 to", format_count(most)), "trees")
  parts <- lapply(sort(unique(trees)), function(count) {
    object$fit <- with_first_trees(fitted, count)
    predicted <- stats::predict(object, new_data, type = type, ...)
    rows <- seq_len(nrow(predicted))
    # A survival curve is a table for each row.
    if (is.list(predicted[[".pred"]])) {
      rows <- rep(rows, vapply(predicted$.pred, nrow, 0L))
      predicted <- vctrs::vec_rbind(!!!predicted$.pred)
    }
    list(rows = rows, table = tibble::tibble(trees = count, predicted))
  })
  table <- vctrs::vec_rbind(!!!lapply(parts, `[[`, "table"))
  tibble::tibble(.pred = vctrs::vec_split(table, unlist(lapply(parts, `[[`, "rows")))$val)
}

# Returns the estimator as it was, or would have been, with at most `count` trees.
with_first_trees <- function(object, count) {
  if (count >= count_trees(weights_of(object))) return(object)
  # A scale or a baseline hazard belongs to the whole forest, so such a model is fitted again.
  if (any(grepl("^head/parameters$|^fitted/", variable_names(object)))) {
    arguments <- fitting_arguments(object, "multi_predict")
    state <- state_of(object)
    object <- without_directory(copy_estimator(
      object, model = with_chosen(state$model, n_trees = count),
      config = replace(state$config, "tf_random_seed", state$seed)
    ))
    return(rlang::inject(fit(object, !!!arguments[names(arguments) != "hooks"])))
  }
  object <- copy_estimator(
    object, weights = unserialize(serialize(weights_of(object), NULL)), model_dir = NULL
  )
  .Call(cpp_trees_keep, weights_of(object), count)
  object
}
