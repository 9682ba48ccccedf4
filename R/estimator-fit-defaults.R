# What fit() chooses for a canned estimator. `place` has its directory, config and warm start.
canned_to_fit <- function(state, input, place) {
  origin <- state$origin
  make <- function(args) do.call(origin$constructor, c(args, place))
  # What an earlier fit chose suits only its own data.
  args <- given <- origin$args[setdiff(names(origin$args), origin$chosen)]
  model <- make(given)$estimator$model
  features <- input$features[setdiff(names(input$features), model$weight_column$key)]
  prefixes <- part_prefixes(model$family)
  for (part in names(prefixes)) {
    if (is.null(model[[part]])) next
    arg <- function(name) paste0(prefixes[[part]], name)
    if (is.null(model[[part]]$columns)) {
      args[[arg("feature_columns")]] <- choose_columns(features, embeds = part == "network")
    }
    args[[arg("optimizer")]] <- args[[arg("optimizer")]] %||%
      optimizer_adam(if (model$family == "linear") 0.02 else 0.003, lazy = TRUE)
  }
  args$loss_reduction <- args$loss_reduction %||% "sum_over_batch_size"

  response <- response_column(input)
  scaling <- NULL
  if (canned_task(model) == "classifier") {
    args <- with_classes(args, response)
  } else {
    if (is.factor(response$values)) {
      abort_data("A regressor needs a numeric response, but {.var {response$name}} is a factor.")
    }
    scaling <- moments_of(as_numbers(response$values, response$name))
    args$label_dimension <- args$label_dimension %||% length(scaling$center)
  }
  chosen <- setdiff(names(drop_null(args)), names(drop_null(given)))
  # Early stopping needs stored statistics that keep up with the weights.
  with_choices(make(args), chosen, scaling, momentum = 0.9)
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
      "The response {.var {name}} has the level `NA`, first in row {row}.",
      i = "Give that class a name, or drop its rows."
    ))
  }
  setdiff(levels(x), NA)
}

choose_columns <- function(features, embeds) {
  columns <- flatten_columns(Map(columns_for, features, names(features), embeds), "formula")
  if (length(columns) == 0) {
    abort_data(c(
      "The formula has no predictor to learn from.",
      i = if (length(features) > 0) "No value occurs twice in {.var {names(features)}}."
    ))
  }
  # A name such as `g_indicator` may be in the data too, and there it has the first claim.
  names <- vapply(columns, `[[`, "", "name")
  claims <- order(!vapply(columns, function(column) identical(column[["key"]], column$name), NA))
  names[claims] <- make.unique(names[claims], "_")
  Map(`[[<-`, columns, "name", names)
}

# Whole numbers in rows of unequal length are ids. An empty row is only a missing value.
holds_id_sets <- function(x, key) {
  if (!is_list_column(x) || length(setdiff(lengths(x), 0)) == 1) return(FALSE)
  values <- as_numbers(spread_column(x, key)$values, key)
  all(values == trunc(values), na.rm = TRUE)
}

columns_for <- function(x, key, embeds) {
  if (holds_labels(x) || holds_id_sets(x, key)) return(category_column(x, key, embeds))
  x <- as_numbers(x, key)
  moments <- moments_of(x)
  column <- new_feature_column(
    "numeric", key,
    key = key, shape = as.integer(dim(x)[-1] %||% 1), default_value = moments$center,
    dtype = if (needs_float64(moments)) "float64" else "float32",
    center = moments$center, scale = moments$scale
  )
  if (all(is.finite(x))) return(column)
  list(column, new_feature_column(
    "missing", paste0(key, " is missing"), key = key, shape = column$shape, dtype = column$dtype,
    default_value = moments$center
  ))
}

category_column <- function(x, key, embeds) {
  most_indicators <- 16
  view <- view_words(x, key, "any")
  counts <- tabulate(view$values + 1L, length(view$dictionary))
  words <- if (any(counts[nzchar(view$dictionary)] > 0)) learn_vocabulary(view)
  if (length(words) > most_indicators) words <- words[counts[match(words, view$dictionary)] > 1]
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
