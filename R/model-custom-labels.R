# A model function gets several responses as one matrix of labels, with the codes of any factors in
# it. The blueprint's `parts` say which columns each response has, so that `labels$name` finds them.

model_fn_response <- function() new_response("tenterhook_own_labels")

# Returns what learn_levels() and encode_labels() take as their column.
column_of_labels <- function(response, input) {
  has_parts <- inherits(response, "tenterhook_own_labels") && length(input$response) > 1
  if (has_parts) list(parts = input$response) else response_column(input)
}

#' @export
learn_levels.tenterhook_own_labels <- function(response, column) { # nolint
  if (is.null(column[["parts"]])) return(NextMethod())
  list(parts = lapply(column$parts, function(x) {
    list(
      levels = if (is.factor(x) || (is.character(x) && !is_codes(x))) levels(as_labels(x)),
      width = NCOL(x)
    )
  }))
}

#' @export
encode_labels.tenterhook_own_labels <- function(response, column, seen) { # nolint
  given <- column[["parts"]]
  if (is.null(given)) return(NextMethod())
  known <- seen[["parts"]]
  if (length(known) == length(given) && setequal(names(known), names(given))) {
    given <- given[names(known)]
  }
  if (length(known) > 0 && length(known) != length(given)) {
    abort_data("The model has the responses {.var {names(known)}}, not {.var {names(given)}}.")
  }
  numbers <- Map(function(x, name, levels) {
    if (is.null(levels)) return(as_numbers(x, name))
    encode_response(list(name = name, values = x), list(levels = levels))$values
  }, given, names(given), lapply(seq_along(given), function(i) known[[i]]$levels))
  whole <- list(name = toString(names(given)), values = do.call(cbind, unname(numbers)))
  encode_response(whole, seen[names(seen) != "parts"])
}

# Returns a batch's labels, which know their parts, or NULL.
custom_labels <- function(batch) {
  labels <- batch_targets(batch)$labels
  if (!is.null(labels)) attr(labels, "parts") <- batch$blueprint$labels[["parts"]]
  labels
}

has_part <- function(x, name) is_string(name) && name %in% names(attr(x, "parts"))

part_of <- function(labels, name) {
  parts <- attr(labels, "parts")
  widths <- vapply(parts, `[[`, 0, "width")
  x <- labels[, sum(widths[seq_len(match(name, names(parts)) - 1)]) + seq_len(widths[[name]])]
  if (is.null(parts[[name]]$levels)) x else cast_to(x, "int32")
}
