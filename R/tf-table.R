# Tables of names, and the dtypes that the `tf` table holds.

# `label` is how the user reaches the table. A plain list among `members` becomes a table too.
new_table <- function(members, label, title = "names") {
  for (name in names(members)) {
    if (!is_bare_list(members[[name]])) next
    members[[name]] <- new_table(members[[name]], paste0(label, "$", name))
  }
  structure(members, class = "tenterhook_table", label = label, title = title)
}

#' @export
`$.tenterhook_table` <- function(x, name) {
  if (!name %in% names(x)) abort_no_member(attr(x, "label"), name, names(x))
  .subset2(x, name)
}

#' @export
`[[.tenterhook_table` <- function(x, i, ...) {
  if (is_string(i) && !i %in% names(x)) abort_no_member(attr(x, "label"), i, names(x))
  .subset2(x, i)
}

# Names that scripts often use, and for which the nearest spelling would mislead.
tf_substitutes <- c(
  "tf$Session" = "new_session", "tf$InteractiveSession" = "new_session", "tf$Graph" = "new_graph"
)

abort_no_member <- function(label, name, known) {
  instead <- unname(tf_substitutes[paste0(label, "$", name)])
  abort_as("not_found", c(
    "{.code {label}${name}} does not exist in tenterhook.",
    i = if (is.na(instead)) {
      "The nearest name{?s} {?is/are} {.code {nearest_members(name, known)}}."
    } else {
      "Use {.fn {instead}}."
    }
  ))
}

nearest_members <- function(name, known) {
  utils::head(known[order(utils::adist(name, known, ignore.case = TRUE))], 3)
}

#' @export
print.tenterhook_table <- function(x, ...) {
  cat(strwrap(paste0("Available ", attr(x, "title"), ": ", toString(names(x)))), sep = "\n")
  invisible(x)
}

dtype_names <- c("bool", "int32", "int64", "float32", "float64", "string")

float_dtypes <- c("float32", "float64")

new_dtype <- function(name) structure(list(name = name), class = "tenterhook_dtype")

#' @export
print.tenterhook_dtype <- function(x, ...) {
  print_summary(paste("dtype", x$name))
  invisible(x)
}

as_dtype_name <- function(x, allowed = setdiff(dtype_names, "string"),
                          arg = caller_arg(x)) {
  check_given(x, arg)
  name <- if (inherits(x, "tenterhook_dtype")) x$name else x
  check_choice(name, allowed, arg = arg)
  name
}
