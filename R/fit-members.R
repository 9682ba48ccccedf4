# The members of an ensemble. The rules follow from the number of rows and the kinds of column, and
# bench/tables.sh measures them.
#
# A recipe has the `member` for the ensemble's origin, and its `share` of the time. It trains in
# batches of `batch_size`, or on all its rows; for at most some `steps`; with a score after every
# `interval` of them; and until so many scores as its `patience` are no better.

member_recipes <- function(model, data) {
  stated <- model$origin$args
  columns <- if (is.null(stated$feature_columns)) network_columns(data)
  if (!isTRUE(model$is_auto)) return(list(network = network_recipe(stated, columns, data)))
  list(
    linear = linear_recipe(model, columns, data),
    trees = tree_recipe(model, data),
    network = network_recipe(list(), columns, data),
    smooth_network = network_recipe(list(), columns, data, is_smooth = TRUE)
  )
}

# The solver is exact, but its time grows with the square of the coefficients.
linear_recipe <- function(model, columns, data) {
  is_wrapped <- vapply(columns, `[[`, "", "kind") %in% c("indicator", "embedding")
  columns[is_wrapped] <- lapply(columns[is_wrapped], `[[`, "column")
  rows <- data$training_rows
  outputs <- model$response$n_classes %||% model$response$dimension
  coefficients <- sum(vapply(columns, count_inputs, 0)) * outputs
  if (rows * coefficients^2 > 3e8 || coefficients > 300 || prod(model$weight_column$shape) > 1) {
    recipe <- descent_recipe(list(), columns, rows, decay = 0.1)
    recipe$member <- list(kind = "linear", args = c(recipe$args, list(feature_columns = columns)))
    return(c(recipe, share = 1))
  }
  args <- list(
    feature_columns = columns, regularizer = regularizer_l2(0.05 / rows),
    loss_reduction = "sum_over_batch_size"
  )
  list(
    member = list(kind = "linear", args = args), is_solved = TRUE, batch_size = min(rows, 128),
    steps = 100, interval = 1, patience = 30, share = 1
  )
}

tree_recipe <- function(model, data) {
  rows <- data$profiles$rows
  # Any column that is left out has been mentioned for the networks.
  args <- list(feature_columns = suppressMessages(
    choose_columns(data$profiles$features, tree_column_for)
  ))
  args <- c(
    args, tree_shape(args, rows, model$response$curvature, model$response$n_classes %||% 2),
    category_smoothing = 1, n_trees = 2000, learning_rate = 0.06 * pace_for(rows)
  )
  list(
    member = list(kind = "boosted_trees", args = args), steps = args$n_trees * args$max_depth,
    interval = 5 * args$max_depth, patience = 10, share = 4
  )
}

# `columns` are NULL if the user has `stated` some.
network_recipe <- function(stated, columns, data, is_smooth = FALSE) {
  network <- default_network(columns, data, is_smooth)
  recipe <- descent_recipe(stated, columns, data$training_rows, decay = if (is_smooth) 0.1 else 0.3)
  args <- c(network$args, recipe$args)
  recipe$member <- list(kind = "dnn", args = args, learns_scales = network$learns_scales)
  c(recipe, share = 2.5)
}

# Adds to a recipe the `args` that train a model by Adam. A high rate with averaged weights is near
# its best whenever it is stopped. The averages cost a pass over all the weights in each step, which
# is too much for a model whose steps touch only a few of them.
descent_recipe <- function(stated, columns, rows, decay) {
  batch_size <- min(rows, 2^min(max(floor(log2(rows / 100)), 7), 9))
  epoch <- rows / batch_size
  steps <- ceiling(max(1000, epoch * min(max(5000 / sqrt(rows), 15), 100)))
  is_sparse <- is.null(columns) || sum(vapply(columns, count_inputs, 0)) > 20000
  optimizer <- if (is_sparse) {
    optimizer_adam(0.003, beta_2 = 0.95, lazy = TRUE)
  } else {
    optimizer_adam(
      learning_rate_schedule_cosine_decay(0, steps, warmup_target = 0.01, warmup_steps = 50),
      beta_2 = 0.95, weight_decay = decay * min(50 / epoch, 1), use_ema = TRUE,
      ema_momentum = 1 - 1 / min(max(epoch, 50), 150)
    )
  }
  defaults <- list(optimizer = optimizer, loss_reduction = "sum_over_batch_size")
  list(
    args = defaults[!names(defaults) %in% names(drop_null(stated))], batch_size = batch_size,
    steps = steps, interval = ceiling(max(25, epoch)), patience = 8
  )
}
