# The vocabularies of a blueprint.

# Returns the blueprint with the vocabularies of some categorical `leaves`, and refuses any that is
# not among those that the weights were `trained` with. `seen` has each leaf's encoded column, or
# NULL if the graph computes that feature.
with_vocabularies <- function(blueprint, leaves, seen, input, mode, trained) {
  force(trained)
  has_words <- vapply(leaves, function(column) column$kind == "vocabulary", NA)
  leaves <- leaves[has_words]
  seen <- seen[has_words]
  keys <- column_keys_of(leaves)
  is_open <- mode == "train" & vapply(leaves, function(column) is.null(column$vocabulary), NA) &
    lengths(seen) > 0 & !keys %in% names(blueprint$vocabularies)
  open <- which(is_open)[!duplicated(keys[is_open])]
  counted <- stats::setNames(count_all_words(seen[open], input, blueprint), keys[open])
  blueprint$vocabularies[keys[open]] <- lapply(counted, learn_vocabulary)
  words <- vocabularies_of(leaves, blueprint)
  fingerprints <- vapply(words, fingerprint_text, "")
  is_known <- as.logical(Map(`%in%`, fingerprints, blueprint$fingerprints[keys]))
  new <- which(!is_known & !duplicated(paste(keys, fingerprints)))
  for (key in intersect(keys[new], names(trained))) {
    abort_as(
      "checkpoint_mismatch", "The model was trained with another vocabulary for {.var {key}}."
    )
  }
  by_key <- split(fingerprints[new], factor(keys[new], unique(keys[new])))
  blueprint$fingerprints[names(by_key)] <- Map(c, by_key, blueprint$fingerprints[names(by_key)])
  new <- if (mode == "train") new[lengths(seen[new]) > 0]
  blueprint$expected[keys[new]] <- Map(function(leaf, column, own, words) {
    own <- own %||% count_words(column)
    warn_of_no_match(own, words)
    leaf$expected %||% expected_words(own, words)
  }, leaves[new], seen[new], counted[keys[new]], words[new])
  blueprint
}

# Returns the words of the training data that a vocabulary leaves out, or TRUE if new words are to
# be expected: the data is then like ids, most of which are rare.
expected_words <- function(counted, vocabulary) {
  if (length(counted$words) > 16 && stats::median(counted$counts) <= 2) return(TRUE)
  others <- counted$words[!counted$words %in% vocabulary]
  if (length(others) > max(1000, length(vocabulary))) TRUE else others
}

# Gives each of the encoded `columns` an index of the words that are `listed` for it, if any other
# would be a surprise. `places` are the positions of the leaves' columns.
with_listed_words <- function(columns, places, leaves, blueprint, trained) {
  keys <- column_keys_of(leaves)
  expected <- as.list(blueprint$expected)[keys]
  is_closed <- vapply(leaves, function(leaf) {
    leaf$kind == "vocabulary" && leaf$hash_buckets == 0 && is.null(leaf$default_value)
  }, NA)
  is_checked <- is_closed & !is.na(places) & keys %in% names(trained) &
    !vapply(expected, isTRUE, NA)
  words <- Map(c, vocabularies_of(leaves[is_checked], blueprint), expected[is_checked])
  columns[places[is_checked]] <- Map(function(column, words) {
    replace(column, "listed", list(.Call(cpp_word_index, words)))
  }, columns[places[is_checked]], words)
  columns
}

# A stream is read once, for all the `columns` that are views of it.
count_all_words <- function(columns, input, blueprint) {
  tallies <- lapply(columns, add_to_tally, tally = NULL)
  views <- lapply(columns, `[[`, "view")
  is_streamed <- is_stream(input) & lengths(views) > 0
  if (any(is_streamed)) {
    keys <- vapply(views[is_streamed], `[[`, "", "key")
    scan_stream(narrow_stream(input, keys, FALSE), "learn vocabularies", function(window) {
      later <- apply_blueprint(blueprint, views[is_streamed], window)
      tallies[is_streamed] <<- Map(add_to_tally, tallies[is_streamed], later)
    })
  }
  lapply(tallies, sum_tally)
}

vocabularies_of <- function(leaves, blueprint) {
  learned <- as.list(blueprint$vocabularies)[column_keys_of(leaves)]
  .mapply(vocabulary_of, list(leaves, learned), list(respells = isTRUE(blueprint$respells)))
}

# Returns the column's own vocabulary, or else the one that was `learned` for it.
vocabulary_of <- function(column, learned, respells) {
  words <- column$vocabulary %||% learned %||% abort_argument(c(
    "Column {.var {column$key}} needs a {.arg vocabulary_list}.",
    i = "Only an estimator that trains on the column can learn one."
  ))
  if (isTRUE(column$default_value >= length(words))) {
    abort_argument("The {.arg default_value} of {.var {column$key}} is past its {length(words)}
                    values.")
  }
  if (respells) respell(words) else words
}

warn_of_no_match <- function(counted, vocabulary) {
  words <- counted$words
  if (length(words) == 0 || any(vocabulary == words[[1]]) || any(words %in% vocabulary)) {
    return(invisible())
  }
  warn_user(c(
    cli::format_inline("No value of {.var {counted$name}} is in its vocabulary."),
    i = cli::format_inline(
      "The column has {.val {words[[1]]}}, and the vocabulary starts with ",
      "{.val {vocabulary[[1]]}}. A factor is matched by its labels, not its codes."
    )
  ))
}

# The `words` of a view that occur, and their `counts`.
count_words <- function(view) {
  counts <- tabulate(view$values + 1L, length(view$dictionary))
  occurs <- counts > 0 & nzchar(view$dictionary)
  list(
    name = view$name, words = view$dictionary[occurs], counts = counts[occurs],
    holds_integers = view$holds_integers
  )
}

# The order depends on neither locale nor levels.
learn_vocabulary <- function(counted) {
  words <- unique(counted$words)
  if (length(words) == 0) abort_data("Column {.var {counted$name}} has no values to learn from.")
  words[order(if (counted$holds_integers) as.double(words) else words, words, method = "radix")]
}

# Counts of words, in `parts` that are summed only when they have doubled, so that the time stays
# in proportion to the rows. NULL is the empty tally.
add_to_tally <- function(tally, view) {
  tally$parts <- c(tally$parts, list(count_words(view)))
  sizes <- vapply(tally$parts, function(part) length(part$words), 0)
  if (sum(sizes[-1]) > sizes[[1]]) tally$parts <- list(sum_tally(tally))
  tally
}

# As count_words() gives it.
sum_tally <- function(tally) {
  gather <- function(name) unlist(lapply(tally$parts, `[[`, name))
  words <- gather("words")
  total <- tally$parts[[1]]
  total$words <- unique(words)
  counts <- as.double(gather("counts"))
  if (length(words) > length(total$words)) {
    # rowsum() would make a name for each word.
    places <- match(words, total$words)
    counts <- diff(c(0, cumsum(counts[order(places)])[cumsum(tabulate(places))]))
  }
  total$counts <- counts
  total$holds_integers <- any(gather("holds_integers"))
  most <- 1e7
  if (length(total$words) > most) {
    abort_as("resource_exhausted", c(
      "Column {.var {total$name}} has more than {format_count(most)} distinct values.",
      i = "Give it a {.fn column_categorical_with_hash_bucket}."
    ))
  }
  total
}
