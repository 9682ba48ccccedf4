#' Change variables
#'
#' These return operations: they have no value, and act when they are fetched.
#' Within one run every tensor is computed from the variables as they were, the
#' operations then act in the order in which they were made, and a variable that
#' is fetched shows its new value. In [eager mode][executing_eagerly] they act at once.
#'
#' So an assignment undoes any earlier write to its variable in the same run, such as that of
#' [minimize()]. Two writes to one variable in a run give a warning, unless both only add or
#' subtract. To clip weights after each step, assign them in a hook's `after_run`.
#'
#' In [evaluate()] and `predict()` a write lasts until the call ends, and leaves the estimator as
#' it was.
#'
#' @param variable A tensor from [variable()].
#' @param value A tensor or an R value of the variable's shape.
#' @param ... Operations, or lists of them.
#' @returns An operation. That of `op_group()` runs all its arguments.
#' @examples
#' graph <- new_graph()
#' with_graph(graph, {
#'   done <- variable(0, trainable = FALSE)
#'   left <- variable(10, trainable = FALSE)
#'   tick <- op_group(op_assign_add(done, 1), op_assign_sub(left, 1))
#'   reset <- op_assign(done, 0)
#' })
#' session <- new_session(graph)
#' session$run(list(done = done, left = left, tick))[c("done", "left")]
#' session$run(list(done = done, reset))$done
#' @export
op_assign <- function(variable, value) {
  as_operation(build_op("Assign", assignment_inputs(variable, value)))
}

#' @rdname op_assign
#' @export
op_assign_add <- function(variable, value) {
  as_operation(build_op("AssignAdd", assignment_inputs(variable, value)))
}

#' @rdname op_assign
#' @export
op_assign_sub <- function(variable, value) {
  op_assign_add(variable, op_negative(assignment_inputs(variable, value)[[2]]))
}

assignment_inputs <- function(variable, value) {
  check_tensor(variable)
  dtype <- if (!is_tensor(value)) dtype_of(variable)
  list(variable, as_tensor(value, dtype, beside = variable))
}

#' @rdname op_assign
#' @export
op_group <- function(...) {
  as_operation(build_op("Group", as_tensor_list(c(list(), ...), arg = "...")))
}
