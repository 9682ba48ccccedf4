# What the canned models share. Each is made from its origin alone, and says beforehand what it
# reads.

canned_constructors <- paste(
  rep(c("linear", "dnn", "dnn_linear_combined", "boosted_trees", "auto"), each = 2),
  c("classifier", "regressor"), sep = "_"
)

# Makes the estimator of the constructor that calls it.
new_canned_estimator <- function(kind, task, frame = parent.frame()) {
  constructor <- paste(kind, task, sep = "_")
  args <- mget(names(formals(constructor)), frame)
  absent <- names(args)[vapply(args, is_missing, logical(1))]
  if (length(absent) > 0) abort_argument("{.arg {absent}} must be given.")
  for (name in grep("partitioner", names(args), value = TRUE)) {
    note_no_effect(args[[name]], arg = name)
  }
  is_given <- !vapply(names(args), function(name) eval(call("missing", as.name(name)), frame), NA)
  is_of_model <- !grepl("partitioner|^(model_dir|config|warm_start_from)$", names(args))
  model <- canned_model(new_origin(constructor, args[is_given & is_of_model]))
  has_task <- constructor != "dnn_linear_combined_regressor"
  own_class <- paste(c("tf_estimator", if (has_task) task, constructor), collapse = "_")
  new_estimator(model, args, c(own_class, paste0("tf_estimator_", task)))
}

# An origin is the name of a `constructor` and the `args` that it was given, as plain data wherever
# they have such a form. Training adds the keys of any `offsets`, and the family that the response
# `implied`. fit() adds the arguments that it has `chosen`, the `scaling` of the response, the
# `momentum` of any batch normalization, the `mean_weight` of the rows, whether the model
# `is_precise` and computes in float64, whether a network `learns_scales` of its inputs, what it was
# `fitted_on`, and an ensemble's `members` and `folds`.
new_origin <- function(constructor, args, chosen = NULL, scaling = NULL, momentum = NULL,
                       mean_weight = NULL, ...) {
  for (name in names(args)) {
    x <- args[[name]]
    if (endsWith(name, "feature_columns") && length(x) > 0) x <- as_feature_columns(x, name)
    if (endsWith(name, "optimizer") && is.function(x) && length(formals(x)) == 0) x <- x()
    if (endsWith(name, "activation_fn")) x <- activation_name(x) %||% x
    if (name == "family") x <- as_family(x)
    args[name] <- list(x)
  }
  list(
    constructor = constructor, args = args, chosen = chosen, scaling = scaling, momentum = momentum,
    mean_weight = mean_weight, ...
  )
}

canned_model <- function(origin) {
  args <- as.list(formals(origin$constructor))
  args[names(origin$args)] <- origin$args
  if (!"loss_reduction" %in% names(args)) args$loss_reduction <- "sum_over_batch_size"
  check_choice(args$loss_reduction, c("sum", "sum_over_batch_size"), arg = "loss_reduction")
  args$family <- args$family %||% origin$implied
  response <- canned_response(
    sub(".*_", "", origin$constructor), args, scaling = origin$scaling,
    is_precise = isTRUE(origin$is_precise)
  )
  if (length(origin$offsets) > 0 && !response$takes_offset) {
    abort_argument("A model of more than two classes can't have {.code {origin$offsets}}.")
  }
  kind <- sub("_[a-z]+$", "", origin$constructor)
  make <- switch(kind, boosted_trees = tree_model, auto = ensemble_model, network_model)
  if (!is.null(origin$members)) make <- ensemble_model
  weights <- as_weight_column(args$weight_column)
  if (!is.null(origin$mean_weight) && !is.null(weights)) {
    weights[c("dtype", "scale")] <- list("float64", origin$mean_weight)
  }
  make(
    kind, args, origin, response = response, loss_reduction = args$loss_reduction,
    weight_column = weights, offsets = origin$offsets
  )
}

