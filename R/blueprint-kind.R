# What a model remembers of a column, and how later values are held to that. `known` is from
# describe_feature().

describe_feature <- function(x) {
  is_text <- if (holds_text(x)) TRUE
  drop_null(list(levels = levels(x), is_text = is_text, time_unit = time_unit_of(x)))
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
