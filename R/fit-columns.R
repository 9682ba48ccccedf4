# The feature columns that fit() chooses, from the profiles of the data.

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

columns_for <- function(profile, key, embeds, drops_wild, is_solved) {
  if (!is.null(profile$scales)) {
    column <- sparse_column(profile$scales)
    return(if (embeds) column_indicator(column) else column)
  }
  if (!is.null(profile$tally) && is_solved) return(factor_columns(profile, key))
  if (!is.null(profile$tally)) return(category_column(sum_tally(profile$tally), key, embeds))
  moments <- moments_of(profile, drops_wild)
  fields <- c(
    list(
      key = key, shape = profile$shape, default_value = moments$center,
      dtype = if (needs_float64(moments)) "float64" else "float32"
    ),
    drop_null(moments[c("lowest", "highest")])
  )
  scaling <- moments[c("center", "scale")]
  column <- do.call(new_feature_column, c("numeric", key, fields, scaling))
  if (!is.null(moments$example)) {
    warn_user(c(
      cli::format_inline("Column {.var {key}} has {.val {moments$example}}, far from the others."),
      i = "The model takes such values as missing. To use them, transform the column."
    ))
  } else if (profile$is_complete) {
    return(column)
  }
  list(column, do.call(new_feature_column, c("missing", paste0(key, " is missing"), fields)))
}

# As in lm(), every level that occurs has a coefficient, in the factor's own order. Rows with no
# level have one too, or else they would be taken for the baseline.
factor_columns <- function(profile, key) {
  counted <- sum_tally(profile$tally)
  keeps_rare <- length(counted$words) <= 1000 && any(counted$counts > 1) && !profile$is_list
  column <- category_column(counted, key, embeds = FALSE, keeps_rare = keeps_rare)
  if (is.null(column) || profile$is_list) return(column)
  words <- column$vocabulary
  column$vocabulary <- words[order(match(words, category_text(as.character(profile$levels))))]
  if (sum(counted$counts[counted$words %in% words]) == profile$rows) return(column)
  list(column, new_feature_column("absence", paste0(key, " is missing"), column = column))
}

category_column <- function(counted, key, embeds, most = Inf, keeps_rare = FALSE) {
  most_indicators <- 16
  words <- if (length(counted$words) > 0) learn_vocabulary(counted)
  if (length(words) > most_indicators && !keeps_rare) {
    words <- intersect(words, counted$words[counted$counts > 1])
  }
  if (length(words) > most) {
    words <- words[sort(order(-counted$counts[match(words, counted$words)])[seq_len(most)])]
  }
  if (length(words) == 0) {
    inform_user("Left out {.var {key}}, in which no value occurs twice.")
    return(NULL)
  }
  column <- new_feature_column(
    "vocabulary", key, key = key, vocabulary = words, type = "any", default_value = NULL,
    hash_buckets = 0, expected = expected_words(counted, words)
  )
  if (!embeds) return(column)
  if (length(words) <= most_indicators) return(column_indicator(column))
  dimension <- min(32, ceiling(2 * length(words)^0.25))
  column_embedding(column, dimension, initializer = initializer_random_uniform())
}

tree_column_for <- function(profile, key) {
  if (!is.null(profile$scales)) return(column_indicator(sparse_column(profile$scales)))
  if (!is.null(profile$tally)) {
    column <- category_column(sum_tally(profile$tally), key, embeds = FALSE, most = 65535)
    return(if (profile$is_list && !is.null(column)) column_indicator(column) else column)
  }
  moments <- moments_of(profile, drops_wild = TRUE)
  is_wide <- needs_float64(moments)
  new_feature_column(
    "numeric", key, key = key, shape = profile$shape, dtype = if (is_wide) "float64" else "float32",
    center = if (is_wide) moments$center, scale = if (is_extreme(moments)) moments$scale
  )
}
