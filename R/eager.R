#' Eager mode
#'
#' Outside [with_graph()] and model functions, the functions that would build a graph
#' compute at once. `as.array()`, `as.matrix()`, `as.double()`, `as.integer()` and
#' `as.logical()` read the result, so a condition is `if (as.logical(x > 0))`. It is for
#' trying things out, and for steps that need R's control flow: every op costs an R call,
#' so a graph trains far faster.
#'
#' * A tensor keeps the history of how it was computed, so [gradients()] and
#'   [minimize()] need no tape. [op_stop_gradient()] drops that history, and so does
#'   assigning the tensor to a variable or reading it. Do one of these with a running
#'   total, or it holds every step in memory.
#' * R's functions that need numbers, such as `sd()` and `solve()`, read the tensor too. If their
#'   result may be part of what [gradients()] or [minimize()] then differentiates, you get a
#'   warning. There is none for a tensor that you read yourself, as in `sd(as.array(x))`.
#' * An op reads a variable as it is at that moment. A later assignment changes neither
#'   the result nor its gradients.
#' * `layer_dense(x, ...)` makes new weights on each call. To train a layer, make it once
#'   without `x`, and call the function that you get.
#' * An optimizer is only a description, so its state, such as momentum, is kept with each
#'   variable. Two optimizers of one kind share it, and a new one does not reset it. A
#'   [schedule][schedules] counts the variable's updates.
#' * Minimizing a loss that is not finite is an error, and changes nothing.
#' * Random numbers follow `set.seed()`, and a metric covers only its own arguments.
#' * There are no placeholders. The only collections are those of the variables, which
#'   list every one that R has not yet freed.
#' * In a graph, an eager tensor is a constant. An eager variable is refused there.
#'
#' [monitor()] runs an eager step with hooks and checkpoints.
#'
#' @returns A flag.
#' @examples
#' executing_eagerly()
#' x <- constant(c(1, 2, 3))
#' gradients(sum(x^2), x)
#'
#' w <- variable(0)
#' for (i in 1:30) minimize(optimizer_sgd(0.25), (w - 3)^2)
#' as.double(w)
#' @export
executing_eagerly <- function() is.null(the$graph)

eager_graph <- function() the$eager_graph %||% (the$eager_graph <- .Call(cpp_eager_graph))

is_eager <- function(x) is_tensor(x) && .Call(cpp_tensor_is_eager, x)

eager_value <- function(x) {
  if (!.Call(cpp_tensor_is_eager, x)) {
    abort_argument(c(
      "A tensor has no value until its graph runs.",
      i = "Fetch it in a hook or a session, or change its dtype with {.fn op_cast}."
    ))
  }
  .Call(cpp_eager_value, if (.Call(cpp_tensor_info, x)$op == "Summary") op_identity(x) else x)
}

values_of <- function(x) eager_value(if (is_features(x)) features_matrix(x) else x)

# An eager operation has acted already, so there is nothing to show.
as_operation <- function(operation) if (is_eager(operation)) invisible(operation) else operation

#' @rawNamespace S3method(as.array, tenterhook_features, as.array.tenterhook_tensor)
#' @export
as.array.tenterhook_tensor <- function(x, ...) {
  check_dots_unused(...)
  converted_values(x, parent.frame())
}

# Returns the values for a method of conversion, which was called from the frame `caller`.
converted_values <- function(x, caller) {
  values <- values_of(x)
  # Searching the stack takes longer than the reading, and only a package's function needs it.
  if (isNamespace(parent.env(caller)) && is.double(values) && is_tensor(x)) {
    note_conversion(x, converting_function(sys.nframe()))
  }
  values
}

#' @export
as.vector.tenterhook_tensor <- function(x, mode = "any") {
  if (mode == "list") as.list(x) else as.vector(as.array(x), mode)
}

#' @rawNamespace S3method(as.matrix, tenterhook_features, as.matrix.tenterhook_tensor)
#' @export
as.matrix.tenterhook_tensor <- function(x, ...) as.matrix(as.array(x, ...))

#' @rawNamespace S3method(as.double, tenterhook_features, as.double.tenterhook_tensor)
#' @export
as.double.tenterhook_tensor <- function(x, ...) {
  check_dots_unused(...)
  values <- converted_values(x, parent.frame())
  as.double(values)
}

# Whole numbers, flags and text have no gradient to lose.
flat_values <- function(x, ...) {
  check_dots_unused(...)
  as.vector(eager_value(x))
}

#' @export
as.integer.tenterhook_tensor <- function(x, ...) as.integer(flat_values(x, ...))

#' @export
as.logical.tenterhook_tensor <- function(x, ...) as.logical(flat_values(x, ...))

#' @export
as.character.tenterhook_tensor <- function(x, ...) {
  if (is_eager(x)) as.character(flat_values(x, ...)) else format(x)
}
