# What a column means is what R says it means. Here a column of any class becomes one of the few
# that the rest of the package knows: plain values, a factor, a time, integer64, or a list.

as_plain_columns <- function(columns) {
  is_classed <- vapply(columns, is.object, NA)
  if (any(is_classed)) {
    columns[is_classed] <- Map(as_plain_column, columns[is_classed], names(columns)[is_classed])
  }
  columns
}

# A response of raw bytes becomes integers, which every family knows.
as_plain_response <- function(columns) {
  lapply(as_plain_columns(columns), function(x) {
    if (is.raw(x)) structure(`storage.mode<-`(x, "integer"), were_bytes = TRUE) else x
  })
}

as_plain_column <- function(x, name) {
  check_class_is_loaded(x, name)
  if (inherits(x, c("factor", "Date", "POSIXt", "difftime", "integer64", "Surv"))) return(x)
  if (is_codes(x) || is_sparse(x)) return(x)
  # A data frame holds a matrix of bytes through I(), and doubles would be eight times as large.
  if (is.raw(x) && is.array(x) && identical(oldClass(x), "AsIs")) return(unclass(x))
  if (is.data.frame(x)) return(replace(x, TRUE, as_plain_columns(as.list(x))))
  if (is.list(x) && !inherits(x, "vctrs_rcrd")) return(x)
  converted_column(x, name)
}

converted_column <- function(x, name) {
  has_values <- is.atomic(x) && (!isS4(x) || converts_whole(x))
  convert <- switch(typeof(x), character = as.character, logical = as.logical, as.double)
  values <- if (has_values) tryCatch(convert(x), error = function(error) NULL)
  if (is.null(values) || length(values) != prod(dim(x) %||% length(x))) {
    abort_data(c(
      "Column {.var {name}} is a {.cls {class(x)[[1]]}}, which has no plain values.",
      i = "Convert it to numbers, strings or a factor."
    ))
  }
  values[is.na(x)] <- NA
  is_integer <- typeof(x) == "integer" && all(values == unclass(x), na.rm = TRUE)
  if (is_integer) storage.mode(values) <- "integer"
  unit <- if (inherits(x, "units")) as.character(units(x))
  structure(values, dim = dim(x), dimnames = dimnames(x), unit = unit)
}

# Without a method of its own, an S4 object would give only the first of its slots.
converts_whole <- function(x) {
  method <- methods::selectMethod("as.numeric", class(x), optional = TRUE)
  length(methods::slotNames(x)) == 1 || (isS4(method) && method@defined[[1]] != "ANY")
}

# Without their packages' methods, R itself takes these classes for other numbers than they are.
check_class_is_loaded <- function(x, name) {
  packages <- c(integer64 = "bit64", haven_labelled_spss = "haven")
  for (package in packages[names(packages) %in% class(x)]) {
    if (!isNamespaceLoaded(package)) abort_data("Load the {package} package to read {.var {name}}.")
  }
}

# Text that declares no encoding is UTF-8 if it can be, so that it means the same in any locale.
as_utf8 <- function(x) {
  is_undeclared <- if (!l10n_info()[["UTF-8"]]) Encoding(x) == "unknown" & validUTF8(x)
  if (any(is_undeclared)) Encoding(x[is_undeclared]) <- "UTF-8"
  enc2utf8(x)
}

# Returns the one spelling that each value has as a category.
category_text <- function(x) {
  if (inherits(x, "integer64") || !is.numeric(x)) return(respell(as_utf8(as.character(x))))
  text <- integer_text(x)
  replace(text, is.na(text), as.character(x[is.na(text)]))
}

# R writes a round double such as 100000 as "1e+05", in a factor's levels as in a file.
respell <- function(text) {
  places <- grep("e+", text, fixed = TRUE, useBytes = TRUE)
  if (length(places) == 0) return(text)
  pattern <- "^-?[1-9]([.][0-9]{0,9}[1-9])?e[+][01][0-9]$"
  places <- places[grepl(pattern, text[places], useBytes = TRUE)]
  digits <- integer_text(as.double(text[places]))
  replace(text, places[!is.na(digits)], digits[!is.na(digits)])
}

# Returns the decimal text of whole numbers, or of text that spells them; NA for anything else.
integer_text <- function(x) {
  if (!is.character(x)) {
    x <- as.double(x)
    return(ifelse(x == trunc(x) & abs(x) < 2^63, sprintf("%.0f", x + 0), NA_character_))
  }
  is_exact <- grepl("^(0|-?[1-9][0-9]{0,18})?$", x, useBytes = TRUE)
  replace(x, !is_exact, integer_text(suppressWarnings(as.double(x[!is_exact]))))
}
