# Boosted trees. They grow outside the graph, under a step driver that the engine makes.

tree_model <- function(kind, args, origin, ...) {
  check_size(args$n_batches_per_layer, arg = "n_batches_per_layer")
  check_size(args$n_trees, arg = "n_trees")
  check_count(args$max_depth, max = 20, arg = "max_depth")
  check_number(args$learning_rate, above = 0, max = 1e6, arg = "learning_rate")
  penalties <- c("l1_regularization", "l2_regularization", "tree_complexity", "min_node_weight")
  for (name in penalties) check_number(args[[name]], min = 0, max = 1e100, arg = name)
  shares <- c("row_sample", "column_sample")
  for (name in shares) check_number(args[[name]], above = 0, max = 1, arg = name)
  check_size(args$max_leaves, min = 2, allow_null = TRUE, arg = "max_leaves")
  check_count(args$max_bins, min = 3, max = 256, allow_null = TRUE, arg = "max_bins")
  check_flag(args$symmetric, arg = "symmetric")
  check_number(args$split_noise, min = 0, max = 100, arg = "split_noise")
  check_number(args$category_smoothing, min = 0, max = 1e9, arg = "category_smoothing")
  columns <- args$feature_columns
  if (!is.null(columns)) columns <- as_feature_columns(columns, "feature_columns")
  for (column in columns) check_tree_column(column)
  settings <- c(
    "n_batches_per_layer", "n_trees", "max_depth", "learning_rate", penalties, shares, "max_leaves",
    "monotone", "interactions", "symmetric", "split_noise", "max_bins", "category_smoothing"
  )
  # The columns are sorted, so that the order in which they were given does not matter.
  places <- order(as_utf8(vapply(columns, `[[`, "", "name")), method = "radix")
  model <- new_canned_model(
    "tenterhook_tree_model", unname(unclass(columns))[places], ..., origin = origin,
    settings = args[settings], device = "cpu", takes_missing = TRUE, title = "boosted trees",
    stages = paste("depth", args$max_depth), reads_rows_itself = TRUE, has_trials = TRUE
  )
  check_constraints(model)
  model
}

check_tree_column <- function(column) {
  if (column$kind == "numeric_embedding") {
    abort_argument("Trees can't take the column {.var {column$name}}. Give them the number itself.")
  }
  is_sparse <- identical(column[["column"]][["key"]], sparse_key)
  if (!is_sparse && any(c(column$kind, column[["column"]]$kind) %in% c("embedding", "weighted"))) {
    abort_argument(c(
      "Trees can't take the column {.var {column$name}}, which has weights.",
      i = "Give them the categorical column itself, or its {.fn column_indicator}."
    ))
  }
}

#' @rawNamespace S3method(build_spec, tenterhook_tree_model, build_tree_spec)
build_tree_spec <- function(model, batch, config) {
  declared <- model$columns
  trained <- if (!batch$follows_training) batch$weights
  build_canned_spec(model, batch, function(model, features, targets) {
    model <- with_constraints(model, declared)
    .Call(cpp_tree_spec, current_graph(), model, batch$mode, features, targets, trained)
  })
}

#' @rawNamespace S3method(member_logits, tenterhook_tree_model, forest_member_logits)
forest_member_logits <- function(model, features, prefixes, weights) {
  .Call(cpp_member_logits, current_graph(), model, features, prefixes, weights)
}

#' @rawNamespace S3method(rescale_logits, tenterhook_tree_model, rescale_forest)
rescale_forest <- function(model, object, session, factor, shift) {
  .Call(cpp_trees_rescale, weights_of(object), factor, array(shift))
}

