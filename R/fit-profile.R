# What fit() needs to know of its data. A column's profile is either a `tally` of its words and
# whether it `is_list`, or the `sums` of its numbers, the `shape` of a row and whether it
# `is_complete`. Profiles of pieces add up, so that a stream gets the same as a table.

# Returns the number of `rows`, the profiles of the `features` if the model has yet to get columns,
# and that of the `response` if it is to be standardised.
profile_input <- function(input, model) {
  keys <- if (identical(model$keys, character())) names(input$features)
  keys <- as.character(setdiff(keys, model$weight_column$key))
  scales <- model$response$is_standardised
  if (scales && is.factor(response_column(input)$values)) {
    abort_data("A regressor needs a numeric response, but {.var {names(input$response)}} is a
                factor.")
  }
  is_category <- vapply(keys, function(key) {
    holds_labels(input$features[[key]]) || holds_id_sets(input$features[[key]], key)
  }, NA)
  profiles <- list(features = vector("list", length(keys)))
  add <- function(piece) {
    profiles$features <<- Map(
      add_to_profile, profiles$features, piece$features[keys], keys, is_category
    )
    if (scales) {
      response <- response_column(piece)
      profiles$response <<- add_to_profile(profiles$response, response$values, response$name, FALSE)
    }
  }
  profiles$rows <- if (!is_stream(input)) {
    add(input)
    input$rows
  } else if (length(keys) > 0 || scales) {
    scan_stream(input, "choose columns and scales", add)
  } else {
    count_rows(input)
  }
  names(profiles$features) <- keys
  profiles
}

# Whole numbers in rows of unequal length are ids. An empty row is only a missing value.
holds_id_sets <- function(x, key) {
  if (!is_list_column(x) || length(setdiff(lengths(x), 0)) == 1) return(FALSE)
  values <- as_numbers(spread_column(x, key)$values, key)
  all(values == trunc(values), na.rm = TRUE)
}

add_to_profile <- function(profile, x, name, is_category) {
  if (is_category) {
    tally <- add_to_tally(profile$tally, view_words(x, name, "any"))
    return(list(tally = tally, is_list = is.list(x) || NCOL(x) > 1))
  }
  if (is_list_column(x) && !is.null(profile)) attr(x, "width") <- profile$shape
  x <- as_numbers(x, name)
  list(
    shape = as.integer(dim(x)[-1] %||% 1), sums = add_sums(profile$sums, sums_of(x)),
    is_complete = !isFALSE(profile$is_complete) && all(is.finite(x))
  )
}

# The `count`, `mean` and `variance` of each element of a row, over its finite values.
sums_of <- function(x) {
  if (length(dim(x)) > 2) x <- aperm(x, c(1, length(dim(x)):2))
  sums <- apply(matrix(as.double(x), NROW(x)), 2, function(values) {
    values <- values[is.finite(values)]
    count <- length(values)
    c(count, if (count > 0) mean(values) else 0, if (count > 1) stats::var(values) else 0)
  })
  list(count = sums[1, ], mean = sums[2, ], variance = sums[3, ])
}

add_sums <- function(a, b) {
  if (is.null(a)) return(b)
  count <- a$count + b$count
  share <- b$count / pmax(count, 1)
  gap <- b$mean - a$mean
  squares <- a$variance * pmax(a$count - 1, 0) + b$variance * pmax(b$count - 1, 0) +
    gap^2 * a$count * share
  list(count = count, mean = a$mean + gap * share, variance = squares / pmax(count - 1, 1))
}

# The `center` and `scale` of each element of a row.
moments_of <- function(profile) {
  center <- profile$sums$mean
  scale <- sqrt(profile$sums$variance)
  list(center = center, scale = replace(scale, !is.finite(scale) | scale <= 1e-12 * abs(center), 1))
}

# In float32, a time in seconds would lose what its spread has to tell.
needs_float64 <- function(moments) {
  !is.null(moments) && any(abs(moments$center) > 1e3 * moments$scale)
}
