# What fit() chooses for boosted trees. The rules follow from the number of rows and the kinds of
# column. bench/tables.sh measures them.

# Unless the user says otherwise, each layer sees a whole table.
#' @rawNamespace S3method(plan_fit, tenterhook_tree_model, plan_tree_fit)
plan_tree_fit <- function(model, data, batch_size, epochs) {
  args <- model$origin$args
  args$feature_columns <- args$feature_columns %||%
    choose_columns(data$profiles$features, tree_column_for)
  rows <- ceiling(data$training_rows / data$replicas)
  is_streamed <- is_stream(data$input)
  classes <- if (model$response$has_classes) with_choices(model, args, data)$response$n_classes
  defaults <- c(
    tree_shape(args, data$profiles$rows, model$response$curvature, classes %||% 2),
    category_smoothing = if (is_streamed) 20 else 1,
    tree_pace(args, data, has_epochs = !is.null(epochs)),
    if (!is.null(batch_size) && !is_streamed) list(n_batches_per_layer = ceiling(rows / batch_size))
  )
  model <- with_choices(model, c(args, defaults[setdiff(names(defaults), names(args))]), data)
  batches <- model$settings$n_batches_per_layer
  batch_size <- batch_size %||%
    ceiling(min(rows / batches, if (is_streamed) 65536 / data$replicas))
  list(
    model = model, batch_size = min(batch_size, rows), num_epochs = epochs,
    interval = 5 * model$settings$max_depth * batches
  )
}

# Chance and symmetry weaken each tree and strengthen the forest, so they need many trees.
tree_shape <- function(args, rows, curvature, classes) {
  has_many_trees <- (args$n_trees %||% Inf) >= 100
  is_sparse <- "indicator" %in% vapply(args$feature_columns, `[[`, "", "kind")
  depth <- if (!is.null(args$max_leaves)) {
    min(args$max_leaves - 1, 2 * ceiling(log2(args$max_leaves)) + 2, 20)
  } else if (is_sparse || !has_many_trees) {
    6
  } else {
    4 + findInterval(rows, c(2000, 6000, 3e4, 1e5))
  }
  is_symmetric <- has_many_trees && !is_sparse && is.null(args$max_leaves) &&
    (args$max_depth %||% depth) <= 10
  one_row <- curvature / max(rows, 100)
  # The more classes there are, the less curvature each has for a penalty to outweigh.
  c(
    list(
      max_depth = depth, symmetric = is_symmetric,
      l2_regularization = one_row * if (has_many_trees) 10 / classes else 1 / curvature,
      min_node_weight = one_row * if (is_symmetric) 0.01 else 1 / curvature
    ),
    if (has_many_trees) list(row_sample = 0.8, split_noise = 3, max_bins = 16)
  )
}

# These serve a fit that has no trials. A stream is read again for each layer, so it gets fewer
# trees.
tree_pace <- function(args, data, has_epochs) {
  pace <- pace_for(data$profiles$rows)
  is_slow <- is_stream(data$input) || has_epochs
  trees <- args$n_trees %||% if (data$is_validated) {
    if (is_slow) 500 else 1500
  } else {
    if (is_slow || !is.null(args$learning_rate)) 100 else 400
  }
  rate <- if (trees < 100) 0.1 else min(pace * max(20 / trees, 0.05), 0.3)
  list(n_trees = trees, learning_rate = rate)
}

# The more rows there are, the further a forest must go, and the less a long step costs it.
pace_for <- function(rows) min(max((rows / 1e4)^0.25, 1), 2)

