# Codes are text from a CSV file that can also be read as numbers, such as "01067". They are text to
# whatever takes categories, and numbers to whatever asks for numbers. Only a dataset's chunks have
# the class; the data frames that the user gets have plain strings.

new_codes <- function(x) `oldClass<-`(x, "tenterhook_codes")

is_codes <- function(x) inherits(x, "tenterhook_codes")

without_codes <- function(x) if (is_codes(x)) unclass(x) else x

# Returns codes as numbers, and any other column as it is. Plain strings of digits count as codes if
# one has a leading zero, so that what head() gives of a dataset is read as the dataset is.
codes_as_numbers <- function(x, name) {
  if (!is_codes(x) && !are_padded_digits(x)) return(x)
  cells <- unclass(x)
  numbers <- suppressWarnings(as.double(cells))
  row <- which(is.na(numbers) & !is.na(cells))[1]
  if (!is.na(row)) {
    abort_data(c(
      "Column {.var {name}} has {.val {cells[[row]]}} in {name_row(row)}, which is not a number.",
      i = "Mend it, list it in {.arg na}, or give the column a type in {.arg col_types}."
    ))
  }
  `dim<-`(numbers, dim(x))
}

# Returns the `features` as a model is to remember them: with numbers for the codes that it reads as
# numbers. A model function does not say beforehand how it reads them, and gets numbers.
with_code_numbers <- function(features, model) {
  is_number <- if (is.null(model$keys)) {
    vapply(features, is_codes, NA)
  } else {
    leaves <- leaf_columns(model$columns)
    is_identity <- vapply(leaves, .subset2, "", "kind") == "identity"
    vapply(features, is.character, NA) &
      names(features) %in% column_keys_of(leaves[are_numeric(leaves) | is_identity])
  }
  replace(features, is_number, Map(codes_as_numbers, features[is_number], names(which(is_number))))
}

are_padded_digits <- function(x) {
  is.character(x) && any(grepl("^0[0-9]", x, useBytes = TRUE)) &&
    all(is.na(x) | grepl("^[-+]?[0-9]+$", x, useBytes = TRUE))
}

#' @export
`[.tenterhook_codes` <- function(x, ...) new_codes(NextMethod())

#' @export
c.tenterhook_codes <- function(...) new_codes(NextMethod())

# Returns what a formula's term must remember of its `columns`: which of them held `codes`, and
# which held other `labels`. Empty entries are left out.
learn_term_text <- function(columns) {
  are_codes <- vapply(columns, is_codes, NA)
  are_labels <- vapply(columns, holds_labels, NA) & !are_codes
  Filter(length, list(codes = names(which(are_codes)), labels = names(which(are_labels))))
}

# Returns the code of a `term`, changed to read its `columns` as it did when it was learned. Codes
# are numbers wherever the term does not handle them as text, or else `month > 6` would compare
# strings. They are numbers throughout for a term that was learned on numbers.
term_with_code_numbers <- function(term, columns) {
  codes <- term$learned$codes
  numbers <- setdiff(names(Filter(is_codes, columns)), c(codes, term$learned$labels))
  keys <- c(codes, numbers)
  as_number <- function(x, name) codes_as_numbers(if (is.character(x)) new_codes(x) else x, name)
  rewrite <- function(code) {
    if (is.symbol(code) && as.character(code) %in% keys) {
      return(as.call(list(as_number, code, as.character(code))))
    }
    if (!is.call(code) || is_call(code, c("$", "@", "function"))) return(code)
    parts <- as.list(code)
    is_text <- takes_text(code) & vapply(parts, rlang::is_symbol, NA, codes %||% character())
    is_open <- seq_along(parts) > 1 & !is_text
    as.call(replace(parts, is_open, lapply(parts[is_open], rewrite)))
  }
  if (length(keys) == 0) term$code else rewrite(term$code)
}

text_functions <- c(
  "as.character", "endsWith", "grepl", "gsub", "interaction", "nchar", "paste", "paste0",
  "startsWith", "strtrim", "sub", "substr", "substring"
)

takes_text <- function(call) {
  if (is_call(call, text_functions)) return(TRUE)
  if (is_call(call, c("factor", "as.factor", "ordered"), n = 1)) return(TRUE)
  is_text <- function(code) {
    is.character(code) || (is_call(code, "c") && any(vapply(code, is.character, NA)))
  }
  arguments <- as.list(call)[-1]
  is_call(call, c("==", "!=", "<", "<=", ">", ">=", "%in%", "match", "factor")) &&
    any(vapply(arguments[names2(arguments) != "labels"], is_text, NA))
}

# As match(), but "07" also finds the level "7" if no level has a leading zero. A classifier has
# such levels if it was trained on the codes as numbers, which is how release 1.0.0 read them.
match_labels <- function(labels, levels) {
  places <- match(labels, levels)
  unseen <- which(is.na(places))
  padded <- unseen[grepl("^0[0-9]+$", labels[unseen], useBytes = TRUE)]
  if (length(padded) > 0 && !any(grepl("^0[0-9]", levels, useBytes = TRUE))) {
    places[padded] <- match(sub("^0+(.)", "\\1", labels[padded]), levels)
  }
  places
}
