# What fit() chooses for a canned estimator. `place` has its directory, config and warm start.
canned_to_fit <- function(state, input, place) {
  model <- state$model
  args <- state$origin$args
  features <- input$features[setdiff(names(input$features), model$weight_column$key)]
  prefixes <- part_prefixes(model$family)
  for (part in names(prefixes)) {
    if (is.null(model[[part]])) next
    arg <- function(name) paste0(prefixes[[part]], name)
    if (is.null(model[[part]]$columns)) {
      args[[arg("feature_columns")]] <- Map(
        columns_for, features, names(features), embeds = part == "network", USE.NAMES = FALSE
      )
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
  with_scaling(do.call(state$origin$constructor, c(args, place)), scaling)
}

with_scaling <- function(object, scaling) {
  state <- object$estimator
  state$model$head$scaling <- state$origin$scaling <- scaling
  object
}

with_classes <- function(args, response) {
  values <- response$values
  words <- if (is.factor(values)) {
    levels(values)
  } else {
    sort(unique(values[!is.na(values)]), method = "radix")
  }
  are_ids <- is.numeric(values) && !is.null(args$n_classes)
  if (is.null(args$label_vocabulary) && !are_ids) {
    if (length(words) < 2) abort_data("The response {.var {response$name}} has only one class.")
    if (is.double(values) && !are_whole(unclass(words))) {
      abort_data("A classifier needs classes, but {.var {response$name}} holds fractions.")
    }
    args$label_vocabulary <- as.character(words)
  }
  args$n_classes <- args$n_classes %||% length(args$label_vocabulary)
  args
}

# The `center` and `scale` of each element of a row, over its finite values.
moments_of <- function(x) {
  if (length(dim(x)) > 2) x <- aperm(x, c(1, length(dim(x)):2))
  moments <- apply(matrix(as.double(x), NROW(x)), 2, function(values) {
    values <- values[is.finite(values)]
    c(mean(values), stats::sd(values))
  })
  is_flat <- !is.finite(moments[2, ]) | moments[2, ] <= 1e-12 * abs(moments[1, ])
  list(
    center = replace(moments[1, ], is.na(moments[1, ]), 0),
    scale = replace(moments[2, ], is_flat, 1)
  )
}

columns_for <- function(x, key, embeds) {
  is_list <- is.list(x) && !inherits(x, c("POSIXlt", "data.frame"))
  is_ragged <- is_list && length(unique(lengths(x))) > 1
  if (is.factor(x) || holds_text(x) || is_ragged) return(category_column(x, key, embeds))
  x <- as_numbers(x, key)
  moments <- moments_of(x)
  column <- new_feature_column(
    "numeric", key,
    key = key, shape = as.integer(dim(x)[-1] %||% 1), default_value = moments$center,
    # In float32, a time in seconds would lose what its spread has to tell.
    dtype = if (any(abs(moments$center) > 1e3 * moments$scale)) "float64" else "float32",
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