# `stages` describe what lies between the features and the outputs.
new_canned_model <- function(class, columns, ..., offsets, title, stages = NULL,
                             takes_missing = FALSE) {
  columns <- as.list(unclass(columns))
  keys <- unique(c(column_keys_of(leaf_columns(columns)), if (length(columns) > 0) offsets))
  new_model(
    c(class, "tenterhook_canned_model"), ..., columns = columns, is_whole = TRUE, keys = keys,
    offsets = offsets, title = title, stages = stages, takes_missing = takes_missing
  )
}

#' @rawNamespace S3method(adapted_model, tenterhook_canned_model, adapt_canned_model)
adapt_canned_model <- function(model, input) {
  implied <- if (is.null(model$origin$args$family) && length(input$response) == 1) {
    if (model$response$task == "regressor") implied_family(input$response[[1]])
  }
  with_adaptation(model, list(offsets = offset_keys(input), implied = implied))
}

# `origin` has the `offsets` and the `implied` family that the model is to take.
with_adaptation <- function(model, origin) {
  parts <- c("offsets", "implied")
  if (identical(unname(model$origin[parts]), unname(origin[parts]))) return(model)
  canned_model(replace(model$origin, parts, origin[parts]))
}

as_weight_column <- function(weight_column) {
  if (is.null(weight_column)) return(NULL)
  if (is_string(weight_column)) return(with_columns(NULL, column_numeric(!!weight_column)))
  is_numeric <- inherits(weight_column, "tenterhook_feature_column") &&
    weight_column$kind == "numeric"
  check_that(weight_column, is_numeric, "a column's name or a numeric column", "weight_column")
  weight_column
}

#' @rawNamespace S3method(describe_model, tenterhook_canned_model, describe_canned_model)
describe_canned_model <- function(model) {
  keys <- length(setdiff(model$keys, model$offsets))
  features <- if (keys > 0) paste(format_count(keys), if (keys == 1) "feature" else "features")
  flow <- paste(c(features %||% "?", model$stages, model$response$label), collapse = " -> ")
  paste0("A tenterhook ", model$title, " ", model$response$task, " [", flow, "]")
}

#' @rawNamespace S3method(value_views, tenterhook_canned_model, canned_views)
canned_views <- function(model, input, blueprint, mode) {
  numeric <- numeric_leaves(model$columns)
  keys <- intersect(model$keys, c(column_keys_of(numeric), model$offsets))
  wide_keys <- column_keys_of(numeric)[vapply(numeric, .subset2, "", "dtype") == "float64"]
  if (has_float64_labels(model$response)) wide_keys <- c(wide_keys, model$offsets)
  is_wide <- keys %in% wide_keys | (isTRUE(model$is_precise) && !isTRUE(model$narrows_logits))
  dtypes <- c("float32", "float64")[1 + is_wide]
  views <- .mapply(new_view, list(keys, dtype = dtypes), list(form = "values"))
  views <- with_numeric_columns(views, numeric, !model$takes_missing | keys %in% model$offsets)
  for (i in which(keys %in% model$offsets)) {
    check_is_offset(input$features[[keys[[i]]]], keys[[i]])
    views[[i]][c("can_have_default", "declared_dtypes")] <- list(FALSE, "float32")
  }
  if (mode == "infer") return(views)
  weights <- model$weight_column
  # The `weights` that fit() was given belong to its own rows.
  if (has_fit_weights(model) && is.null(input$features[[weights_key]])) weights <- NULL
  check_has_features(weights$key, names(input$features))
  c(views, drop_null(list(
    labels = label_view(model$response),
    weights = if (!is.null(weights)) {
      new_view(
        weights$key, "case_weights", dtype = if (is.null(weights$scale)) "float32" else "float64",
        declared_dtypes = "float32", must_be_complete = is.null(weights$default_value)
      )
    }
  )))
}

#' @rawNamespace S3method(checked_blueprint, tenterhook_canned_model, learn_canned_blueprint)
learn_canned_blueprint <- function(model, object, input) {
  reading <- read_input(model, input, NULL, "train")
  with_input_rows(input, check_columns(reading$columns, "train"))
  reading$blueprint
}

