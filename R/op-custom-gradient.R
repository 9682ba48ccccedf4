#' Give a function a gradient of your own
#'
#' For a formula that is steadier than the automatic one, or for a gradient that is not the true one
#' on purpose, as in a straight-through estimator.
#'
#' `f` must get every trainable variable that it uses as an argument. The gradient's function is
#' called once, on a tensor with no value, even in eager mode, so it must consist of ops. Gradients
#' of that gradient are automatic.
#'
#' @param f A function of one or more tensors. It returns a list of its result, a tensor, and of a
#'   function. That takes `upstream`, the gradient of the result, and returns the gradient of each
#'   argument: a tensor, or a list in which `NULL` stands for zeros.
#' @returns A function with the arguments of `f`, which returns the result alone.
#' @examples
#' round_through <- op_custom_gradient(function(x) list(round(x), function(upstream) upstream))
#' x <- constant(c(0.2, 1.7))
#' gradients(sum(round_through(x)^2), x)
#' @export
op_custom_gradient <- function(f) {
  check_function(f)
  function(...) {
    # The copies set apart what `f` gets as an argument from what it finds elsewhere.
    xs <- lapply(list(...), op_identity)
    if (length(xs) == 0) abort_argument("A function with a custom gradient needs an argument.")
    made <- do.call("f", xs)
    is_valid <- is_bare_list(made) && length(made) == 2 && is_tensor(made[[1]]) &&
      is.function(made[[2]])
    check_that(made, is_valid, "a list of a tensor and a function", "f()")
    y <- as_tensor(made[[1]])
    hidden <- .Call(cpp_variables_beside, y, xs)
    if (length(hidden) > 0) {
      abort_argument(c(
        "{.arg f} uses the variable{?s} {.var {hidden}}, which would get no gradient.",
        i = "Pass each variable as an argument."
      ))
    }
    traced <- if (is_eager(y)) trace_eager_rule(made[[2]], y, xs) else trace_rule(made[[2]], y, xs)
    inputs <- c(list(y), unname(xs), traced$imported)
    .Call(cpp_apply_traced, "CustomGradient", inputs, traced, list())[[1]]
  }
}

trace_rule <- function(rule, y, xs) {
  upstream <- parameter_like(y)
  found <- if ("upstream" %in% names(formals(rule))) rule(upstream = upstream) else rule(upstream)
  if (!is_bare_list(found)) found <- list(found)
  if (length(found) != length(xs)) {
    abort_argument(
      "The gradient's function must return {length(xs)} gradient{?s}, not {length(found)}."
    )
  }
  results <- Map(function(gradient, x) {
    gradient <- as_tensor(gradient %||% 0, dtype_of(x), arg = "gradient")
    sizes <- utils::tail(dim(x), rank_of(gradient))
    fits <- rank_of(gradient) <= rank_of(x) &&
      all(dim(gradient) == sizes | dim(gradient) == 1, na.rm = TRUE)
    check_that(gradient, fits, paste("a tensor of shape", format_shape(dim(x))), "gradient")
    build_op("BroadcastLike", list(gradient, as_tensor(x)))
  }, found, xs)
  list(start = upstream, parameters = list(upstream), results = list(rule = unname(results)))
}

# Builds the rule in a graph of its own, in which a parameter stands for each eager tensor that it
# reads. A constant would do for the first gradient, but would cut off the second.
trace_eager_rule <- function(rule, y, xs) {
  imported <- parameters <- list()
  outer <- the$import_eager
  on.exit(the$import_eager <- outer)
  the$import_eager <- function(x) {
    imported <<- c(imported, list(x))
    parameters <<- c(parameters, list(parameter_like(x)))
    parameters[[length(parameters)]]
  }
  traced <- with_graph(new_graph(), trace_rule(rule, y, xs))
  traced$parameters <- c(traced$parameters, parameters)
  c(traced, list(imported = imported))
}
