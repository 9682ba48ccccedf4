# A model with a `linear` part, a `network`, or both, whose logits are added up.

network_model <- function(family, args, origin, ...) {
  check_inherits(
    args$regularizer, "tenterhook_regularizer", "a regularizer", TRUE, arg = "regularizer"
  )
  prefixes <- switch(family,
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
      if (part == "network") network_settings(args, arg, origin$momentum %||% 0.999)
    )
  }, names(prefixes), prefixes)
  new_canned_model(
    "tenterhook_network_model", c(unclass(parts$network$columns), unclass(parts$linear$columns)),
    ..., origin = origin, linear = parts$linear, network = parts$network, prefixes = prefixes,
    is_combined = is_combined, regularizer = args$regularizer$settings,
    title = switch(family, linear = "linear", dnn = "DNN", "wide and deep"),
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

network_settings <- function(args, arg, momentum) {
  units <- args[[arg("hidden_units")]]
  if (is.list(units)) units <- unlist(units) %||% numeric()
  is_valid <- are_whole(units) && all(units >= 1 & units <= 2^53)
  check_that(units, is_valid, "positive whole numbers", arg("hidden_units"))
  dropout <- args[[arg("dropout")]]
  check_number(dropout, min = 0, below = 1, allow_null = TRUE, arg = arg("dropout"))
  check_flag(args$batch_norm, arg = "batch_norm")
  list(
    hidden_units = units, dropout = dropout %||% 0,
    batch_norm_momentum = if (args$batch_norm) momentum,
    activation = as_activation(args[[arg("activation_fn")]], arg("activation_fn"))
  )
}

#' @rawNamespace S3method(build_spec, tenterhook_network_model, build_network_spec)
build_network_spec <- function(model, batch, config) {
  build_canned_spec(model, batch, function(model, features, targets) {
    is_deep <- seq_along(model$columns) <= length(model$network$columns)
    if (any(is_deep)) model$network$columns <- model$columns[is_deep]
    if (!all(is_deep)) model$linear$columns <- model$columns[!is_deep]
    .Call(cpp_canned_spec, current_graph(), model, batch$mode, features, targets)
  })
}

#' @rawNamespace S3method(plan_fit, tenterhook_network_model, plan_network_fit)
plan_network_fit <- function(model, data, batch_size, epochs) {
  args <- model$origin$args
  # If the response has wild values too, those of a feature may be what explains them.
  response <- data$profiles$response
  drops_wild <- is.null(response) || is.null(moments_of(response, drops_wild = TRUE)$example)
  for (part in names(model$prefixes)) {
    arg <- function(name) paste0(model$prefixes[[part]], name)
    args[[arg("feature_columns")]] <- args[[arg("feature_columns")]] %||%
      choose_columns(data$profiles$features, columns_for, part == "network", drops_wild)
    args[[arg("optimizer")]] <- args[[arg("optimizer")]] %||%
      optimizer_adam(if (is_linear(model)) 0.02 else 0.003, lazy = TRUE)
  }
  args$loss_reduction <- args$loss_reduction %||% "sum_over_batch_size"
  plan_fit.default(with_choices(model, args, data), data, batch_size, epochs)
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

#' @rawNamespace S3method(tidy_weights, tenterhook_network_model, tidy_network)
tidy_network <- function(model, object) {
  if (!is_linear(model)) return(NextMethod())
  weights <- as.matrix(coef(object))
  tibble::as_tibble(drop_null(list(
    output = if (ncol(weights) > 1) colnames(weights)[col(weights)],
    term = rownames(weights)[row(weights)], estimate = as.vector(weights)
  )))
}

#' @rawNamespace S3method(coefficients_of, tenterhook_network_model, linear_coefficients)
linear_coefficients <- function(model, object) {
  if (is.null(model$linear)) return(NULL)
  names <- c("bias_weights", paste0(vapply(model$linear$columns, `[[`, "", "name"), "/weights"))
  values <- variable_value(object, paste0("linear/linear_model/", names))
  intercept <- as.vector(values[[1]])
  blueprint <- state_of(object)$blueprint
  weights <- Map(function(column, weights) {
    if (!is.null(column[["center"]])) {
      weights <- weights / column$scale
      intercept <<- intercept - colSums(weights * column$center)
    }
    `rownames<-`(weights, weight_names(column, nrow(weights), blueprint))
  }, unclass(model$linear$columns), unname(values[-1]))
  weights <- rbind("(Intercept)" = intercept, do.call(rbind, weights))
  scaling <- model$response$scaling
  if (!is.null(scaling)) {
    weights <- sweep(weights, 2, scaling$scale, `*`)
    weights[1, ] <- weights[1, ] + scaling$center
  }
  if (ncol(weights) == 1) return(weights[, 1])
  `colnames<-`(weights, output_names(model$response, blueprint$labels)[seq_len(ncol(weights))])
}

weight_names <- function(column, count, blueprint) {
  numbered <- function(name, count) if (count == 1) name else paste0(name, "[", seq_len(count), "]")
  hashed <- function(ids) paste0(column$name, "#", ids - 1L, recycle0 = TRUE)
  switch(column$kind,
    indicator = , weighted = weight_names(column$column, count, blueprint),
    hash = , crossed = hashed(seq_len(count)),
    vocabulary = {
      words <- column$vocabulary %||% blueprint$vocabularies[[column$key]]
      c(paste0(column$key, "=", words, recycle0 = TRUE), hashed(seq_len(count - length(words))))
    },
    identity = {
      levels <- blueprint$features[[column$key]]$levels[seq_len(count)] %||% NA
      paste0(column$key, "=", ifelse(rep_len(is.na(levels), count), seq_len(count) - 1L, levels))
    },
    bucketized = {
      intervals <- paste0("[", c(-Inf, column$boundaries), ",", c(column$boundaries, Inf), ")")
      sources <- numbered(column$column$key, count / length(intervals))
      paste0(rep(sources, each = length(intervals)), "=", intervals)
    },
    numbered(column$name, count)
  )
}