# Quick forests on most of the rows tell how far to go, which is the learning rate times the number
# of trees. The model then goes that far on all the rows, in smaller steps.
#' @rawNamespace S3method(plan_by_trials, tenterhook_tree_model, plan_trees_by_trials)
plan_trees_by_trials <- function(model, object, data, seed) {
  stated <- model$origin$args
  plan <- plan_fit(model, data, NULL, NULL)
  pace <- pace_for(data$profiles$rows)
  quick_rate <- stated$learning_rate %||% (0.12 * pace)
  most_trees <- stated$n_trees %||% 2000
  most_rate <- stated$learning_rate %||% 0.3
  quick_trees <- min(
    ceiling(most_trees * most_rate / quick_rate), if (is.null(stated$learning_rate)) 600
  )
  quick <- with_chosen(plan$model, learning_rate = quick_rate, n_trees = quick_trees)
  curve <- trial_curve(quick, object, data, seed, plan$interval)
  best <- max(1, curve$trees[which.min(curve$metrics$average_loss)])
  # With a quarter more rows, the best forest is somewhat larger.
  distance <- 1.2 * best * quick_rate
  rate <- stated$learning_rate %||%
    min(max(min(0.04 * pace, distance / 300), distance / min(most_trees, 1500)), most_rate)
  trees <- min(ceiling(round(distance / rate, 6)), most_trees)
  plan$model <- with_chosen(plan$model, learning_rate = rate, n_trees = trees)
  plan$held_out <- curve$held_out
  curve$trees <- curve$trees * trees / best
  plan$complete_history <- function(history) with_trial_curve(history, curve, plan$model$settings)
  plan
}

with_chosen <- function(model, ...) {
  origin <- model$origin
  origin$chosen <- union(origin$chosen, setdiff(...names(), names(origin$args)))
  origin$args[...names()] <- list(...)
  canned_model(origin)
}

# Returns a copy of the estimator, a fit of which writes no files.
without_directory <- function(object) {
  object$args["model_dir"] <- list(NULL)
  copy_estimator(object, config = replace(state_of(object)$config, "model_dir", list(NULL)))
}

# Returns the numbers of `trees` that were evaluated, the mean there of each of the `metrics`, and
# the `held_out` parts. Each trial holds out another fifth of the rows, until there are enough.
trial_curve <- function(model, object, data, seed, interval) {
  whole <- data$input
  object <- without_directory(object)
  folds <- integer(whole$rows)
  folds[shuffled_by_class(model, whole, seed)] <- seq_len(whole$rows) %% 5 + 1
  stopping <- hook_early_stopping("average_loss", patience = 8)
  trials <- lapply(seq_len(min(5, ceiling(6000 / whole$rows))), function(fold) {
    training <- take_rows(whole, which(folds != fold))
    batches <- model$settings$n_batches_per_layer * data$replicas
    training[c("batch_size", "num_epochs")] <- list(ceiling(training$rows / batches), NULL)
    held_out <- take_rows(whole, which(folds == fold))
    held_out$batch_size <- 8192
    trial <- estimator_to_fit(object, model, whole)
    history <- suppressMessages(train_model(
      trial, as_input_fn(training), list(with_traits(stopping, is_ours = TRUE)),
      evaluation = eval_spec(as_input_fn(held_out), every_n_steps = interval)$args
    ))
    list(history = history, part = held_out_part(trial, held_out))
  })
  histories <- lapply(trials, `[[`, "history")
  trees <- sort(unique(unlist(lapply(histories, function(history) history$trees$evaluated))))
  # A trial that has stopped counts with its last score.
  scores <- lapply(histories, function(history) {
    rows <- pmax(findInterval(trees, history$trees$evaluated), 1)
    as.data.frame(history$evaluations)[rows, , drop = FALSE]
  })
  curve <- list(trees = trees, metrics = as.list(Reduce(`+`, scores) / length(scores)))
  curve <- in_job(state_of(object)$config, "trials", function(job) from_chief(job, curve))
  c(curve, list(held_out = lapply(trials, `[[`, "part")))
}

with_trial_curve <- function(history, curve, settings) {
  metrics <- curve$metrics
  metrics$global_step <- round(curve$trees * settings$max_depth * settings$n_batches_per_layer)
  history$evaluations <- tibble::new_tibble(metrics, nrow = length(curve$trees))
  history$evaluation_metrics <- evaluation_losses(history$evaluations)
  history$trees[c("evaluated", "are_trials")] <- list(curve$trees, TRUE)
  history
}
