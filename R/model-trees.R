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
  columns <- args$feature_columns
  if (!is.null(columns)) columns <- as_feature_columns(columns, "feature_columns")
  for (column in columns) check_tree_column(column)
  settings <- c("n_batches_per_layer", "n_trees", "max_depth", "learning_rate", penalties, shares)
  # The columns are sorted, so that the order in which they were given does not matter.
  places <- order(as_utf8(vapply(columns, `[[`, "", "name")), method = "radix")
  new_canned_model(
    "tenterhook_tree_model", unname(unclass(columns))[places], ..., origin = origin,
    settings = args[settings], device = "cpu", takes_missing = TRUE, title = "boosted trees",
    stages = paste("depth", args$max_depth)
  )
}

check_tree_column <- function(column) {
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
  trained <- if (!batch$follows_training) batch$weights
  build_canned_spec(model, batch, function(model, features, targets) {
    .Call(cpp_tree_spec, current_graph(), model, batch$mode, features, targets, trained)
  })
}

# The driver reads the input once before the first step, to place the bins.
#' @rawNamespace S3method(with_driver_input, tenterhook_tree_model, with_first_pass)
with_first_pass <- function(model, run) {
  trees <- model$settings
  input <- run$source
  covers_table <- !is_stream(input) && input$batch_size * trees$n_batches_per_layer >= input$rows
  if (covers_table) run$input$shuffle <- FALSE
  input[c("batch_size", "shuffle", "num_epochs")] <- list(8192, FALSE, 1)
  run$driver_input <- table_of(input, run$columns, run$blueprint, run$mode)
  run$driver_input$table_batch_size <- if (covers_table) run$input$batch_size
  trees_left <- max(0, trees$n_trees - .Call(cpp_trees_summary, run$weights)$trees)
  run$batches <- min(run$batches, trees_left * trees$max_depth * trees$n_batches_per_layer)
  run
}

# Unless the user says otherwise, each layer sees a whole table.
#' @rawNamespace S3method(plan_fit, tenterhook_tree_model, plan_tree_fit)
plan_tree_fit <- function(model, data, batch_size, epochs) {
  args <- model$origin$args
  args$feature_columns <- args$feature_columns %||%
    choose_columns(data$profiles$features, tree_column_for)
  rows <- data$training_rows
  is_streamed <- is_stream(data$input)
  defaults <- drop_null(list(
    n_trees = if (data$is_validated) 500 else 100, l2_regularization = 1 / data$profiles$rows,
    min_node_weight = 1 / max(data$profiles$rows, 100),
    n_batches_per_layer = if (!is.null(batch_size) && !is_streamed) ceiling(rows / batch_size)
  ))
  model <- with_choices(model, c(args, defaults[setdiff(names(defaults), names(args))]), data)
  batches <- model$settings$n_batches_per_layer
  batch_size <- batch_size %||% min(ceiling(rows / batches), if (is_streamed) 65536)
  list(
    model = model, batch_size = min(batch_size, rows), num_epochs = epochs,
    interval = 5 * model$settings$max_depth * batches
  )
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
    "The input ended after {(.Call(cpp_trees_summary, weights_of(object))$trees)} of the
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
