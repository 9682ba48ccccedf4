# Argument checks. Each returns nothing, and blames the argument by the name that its caller used.

abort_must_be <- function(x, what, arg, allow_null = FALSE) {
  if (allow_null) what <- paste(what, "or `NULL`")
  abort_argument("{.arg {arg}} must be {what}, not {describe(x)}.")
}

describe <- function(x) {
  if (is.null(x)) return("`NULL`")
  if (is.function(x)) return("a function")
  if (is_tensor(x)) return(format(x))
  if (is.object(x) || !is.vector(x)) return(paste0("an object of class <", class(x)[[1]], ">"))
  if (is.list(x)) return("a list")
  if (length(x) == 0 || length(x) > 5) {
    return(paste(if (is.integer(x)) "an" else "a", typeof(x), "vector of length", length(x)))
  }
  paste(deparse(unname(x), control = NULL), collapse = " ")
}

check_given <- function(x, arg = caller_arg(x)) {
  if (missing(x)) abort_argument("{.arg {arg}} must be given.")
}

check_that <- function(x, is_valid, what, arg, allow_null = FALSE) {
  check_given(x, arg)
  if (!(allow_null && is.null(x)) && !isTRUE(is_valid)) abort_must_be(x, what, arg, allow_null)
  invisible()
}

are_numbers <- function(x) is.numeric(x) && !is.object(x) && all(is.finite(x))

are_whole <- function(x) are_numbers(x) && all(x == trunc(x))

is_string <- function(x) is.character(x) && length(x) == 1 && !is.na(x) && nzchar(x)

check_count <- function(x, min = 1, max = 2^53, allow_null = FALSE, arg = caller_arg(x)) {
  check_given(x, arg)
  is_whole <- are_whole(x) && length(x) == 1
  too_large <- is_whole && x > max
  what <- if (too_large) "a whole number of at most" else "a whole number of at least"
  check_that(
    x, is_whole && x >= min && !too_large,
    paste(what, format(if (too_large) max else min, scientific = FALSE)), arg, allow_null
  )
}

# A count that the engine holds in 32 bits, such as a dimension.
check_size <- function(x, min = 1, allow_null = FALSE, arg = caller_arg(x)) {
  check_count(x, min, .Machine$integer.max, allow_null, arg)
}

check_seed <- function(x, arg = caller_arg(x)) {
  check_size(x, min = -.Machine$integer.max, allow_null = TRUE, arg = arg)
}

# `min` and `max` are allowed; `above` and `below` are not.
check_number <- function(x, min = -Inf, max = Inf, above = -Inf, below = Inf, allow_null = FALSE,
                         arg = caller_arg(x)) {
  bounds <- c("at least" = min, "above" = above, "at most" = max, "below" = below)
  bounds <- bounds[is.finite(bounds)]
  check_that(
    x, are_numbers(x) && length(x) == 1 && all(x >= min, x > above, x <= max, x < below),
    trimws(paste("a number", paste(names(bounds), bounds, collapse = " and "))), arg, allow_null
  )
}

check_flag <- function(x, allow_null = FALSE, arg = caller_arg(x)) {
  check_that(x, isTRUE(x) || isFALSE(x), "`TRUE` or `FALSE`", arg, allow_null)
}

check_string <- function(x, allow_null = FALSE, arg = caller_arg(x)) {
  check_that(x, is_string(x), "one string", arg, allow_null)
}

check_choice <- function(x, choices, arg = caller_arg(x)) {
  check_that(
    x, is_string(x) && x %in% choices, paste("one of", toString(dQuote(choices, FALSE))), arg
  )
}

# `parameters` are those that the function will be called with, by position.
check_function <- function(x, parameters = NULL, allow_null = FALSE, arg = caller_arg(x)) {
  check_that(x, is.function(x), "a function", arg, allow_null)
  if (is.null(x) || is.null(parameters) || is.primitive(x)) return(invisible())
  declared <- formals(x)
  required <- vapply(declared, is_missing, logical(1)) & names(declared) != "..."
  takes_all <- "..." %in% names(declared) || length(declared) >= length(parameters)
  if (!takes_all || any(required[seq_along(required) > length(parameters)])) {
    abort_argument(
      "{.arg {arg}} must be callable as {.code function({toString(parameters)})}."
    )
  }
}

check_inherits <- function(x, class, what, allow_null = FALSE, arg = caller_arg(x)) {
  check_given(x, arg)
  if (is.function(x) && !inherits(x, class)) {
    abort_argument(c(
      "{.arg {arg}} must be {what}, not a function.",
      i = "Did you forget to call it, with {.code ()}?"
    ))
  }
  check_that(x, inherits(x, class), what, arg, allow_null)
}

check_named_list <- function(x, allow_null = FALSE, arg = caller_arg(x)) {
  is_valid <- is.list(x) && is_named2(x) && !anyDuplicated(names(x))
  check_that(x, is_valid, "a list with a distinct name for each element", arg, allow_null)
}

check_at_most_one <- function(x, y, required = FALSE, x_arg = caller_arg(x),
                              y_arg = caller_arg(y)) {
  if (!is.null(x) && !is.null(y)) abort_argument("Give {.arg {x_arg}} or {.arg {y_arg}}, not both.")
  if (required && is.null(x) && is.null(y)) abort_argument("Give {.arg {x_arg}} or {.arg {y_arg}}.")
}

check_dots_unused <- function(...) {
  if (...length() == 0) return(invisible())
  given <- ...names() %||% character(...length())
  given[is.na(given) | !nzchar(given)] <- "(unnamed)"
  nearest <- nearest_argument(given[[1]], names(formals(sys.function(sys.parent()))))
  abort_argument(c(
    "Unknown argument{?s}: {.arg {given}}.",
    i = if (!is.null(nearest)) "Did you mean {.arg {nearest}}?"
  ))
}

# Returns the known name that is a slip away from `name` or has it as a word, or else NULL.
nearest_argument <- function(name, known) {
  known <- setdiff(known, "...")
  distances <- utils::adist(name, known, ignore.case = TRUE)[1, ]
  is_word <- vapply(strsplit(known, "_", fixed = TRUE), function(words) name %in% words, NA)
  is_near <- distances <= nchar(name) / 3 | is_word
  if (any(is_near)) known[is_near][[which.min(distances[is_near])]]
}

is_default <- function(x, default) {
  identical(x, default) || (is.numeric(x) && is.numeric(default) && isTRUE(x == default))
}

# For an argument of a feature that this version lacks: it is refused, never ignored.
check_unavailable <- function(x, feature, default = NULL, arg = caller_arg(x)) {
  if (is_default(x, default)) return(invisible())
  abort_as("unavailable", "{.arg {arg}} can't be used: this version has no {feature}.")
}

# For TensorFlow's tuning arguments, which mean nothing to this engine.
note_no_effect <- function(x, default = NULL, arg = caller_arg(x)) {
  if (is_default(x, default)) return(invisible())
  inform_once(arg, "{.arg {arg}} tunes TensorFlow and has no effect here.")
}

# A list from NULL, one object, or a list of objects and NULLs. `check(object, arg)` checks each.
as_list_of <- function(x, check, arg = caller_arg(x)) {
  if (!is.list(x) || is.object(x)) {
    if (!is.null(x)) check(x, arg)
    return(drop_null(list(x)))
  }
  for (i in seq_along(x)) if (!is.null(x[[i]])) check(x[[i]], paste0(arg, "[[", i, "]]"))
  drop_null(x)
}
