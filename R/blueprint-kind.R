# What a model remembers of a column, and how later values are held to that. `known` is from
# describe_feature().

describe_feature <- function(x) {
  is_text <- holds_text(x)
  first <- if (is_text && !is.list(x)) as.vector(utils::head(x[!is.na(x)], 100))
  drop_null(list(
    levels = levels(x), is_text = if (is_text) TRUE, time_unit = time_unit_of(x),
    spells_numbers = if (length(first) > 0 && identical(integer_text(first), respell(first))) TRUE,
    is_int64 = if (inherits(x, "integer64")) TRUE, unit = attr(x, "unit", exact = TRUE),
    names = if (length(dim(x)) == 2) colnames(x)
  ))
}

# Returns a column in the units, and with its parts in the order, that the model knows.
conform_feature <- function(x, name, known) {
  if (length(known) == 0) return(x)
  unit <- attr(x, "unit", exact = TRUE)
  if (!is.null(unit) && !is.null(known$unit) && unit != known$unit) {
    abort_data("Column {.var {name}} is in {unit}, but the model was trained on {known$unit}.")
  }
  in_known_order(in_time_unit(x, name, known$time_unit), name, known$names)
}

in_known_order <- function(x, name, known) {
  own <- if (!is.null(known) && length(dim(x)) == 2) colnames(x)
  if (is.null(own) || identical(own, known) || length(known) == 1 && length(own) == 1) return(x)
  places <- match(as_utf8(known), as_utf8(own))
  if (!anyNA(places) && !anyDuplicated(places) && !anyDuplicated(own)) {
    return(x[, places, drop = FALSE])
  }
  problem <- cli::format_inline(
    "Column {.var {name}} has the parts {.val {own}}, but the model was trained on {.val {known}}."
  )
  if (any(places != seq_along(places), na.rm = TRUE)) abort_data("{problem}")
  if (length(own) == length(known)) warn_of_values(c(problem, i = "They are taken in order."))
  x
}

is_list_column <- function(x) is.list(x) && !inherits(x, c("POSIXlt", "data.frame"))

holds_text <- function(x) {
  if (is_list_column(x)) any(vapply(x, holds_labels, NA)) else is.character(x)
}

holds_labels <- function(x) is.factor(x) || holds_text(x)

knows_labels <- function(known) !is.null(known$levels) || isTRUE(known$is_text)

# Numbers and codes look alike to a model, so it would take one for the other without complaint.
check_same_kind <- function(x, name, known) {
  if (!knows_labels(known)) {
    if (!holds_labels(x)) return(invisible())
    abort_data("Column {.var {name}} holds labels, but the model was trained on numbers there.")
  }
  if (holds_labels(x) || all(is.na(unlist(x)))) return(invisible())
  abort_data(c(
    "Column {.var {name}} holds no labels, but the model was trained on a factor or strings there.",
    i = if (!is.null(known$levels)) "The model's labels are {.val {known$levels}}."
  ))
}

# As a category, the byte 16 is the text "10", which a model would take for the number 10.
# `byte_keys` name the features that were raw when the model first saw them.
check_same_spelling <- function(x, view, known, byte_keys) {
  if (is.null(known) || knows_labels(known) || identical(view[["type"]], "integer")) {
    return(invisible())
  }
  if (if (view$key %in% byte_keys) is.numeric(x) else is.raw(x)) {
    abort_data(c(
      "Column {.var {view$key}} must hold {if (is.raw(x)) 'numbers' else 'raw bytes'}, as it did in
       training.",
      i = "As categories, bytes and numbers are spelled differently."
    ))
  }
}

# "Date", "POSIXct", the units of a duration, or NULL.
time_unit_of <- function(x) {
  if (inherits(x, "difftime")) return(units(x))
  if (inherits(x, "Date")) "Date" else if (inherits(x, "POSIXt")) "POSIXct"
}

# Only durations are converted: a date is no instant without a time zone.
in_time_unit <- function(x, name, unit) {
  own <- if (!is.null(unit)) time_unit_of(x)
  if (is.null(own) || own == unit) return(x)
  classes <- ifelse(c(own, unit) %in% c("Date", "POSIXct"), c(own, unit), "difftime")
  if (all(classes == "difftime")) return(`units<-`(x, unit))
  abort_data("Column {.var {name}} is a {.cls {classes[[1]]}}, but the model was trained on a
              {.cls {classes[[2]]}} there.")
}

# Returns a feature's type and the shape of its rows, as one string that a checkpoint can hold.
prototype_of <- function(x) {
  if (is.data.frame(x)) x <- as.matrix(x)
  shape <- dim(x)[-1]
  if (is_list_column(x)) {
    shape <- max(lengths(x), 1)
    x <- if (length(x) > 0) x[[which.max(lengths(x))]]
  }
  type <- if (holds_labels(x)) "character" else if (is.object(x)) "double" else typeof(x)
  paste(c(type, shape), collapse = " ")
}