#' @rawNamespace S3method(stopping_hooks, tenterhook_canned_model, canned_stopping_hooks)
canned_stopping_hooks <- function(model, patience) {
  list(hook_early_stopping("average_loss", patience))
}

# `build(model, features, targets)` has the engine build the model, in the form that it reads.
build_canned_spec <- function(model, batch, build) {
  features <- batch_features(batch, model$keys)
  resolved <- resolve_columns(model$columns, features)
  model$columns <- resolved$columns
  targets <- canned_targets(model, batch_targets(batch), features[model$offsets])
  parts <- build(with_engine_response(model, batch$blueprint), resolved$tensors, targets)
  spec <- do.call(estimator_spec, c(batch$mode, parts[names(parts) != "driver"]))
  spec$driver <- parts$driver
  spec$ranked_metrics <- model$response$ranked_metrics
  spec
}

with_engine_response <- function(model, blueprint) {
  replace(model, "response", list(engine_response(model$response, blueprint$labels)))
}

# Returns the `targets` as the head takes them, with the sum of any `offsets`.
canned_targets <- function(model, targets, offsets) {
  if (!is.null(targets$weights)) {
    column <- model$weight_column
    named <- stats::setNames(targets["weights"], column$key)
    column$is_precise <- model$is_precise
    targets$weights <- .Call(cpp_input_layer, current_graph(), "weights", named, list(column))
  }
  if (length(offsets) > 0) {
    targets$offset <- op_reshape(Reduce(`+`, lapply(offsets, as_tensor)), c(NA, 1))
  }
  targets
}

# Returns the model as the user stated it. What an earlier fit() chose suits only its own data.
without_choices <- function(model) {
  origin <- model$origin
  if (is.null(origin$chosen) && is.null(origin$fitted_on)) return(model)
  canned_model(new_origin(origin$constructor, origin$args[!names(origin$args) %in% origin$chosen]))
}

# Returns the model with `args` in place of its own, and with what fit() learns of the response.
# `...` go into its origin.
with_choices <- function(model, args, data, ...) {
  column <- response_column(data$input)
  profiles <- data$profiles
  scaling <- if (!is.null(profiles$response)) {
    learn_scaling(model$response, profiles$response, column$name)
  }
  args <- with_label_arguments(model$response, args, column, scaling)
  args$weight_column <- args$weight_column %||% model$weight_column$key
  # Weights count only relative to each other, unless the user has a function for their scale.
  mean_weight <- if (!is.null(profiles$weights) && is.null(model$weight_column$normalizer_fn)) {
    mean(moments_of(profiles$weights)$center)
  }
  chosen <- setdiff(names(drop_null(args)), names(drop_null(model$origin$args)))
  # Early stopping needs stored statistics that keep up with the weights.
  momentum <- 0.9
  if (!isTRUE(mean_weight > 0)) mean_weight <- NULL
  canned_model(new_origin(
    model$origin$constructor, args, chosen, scaling, momentum, mean_weight,
    offsets = model$offsets, implied = model$origin$implied, is_precise = data$is_solved,
    fitted_on = data$fitted_on, ...
  ))
}

# Returns all that fit() has standardised in the model of an origin.
standardisation_of <- function(origin) {
  parts <- origin$args[endsWith(as.character(names(origin$args)), "feature_columns")]
  columns <- unlist(lapply(unname(parts), unclass), recursive = FALSE)
  moments <- lapply(columns, function(column) {
    joined <- if (isTRUE(column[["is_standardized"]])) {
      unlist(c(lapply(column$keys, `[`, c("center", "scale")), column$boundaries))
    }
    c(column[["center"]], column[["scale"]], joined)
  })
  keys <- vapply(columns, function(column) column[["key"]] %||% "", "")
  c(
    unlist(origin$scaling), unlist(stats::setNames(moments, keys)[order(keys, method = "radix")]),
    unlist(lapply(origin$members, standardisation_of))
  )
}
