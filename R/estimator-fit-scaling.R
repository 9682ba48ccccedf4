# How fit() standardises numbers, and what follows from that for a model's graph and checkpoints.

# In float32, a time in seconds would lose what its spread has to tell.
needs_float64 <- function(moments) {
  !is.null(moments) && any(abs(moments$center) > 1e3 * moments$scale)
}

# The parts of a regressor's spec, from `build(model, labels)`. The engine's head works in float32,
# so it gets the response less its center, which then returns to the results in float64.
build_around_center <- function(model, labels, build) {
  center <- model$head$scaling$center
  model$head$scaling$center <- 0 * center
  shift <- function(x, by) cast_to(x, "float64") + constant(by, "float64")
  parts <- build(model, if (!is.null(labels)) cast_to(shift(labels, -center), "float32"))
  predictions <- parts$predictions$predictions <- shift(parts$predictions$predictions, center)
  for (name in intersect(c("label/mean", "prediction/mean"), names(parts$eval_metric_ops))) {
    parts$eval_metric_ops[[name]][[1]] <- shift(parts$eval_metric_ops[[name]][[1]], mean(center))
  }
  aliases <- drop_null(list(logits = predictions, predictions = predictions, labels = labels))
  for (name in names(aliases)) cpp_graph_alias(aliases[[name]], name)
  parts
}

# All that fit() has standardised in the model that `origin` describes.
standardisation_of <- function(origin) {
  parts <- origin$args[endsWith(as.character(names(origin$args)), "feature_columns")]
  columns <- unlist(lapply(unname(parts), unclass), recursive = FALSE)
  moments <- lapply(columns, function(column) c(column[["center"]], column[["scale"]]))
  keys <- vapply(columns, function(column) column[["key"]] %||% "", "")
  c(unlist(origin$scaling), unlist(stats::setNames(moments, keys)[order(keys, method = "radix")]))
}

# Weights mean nothing on another scale, or without the columns that fit() chose for them.
check_same_preprocessing <- function(object, loaded) {
  state <- object$estimator
  lacks_columns <- !is.null(loaded$origin) && is_canned(object) &&
    length(model_columns(state$model)) == 0
  is_same <- identical(standardisation_of(state$origin), standardisation_of(loaded$origin))
  if (is_same && !lacks_columns) return(invisible())
  abort_as("checkpoint_mismatch", c(
    "The checkpoint {.path {loaded$prefix}} was trained on data that was prepared in another way
     than this model's.",
    i = "{.fn fit} chooses the columns and the scaling from its data.",
    i = if (!is.null(loaded$origin)) "Open the directory with {.fn load_estimator} to get them too."
  ))
}
