# A model with a `linear` part, a `network`, or both, whose logits are added up.

network_model <- function(kind, args, origin, ...) {
  check_inherits(
    args$regularizer, "tenterhook_regularizer", "a regularizer", TRUE, arg = "regularizer"
  )
  prefixes <- switch(kind,
    linear = c(linear = ""), dnn = c(network = ""), c(linear = "linear_", network = "dnn_")
  )
  is_combined <- length(prefixes) == 2
  has_columns <- lengths(args[paste0(prefixes, "feature_columns")]) > 0
  # With no columns at all, fit() is to choose them for every part.
  if (any(has_columns)) prefixes <- prefixes[has_columns]
  if (is_combined && !"network" %in% names(prefixes)) check_no_network(args)
  rates <- c(linear = if (is_combined) 0.005 else 0.2, network = if (is_combined) 0.001 else 0.05)
  parts <- Map(function(part, prefix) {
    arg <- function(name) paste0(prefix, name)
    columns <- args[[arg("feature_columns")]]
    if (!is.null(columns)) columns <- as_feature_columns(columns, arg("feature_columns"))
    if (part == "network") check_dense_columns(columns)
    optimizer <- as_optimizer(args[[arg("optimizer")]], rates[[part]], arg("optimizer"))
    c(
      list(columns = columns, optimizer = optimizer),
      if (part == "network") network_settings(args, arg, origin, needs_units = is_combined)
    )
  }, names(prefixes), prefixes)
  new_canned_model(
    "tenterhook_network_model", c(unclass(parts$network$columns), unclass(parts$linear$columns)),
    ..., origin = origin, linear = parts$linear, network = parts$network, prefixes = prefixes,
    is_combined = is_combined, regularizer = args$regularizer$settings,
    is_precise = isTRUE(origin$is_precise), is_balanced = !is.null(parts$network),
    bias = if (is.null(parts$linear)) "dnn/logits/bias" else "linear/linear_model/bias_weights",
    title = switch(kind, linear = "linear", dnn = "DNN", "wide and deep"),
    stages = format_count(as.double(parts$network$hidden_units))
  )
}

check_no_network <- function(args) {
  given <- c(
    if (!is.null(args$dnn_hidden_units)) "dnn_hidden_units",
    if (!isFALSE(args$batch_norm)) "batch_norm"
  )
  if (length(given) > 0) abort_argument("{.arg {given[[1]]}} needs {.arg dnn_feature_columns}.")
}

network_settings <- function(args, arg, origin, needs_units) {
  units <- args[[arg("hidden_units")]]
  if (is.list(units)) units <- unlist(units) %||% numeric()
  is_valid <- are_whole(units) && all(units >= 1 & units <= 2^53)
  check_that(
    units, is_valid, "positive whole numbers", arg("hidden_units"), allow_null = !needs_units
  )
  dropout <- args[[arg("dropout")]]
  check_number(dropout, min = 0, below = 1, allow_null = TRUE, arg = arg("dropout"))
  check_flag(args$batch_norm, arg = "batch_norm")
  list(
    hidden_units = units, dropout = dropout %||% 0,
    batch_norm_momentum = if (args$batch_norm) origin$momentum %||% 0.999,
    learns_scales = isTRUE(origin$learns_scales),
    activation = as_activation(args[[arg("activation_fn")]], arg("activation_fn"))
  )
}

#' @rawNamespace S3method(build_spec, tenterhook_network_model, build_network_spec)
build_network_spec <- function(model, batch, config) {
  if (lacks_units(model)) {
    abort_argument(c(
      "This network has no {.arg hidden_units}.", i = "Give it some, or let {.fn fit} choose them."
    ))
  }
  build_canned_spec(model, batch, function(model, features, targets) {
    if (isTRUE(model$is_precise)) model$columns <- lapply(model$columns, as_precise_column)
    is_deep <- seq_along(model$columns) <= length(model$network$columns)
    if (any(is_deep)) model$network$columns <- model$columns[is_deep]
    if (!all(is_deep)) model$linear$columns <- model$columns[!is_deep]
    if (isTRUE(model$is_solved) && batch$mode == "train") {
      return(.Call(cpp_solved_spec, current_graph(), model, features, targets))
    }
    .Call(cpp_canned_spec, current_graph(), model, batch$mode, features, targets)
  })
}

lacks_units <- function(model) !is.null(model$network) && is.null(model$network$hidden_units)

#' @rawNamespace S3method(takes_folds, tenterhook_network_model, network_takes_folds)
network_takes_folds <- function(model, obstacle) lacks_units(model) && is.null(obstacle)

#' @rawNamespace S3method(member_logits, tenterhook_network_model, network_member_logits)
network_member_logits <- function(model, features, prefixes, weights) {
  model[[names(model$prefixes)]]$columns <- model$columns
  .Call(cpp_member_logits, current_graph(), model, features, prefixes, NULL)
}

#' @rawNamespace S3method(rescale_logits, tenterhook_network_model, rescale_last_layer)
rescale_last_layer <- function(model, object, session, factor, shift) {
  terms <- vapply(model$linear$columns, `[[`, "", "name")
  linear <- c(paste0(terms, "/weights", recycle0 = TRUE), if (length(terms) > 0) "bias_weights")
  names <- c(
    if (!is.null(model$network)) c("dnn/logits/kernel", "dnn/logits/bias"),
    paste0("linear/linear_model/", linear, recycle0 = TRUE)
  )
  for (name in names) {
    session$assign(name, session$run(name) * factor + if (name == model$bias) shift else 0)
  }
}

# A normalizer keeps the dtype that it was written for.
as_precise_column <- function(column) {
  if (column$kind != "numeric" || !is.null(column$normalizer_fn)) return(column)
  replace(column, c("dtype", "is_precise"), list("float64", TRUE))
}

#' @rawNamespace S3method(plan_fit, tenterhook_network_model, plan_network_fit)
plan_network_fit <- function(model, data, batch_size, epochs) {
  args <- model$origin$args
  network <- if (lacks_units(model)) {
    default_network(if (is.null(args$feature_columns)) network_columns(data), data)
  }
  args[names(network$args)] <- network$args
  for (part in names(model$prefixes)) {
    arg <- function(name) paste0(model$prefixes[[part]], name)
    args[[arg("feature_columns")]] <- args[[arg("feature_columns")]] %||%
      network_columns(data, embeds = part == "network")
    args[[arg("optimizer")]] <- args[[arg("optimizer")]] %||%
      if (is.null(network)) {
        optimizer_adam(if (is_linear(model)) 0.02 else 0.003, lazy = TRUE)
      } else {
        decay <- min(0.3, 2000 / data$training_rows)
        optimizer_adam(0.005, beta_2 = 0.95, weight_decay = decay, lazy = TRUE)
      }
  }
  args$loss_reduction <- args$loss_reduction %||% "sum_over_batch_size"
  model <- with_choices(model, args, data, learns_scales = network$learns_scales)
  if (data$is_solved) {
    plan_solution(model, data)
  } else {
    plan_fit.default(model, data, batch_size, epochs)
  }
}

is_linear <- function(model) is.null(model$network) && !model$is_combined

#' @rawNamespace S3method(stopping_hooks, tenterhook_network_model, network_stopping_hooks)
network_stopping_hooks <- function(model, patience) {
  has_constant_rate <- function(part) is.numeric(part$optimizer$learning_rate)
  slowing <- if (has_constant_rate(model$network) || has_constant_rate(model$linear)) {
    list(hook_reduce_lr_on_plateau("average_loss", 0.3, ceiling(patience / 3), min_delta = 0))
  }
  c(slowing, NextMethod())
}
