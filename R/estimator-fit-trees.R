# What fit() chooses for boosted trees, which need no scaling and no stand-in for a missing value.

# `args` are the constructor's, as the user gave them.
with_tree_choices <- function(args, profiles, is_validated) {
  if (is.null(args$feature_columns)) {
    args$feature_columns <- choose_columns(profiles$features, tree_column_for)
  }
  defaults <- list(
    n_trees = if (is_validated) 500 else 100, l2_regularization = 1 / profiles$rows,
    min_node_weight = 1 / max(profiles$rows, 100)
  )
  c(args, defaults[setdiff(names(defaults), names(args))])
}

tree_column_for <- function(profile, key) {
  if (!is.null(profile$tally)) {
    column <- category_column(sum_tally(profile$tally), key, embeds = FALSE, most = 65535)
    return(if (profile$is_list && !is.null(column)) column_indicator(column) else column)
  }
  moments <- moments_of(profile)
  is_wide <- needs_float64(moments)
  new_feature_column(
    "numeric", key, key = key, shape = profile$shape, dtype = if (is_wide) "float64" else "float32",
    center = if (is_wide) moments$center
  )
}

# As network_schedule(). Unless told otherwise, each layer sees a whole table.
tree_schedule <- function(fitted, rows, is_stream, batch_size, epochs) {
  state <- fitted$estimator
  trees <- state$model$trees
  if (!is.null(batch_size) && !is_stream && is.null(state$origin$args$n_batches_per_layer)) {
    state$model$trees$n_batches_per_layer <- ceiling(rows / batch_size)
  }
  batches <- state$model$trees$n_batches_per_layer
  batch_size <- batch_size %||% min(ceiling(rows / batches), if (is_stream) 65536)
  list(
    batch_size = min(batch_size, rows), num_epochs = epochs,
    interval = 5 * trees$max_depth * batches
  )
}
