# Turns a canned constructor's arguments into a model: its `head`, and a `linear` part, a `network`,
# both, or `trees`. A part's `columns` are NULL if fit() is to choose them.

canned_constructors <- paste(
  rep(c("linear", "dnn", "dnn_linear_combined", "boosted_trees"), each = 2),
  c("classifier", "regressor"), sep = "_"
)

# Reads the arguments of the constructor that calls it.
new_canned_estimator <- function(family, task, frame = parent.frame()) {
  constructor <- paste(family, task, sep = "_")
  args <- mget(names(formals(constructor)), frame)
  absent <- names(args)[vapply(args, is_missing, logical(1))]
  if (length(absent) > 0) abort_argument("{.arg {absent}} must be given.")
  for (name in grep("partitioner", names(args), value = TRUE)) {
    note_no_effect(args[[name]], arg = name)
  }
  reduction <- args$loss_reduction
  check_choice(reduction, c("sum", "sum_over_batch_size"), arg = "loss_reduction")
  head <- if (task == "classifier") {
    classifier_head(args$n_classes, args$label_vocabulary)
  } else {
    regressor_head(args$label_dimension)
  }
  check_inherits(
    args$regularizer, "tenterhook_regularizer", "a regularizer", TRUE, arg = "regularizer"
  )
  model <- structure(
    c(
      list(family = family, head = c(head, loss_reduction = reduction)),
      canned_parts(family, args),
      list(
        weight_column = as_weight_column(args$weight_column),
        regularizer = args$regularizer$settings
      )
    ),
    class = "tenterhook_canned_model"
  )
  has_task <- constructor != "dnn_linear_combined_regressor"
  own_class <- paste(c("tf_estimator", if (has_task) task, constructor), collapse = "_")
  object <- new_estimator(model, args, c(own_class, paste0("tf_estimator_", task)))
  is_given <- !vapply(names(args), function(name) eval(call("missing", as.name(name)), frame), NA)
  object$estimator$origin <- canned_origin(constructor, args[is_given], model)
  object
}

# What the arguments of a family's parts start with.
part_prefixes <- function(family) {
  switch(family,
    linear = c(linear = ""),
    dnn = c(network = ""),
    boosted_trees = c(trees = ""),
    c(linear = "linear_", network = "dnn_")
  )
}

canned_parts <- function(family, args) {
  if (family == "boosted_trees") return(list(trees = tree_part(args)))
  prefixes <- part_prefixes(family)
  rates <- if (length(prefixes) == 1) c(0.2, 0.05) else c(0.005, 0.001)
  names(rates) <- c("linear", "network")
  has_columns <- lengths(args[paste0(prefixes, "feature_columns")]) > 0
  parts <- Map(function(part, prefix, has_own_columns) {
    arg <- function(name) paste0(prefix, name)
    if (any(has_columns) && !has_own_columns) {
      if (part == "network" && !is.null(args$dnn_hidden_units)) {
        abort_argument("{.arg dnn_hidden_units} needs {.arg dnn_feature_columns}.")
      }
      if (part == "network" && !isFALSE(args$batch_norm)) {
        abort_argument("{.arg batch_norm} needs {.arg dnn_feature_columns}.")
      }
      return(NULL)
    }
    optimizer <- args[[arg("optimizer")]]
    if (is.function(optimizer) && length(formals(optimizer)) == 0) optimizer <- optimizer()
    columns <- args[[arg("feature_columns")]]
    columns <- if (!is.null(columns)) as_feature_columns(columns, arg("feature_columns"))
    if (part == "network") check_dense_columns(columns)
    c(
      list(columns = columns, optimizer = as_optimizer(optimizer, rates[[part]], arg("optimizer"))),
      if (part == "network") network_settings(args, arg)
    )
  }, names(prefixes), prefixes, has_columns)
  list(linear = parts[["linear"]], network = parts[["network"]])
}

network_settings <- function(args, arg) {
  units <- args[[arg("hidden_units")]]
  if (is.list(units)) units <- unlist(units) %||% numeric()
  is_valid <- are_whole(units) && all(units >= 1 & units <= 2^53)
  check_that(units, is_valid, "positive whole numbers", arg("hidden_units"))
  dropout <- args[[arg("dropout")]]
  check_number(dropout, min = 0, below = 1, allow_null = TRUE, arg = arg("dropout"))
  check_flag(args$batch_norm, arg = "batch_norm")
  list(
    hidden_units = units, dropout = dropout %||% 0,
    batch_norm_momentum = if (args$batch_norm) 0.999,
    activation = as_activation(args[[arg("activation_fn")]], arg("activation_fn"))
  )
}

# The `constructor` and the `args` that make the model again, in plain form wherever they have one.
canned_origin <- function(constructor, args, model) {
  prefixes <- part_prefixes(model$family)
  for (part in names(prefixes)) {
    names <- paste0(prefixes[[part]], c("feature_columns", "optimizer"))
    args[[names[[1]]]] <- model[[part]]$columns
    if (is.function(args[[names[[2]]]])) args[[names[[2]]]] <- model[[part]]$optimizer
  }
  for (name in grep("activation_fn", names(args), value = TRUE)) {
    args[name] <- list(activation_name(args[[name]]) %||% args[[name]])
  }
  is_of_model <- !grepl("partitioner|^(model_dir|config|warm_start_from)$", names(args))
  list(constructor = constructor, args = args[is_of_model])
}

classifier_head <- function(n_classes, label_vocabulary) {
  check_count(n_classes, min = 2, max = 1e7)
  if (is.list(label_vocabulary)) label_vocabulary <- unlist(label_vocabulary)
  check_that(
    label_vocabulary,
    is.character(label_vocabulary) && !anyNA(label_vocabulary) && !anyDuplicated(label_vocabulary),
    "distinct strings", "label_vocabulary", allow_null = TRUE
  )
  if (!is.null(label_vocabulary) && length(label_vocabulary) != n_classes) {
    abort_argument("{.arg label_vocabulary} has {length(label_vocabulary)} label{?s}, but
                    {.arg n_classes} is {n_classes}.")
  }
  list(n_classes = n_classes, label_dimension = 1, vocabulary = label_vocabulary)
}

regressor_head <- function(label_dimension) {
  check_size(label_dimension)
  list(n_classes = 0, label_dimension = label_dimension)
}

as_weight_column <- function(weight_column) {
  if (is.null(weight_column)) return(NULL)
  if (is_string(weight_column)) return(with_columns(NULL, column_numeric(!!weight_column)))
  is_numeric <- inherits(weight_column, "tenterhook_feature_column") &&
    weight_column$kind == "numeric"
  check_that(weight_column, is_numeric, "a column's name or a numeric column", "weight_column")
  weight_column
}

is_canned <- function(object) inherits(object$estimator$model, "tenterhook_canned_model")

canned_task <- function(model) if (model$head$n_classes > 0) "classifier" else "regressor"

model_columns <- function(model) {
  c(unclass(model$network$columns), unclass(model$linear$columns), unclass(model$trees$columns))
}

# The input's columns that the model reads, its weights aside.
model_keys <- function(model) unique(column_keys_of(leaf_columns(model_columns(model))))
