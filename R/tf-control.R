# The engine orders a step by itself, so all that a dependency can add is more work for a train op.
tf_control_dependencies <- function(control_inputs) {
  check_given(control_inputs)
  operations <- as_tensor_list(control_inputs %||% list(), "control_inputs")
  structure(list(operations = operations), class = "tenterhook_control_dependencies")
}

#' @export
with.tenterhook_control_dependencies <- function(data, expr, ...) {
  check_dots_unused(...)
  notes <- the$graph$.notes
  if (is.null(notes) || length(data$operations) == 0) return(invisible(expr))
  outer <- notes$control
  on.exit(notes$control <- outer)
  control <- notes$control <- new.env(parent = emptyenv())
  control$operations <- c(outer$operations, data$operations)
  force(expr)
  if (!isTRUE(control$is_used)) {
    abort_as("unavailable", c(
      "Control dependencies act only on an optimizer's {.fn $minimize}, and this block has none.",
      i = "To run operations together, use {.fn tf$group}."
    ))
  }
  if (!is.null(outer)) outer$is_used <- TRUE
  invisible(expr)
}

with_control_inputs <- function(step) {
  control <- the$graph$.notes$control
  if (is.null(control)) return(step)
  control$is_used <- TRUE
  rlang::exec(op_group, step, !!!control$operations)
}

#' @export
print.tenterhook_control_dependencies <- function(x, ...) {
  print_summary(paste("control dependencies on", length(x$operations), "operation(s)"))
  invisible(x)
}
