#' Move variables by gradients of your own
#'
#' The second half of [minimize()], for a step that changes its gradients, or sums several, before
#' it applies them. The optimizer's clipping, accumulation and averaging act as usual, as do
#' constraints and the statistics of batch normalization. Regularizers do not: add their penalties
#' to the loss before you take its [gradients()].
#'
#' @param optimizer An [optimizer][optimizers].
#' @param grads A tensor, or a list with a tensor or `NULL` for each variable. A variable with
#'   `NULL` stays as it is. If both lists have names, they must be the same.
#' @param variables A variable or a list of them.
#' @returns In a graph, the operation that takes the step. In eager mode the step is taken at once.
#' @examples
#' w <- variable(c(1, -2))
#' slopes <- gradients(sum(w^2), w)
#' apply_gradients(optimizer_sgd(0.1), lapply(slopes, sign), w)
#' w
#' @export
apply_gradients <- function(optimizer, grads, variables) {
  check_inherits(optimizer, "tenterhook_optimizer", "an optimizer")
  variables <- as_tensor_list(variables)
  check_given(grads)
  if (!is_bare_list(grads)) grads <- list(grads)
  if (length(grads) != length(variables)) {
    abort_argument(
      "{.arg grads} has {length(grads)} element{?s}, but {.arg variables} has {length(variables)}."
    )
  }
  if (!is.null(names(grads)) && !is.null(names(variables)) &&
        any(names(grads) != names(variables))) {
    abort_argument("{.arg grads} and {.arg variables} must have the same names, in the same order.")
  }
  if (length(drop_null(grads)) == 0) abort_argument("{.arg grads} has no gradient.")
  if (anyDuplicated(vapply(variables, serial_of, 0))) {
    abort_argument("{.arg variables} has a variable twice. Add up its gradients.")
  }
  grads <- Map(as_gradient_of, grads, variables)
  rate <- optimizer$learning_rate
  if (is_tensor(rate)) optimizer$learning_rate <- as_tensor(rate)
  graph <- .Call(cpp_tensor_graph, variables[[1]])
  as_operation(.Call(cpp_apply_gradients, graph, optimizer, grads, variables))
}

serial_of <- function(x) max(.Call(cpp_tensor_history, x))

as_gradient_of <- function(gradient, variable) {
  if (is.null(gradient)) return(NULL)
  gradient <- as_tensor(gradient, dtype_of(variable), variable, "grads")
  if (rank_of(gradient) != rank_of(variable) || any(dim(gradient) != dim(variable), na.rm = TRUE)) {
    abort_argument("{.var {variable$name}} has shape {format_shape(dim(variable))}, but its gradient
                    has {format_shape(dim(gradient))}.")
  }
  # In a graph, the loop's guard of the loss does this.
  if (is_eager(gradient) && !as.logical(op_all(op_isfinite(gradient)))) {
    abort_as("nan_loss", "The gradient of {.var {variable$name}} is NaN or infinite, so no variable
                          was changed.")
  }
  if (anyNA(dim(gradient))) build_op("ReshapeLike", list(gradient, variable)) else gradient
}