# The driver reads the input once before the first step, to place the bins.
#' @rawNamespace S3method(with_driver_input, tenterhook_tree_model, with_first_pass)
with_first_pass <- function(model, run) {
  trees <- model$settings
  input <- run$source
  check_monotone_terms(model, run$blueprint$terms)
  covers_table <- !is_stream(input) && !isFALSE(run$shares_input) &&
    run$input$batch_size * trees$n_batches_per_layer >= count_rows(input)
  input <- one_pass(input, batch_size = 8192)
  if (covers_table) {
    run$input$shuffle <- FALSE
    # The steps then read only the targets and offsets, unless a user's hook fetches a feature.
    is_read <- nzchar(names2(run$columns)) | view_fields(run$columns, "key") %in% model$offsets
    if (!run$has_user_hooks) run$input$unread <- which(!is_read) - 1
    # A ragged column is padded to its longest row, so a wide one is read in smaller batches.
    widest <- max(1, unlist(lapply(run$columns, function(column) attr(column$values, "width"))))
    input$batch_size <- min(input$batch_size, ceiling(2^20 / widest))
  }
  run$driver_input <- table_of(input, run$columns, run$blueprint, run$mode)
  run$driver_input$table_batch_size <- if (covers_table) run$input$batch_size
  record <- run$driver_input$record <- .Call(cpp_tree_record_new)
  run$complete_history <- function(history) {
    with_tree_counts(history, .Call(cpp_tree_record_read, record), count_trees(run$weights))
  }
  trees_left <- max(0, trees$n_trees - count_trees(run$weights))
  run$batches <- min(run$batches, trees_left * trees$max_depth * trees$n_batches_per_layer)
  run
}

count_trees <- function(weights) .Call(cpp_trees_summary, weights)$trees

format_trees <- function(count) paste(format_count(count), if (count == 1) "tree" else "trees")

# The `record` has the trees that the run had at `first`, and the steps at which it `ends` others.
with_tree_counts <- function(history, record, kept) {
  trees_at <- function(steps) record$first + findInterval(as.double(steps), record$ends)
  history$trees <- list(
    grown = length(record$ends), kept = kept, recorded = trees_at(history$step),
    evaluated = trees_at(history$evaluation_metrics$step), logged = trees_at(history$scalars$step),
    best = trees_at(history$best_step)
  )
  history
}

#' @rawNamespace S3method(describe_progress, tenterhook_tree_model, describe_tree_progress)
describe_tree_progress <- function(model, object, steps) {
  # A directory's checkpoint may be ahead of the weights that have been loaded.
  if (steps > trained_steps(object)) return(NextMethod())
  paste0("Model has ", format_trees(count_trees(weights_of(object))), ".")
}

# Of a forest, only the bias is in the graph.
#' @rawNamespace S3method(variables_to_copy, tenterhook_tree_model, forest_variables)
forest_variables <- function(model, chosen, stored) {
  stored[startsWith(stored, "boosted_trees/") | stored %in% chosen]
}

#' @rawNamespace S3method(explain_ending, tenterhook_tree_model, explain_few_trees)
explain_few_trees <- function(model, object) {
  if (state_of(object)$history$stop_reason != "end of input") return(invisible())
  inform_user(c(
    "The input ended after {count_trees(weights_of(object))} of the
     {model$settings$n_trees} tree{?s}.",
    i = "To grow them all, give {.fn input_fn} {.code num_epochs = NULL}, or {.fn fit} no
         {.arg epochs}."
  ))
}

#' @rawNamespace S3method(summarise_weights, tenterhook_tree_model, summarise_forest)
summarise_forest <- function(model, object) {
  forest <- .Call(cpp_trees_summary, weights_of(object))
  counts <- format_count(c(forest$trees, forest$leaves))
  list(
    layers = layer_table(list()), size = forest$leaves,
    lines = paste0("Trees: ", counts[[1]], ", with ", counts[[2]], " leaves")
  )
}

#' @rawNamespace S3method(tidy_weights, tenterhook_tree_model, tidy_forest)
tidy_forest <- function(model, object, level) feature_importances(object)

check_not_tensorflow_trees <- function(loaded) {
  variables <- names(.Call(cpp_weights_shapes, loaded$weights))
  if (!"boosted_trees:0_stamp" %in% variables) return(invisible())
  abort_as("checkpoint_mismatch", c(
    "The checkpoint {.path {loaded$prefix}} holds TensorFlow's boosted trees, which tenterhook
     can't read.",
    i = "Train the model again, in another {.arg model_dir}."
  ))
}
