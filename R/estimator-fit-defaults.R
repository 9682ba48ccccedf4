# What fit() chooses for a canned estimator. `place` has its directory, config and warm start.
# Gives what estimator_to_fit() does.
canned_to_fit <- function(state, input, place, validation) {
  origin <- state$origin
  make <- function(args) do.call(origin$constructor, c(args, drop_null(place)))
  # What an earlier fit chose suits only its own data.
  args <- given <- origin$args[setdiff(names(origin$args), origin$chosen)]
  model <- make(given)$estimator$model
  prefixes <- part_prefixes(model$family)
  is_classifier <- canned_task(model) == "classifier"
  response <- response_column(input)
  if (!is_classifier && is.factor(response$values)) {
    abort_data("A regressor needs a numeric response, but {.var {response$name}} is a factor.")
  }
  lacks_columns <- function(part) !is.null(part) && is.null(part$columns)
  keys <- if (any(vapply(model[names(prefixes)], lacks_columns, NA))) names(input$features)
  keys <- as.character(setdiff(keys, model$weight_column$key))
  profiles <- profile_input(input, keys, scales = !is_classifier)
  args <- if (has_trees(model)) {
    with_tree_choices(args, profiles, !identical(validation_share(validation, profiles$rows), 0))
  } else {
    with_network_choices(args, model, profiles)
  }

  scaling <- NULL
  if (is_classifier) {
    args <- with_classes(args, response)
  } else {
    scaling <- moments_of(profiles$response)
    args$label_dimension <- args$label_dimension %||% length(scaling$center)
  }
  chosen <- setdiff(names(drop_null(args)), names(drop_null(given)))
  # Early stopping needs stored statistics that keep up with the weights.
  list(estimator = with_choices(make(args), chosen, scaling, momentum = 0.9), rows = profiles$rows)
}

with_network_choices <- function(args, model, profiles) {
  prefixes <- part_prefixes(model$family)
  for (part in names(prefixes)) {
    if (is.null(model[[part]])) next
    arg <- function(name) paste0(prefixes[[part]], name)
    if (is.null(model[[part]]$columns)) {
      columns <- choose_columns(profiles$features, columns_for, embeds = part == "network")
      args[[arg("feature_columns")]] <- columns
    }
    args[[arg("optimizer")]] <- args[[arg("optimizer")]] %||%
      optimizer_adam(if (model$family == "linear") 0.02 else 0.003, lazy = TRUE)
  }
  args$loss_reduction <- args$loss_reduction %||% "sum_over_batch_size"
  args
}

# Notes the names of the arguments that fit() has `chosen`, its `scaling` of the response, and its
# `momentum` for any batch normalization.
with_choices <- function(object, chosen, scaling, momentum) {
  state <- object$estimator
  state$origin$chosen <- chosen
  if (!is.null(momentum) && !is.null(state$model$network$batch_norm_momentum)) {
    state$model$network$batch_norm_momentum <- state$origin$momentum <- momentum
  }
  state$model$head$scaling <- state$origin$scaling <- scaling
  object
}

with_classes <- function(args, response) {
  values <- response$values
  is_integer64 <- inherits(values, "integer64")
  if (is_integer64) check_bit64(response$name)
  words <- if (is.factor(values)) {
    named_levels(values, response$name)
  } else {
    sort(unique(values[!is.na(values)]), method = "radix")
  }
  are_ids <- is.numeric(values) && !is.null(args$n_classes)
  if (is.null(args$label_vocabulary) && !are_ids) {
    if (length(words) < 2) abort_data("The response {.var {response$name}} has only one class.")
    if (is.double(values) && !is_integer64 && !are_whole(unclass(words))) {
      abort_data("A classifier needs classes, but {.var {response$name}} holds fractions.")
    }
    args$label_vocabulary <- as.character(words)
  }
  args$n_classes <- args$n_classes %||% length(args$label_vocabulary)
  args
}

named_levels <- function(x, name) {
  row <- first_bad_row(!is.na(x) & is.na(levels(x))[x])
  if (!is.na(row)) {
    abort_data(c(
      "The response {.var {name}} has the level `NA`, first in {name_row(row)}.",
      i = "Give that class a name, or drop its rows."
    ))
  }
  setdiff(levels(x), NA)
}

# `choose(profile, key, ...)` gives any columns for one feature.
choose_columns <- function(profiles, choose, ...) {
  columns <- flatten_columns(Map(choose, profiles, names(profiles), ...), "formula")
  if (length(columns) == 0) {
    abort_data(c(
      "The formula has no predictor to learn from.",
      i = if (length(profiles) > 0) "No value occurs twice in {.var {names(profiles)}}."
    ))
  }
  # A name such as `g_indicator` may be in the data too, and there it has the first claim.
  names <- vapply(columns, `[[`, "", "name")
  claims <- order(!vapply(columns, function(column) identical(column[["key"]], column$name), NA))
  names[claims] <- make.unique(names[claims], "_")
  Map(`[[<-`, columns, "name", names)
}

columns_for <- function(profile, key, embeds) {
  if (!is.null(profile$tally)) return(category_column(sum_tally(profile$tally), key, embeds))
  moments <- moments_of(profile)
  column <- new_feature_column(
    "numeric", key,
    key = key, shape = profile$shape, default_value = moments$center,
    dtype = if (needs_float64(moments)) "float64" else "float32",
    center = moments$center, scale = moments$scale
  )
  if (profile$is_complete) return(column)
  list(column, new_feature_column(
    "missing", paste0(key, " is missing"), key = key, shape = column$shape, dtype = column$dtype,
    default_value = moments$center
  ))
}

category_column <- function(counted, key, embeds, most = Inf) {
  most_indicators <- 16
  words <- if (length(counted$words) > 0) learn_vocabulary(counted)
  if (length(words) > most_indicators) words <- intersect(words, counted$words[counted$counts > 1])
  if (length(words) > most) words <- intersect(words, counted$words[order(-counted$counts)[1:most]])
  if (length(words) == 0) {
    inform_user("Left out {.var {key}}, in which no value occurs twice.")
    return(NULL)
  }
  column <- vocabulary_columns(key, words, "any", NULL, 0)
  if (!embeds) return(column)
  if (length(words) <= most_indicators) return(column_indicator(column))
  dimension <- min(32, ceiling(2 * length(words)^0.25))
  column_embedding(column, dimension, initializer = initializer_random_uniform())
}
