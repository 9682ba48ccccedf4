#' Placeholders, constants and variables
#'
#' The tensors from which a graph starts. `a[i, j, k]` in R is element
#' `(i, j, k)` of the tensor, and a vector of one element is a scalar. Doubles
#' become float32, integers int32 and logicals bool, unless `dtype` says
#' otherwise.
#'
#' `global_step()` is the int64 count of training steps. The training loop
#' advances it, once a step; [minimize()] does not. In eager mode it is that of the
#' [monitor()] that ran last.
#'
#' @param dtype A dtype from [tf], or its name.
#' @param shape A numeric vector of dimensions. In a placeholder, `NA` is a
#'   dimension that may differ from run to run, and `NULL` is a scalar.
#' @param name A string, or `NULL` for an automatic name. A name that is taken
#'   gets a number after it.
#' @param value A numeric, logical or character vector or array.
#' @param initial_value Numbers or logicals, a tensor, or an [initializer][initializers]
#'   together with `shape`.
#' @param trainable A flag: whether [minimize()] changes the variable by default.
#' @param regularizer A [regularizer][regularizer_l2] or `NULL`.
#' @param constraint A [constraint][constraints] or `NULL`.
#' @returns A tensor. `global_variables_initializer()` returns an operation that
#'   sets every variable made so far to a new initial value.
#' @examples
#' graph <- new_graph()
#' with_graph(graph, {
#'   x <- placeholder(shape = c(NA, 2), name = "x")
#'   w <- variable(initializer_ones(), shape = c(2, 1), name = "w")
#'   y <- op_matmul(x, w) + constant(10)
#' })
#' new_session(graph)$run(y, feed_dict = list(x = rbind(1:2, 3:4)))
#'
#' with_graph(graph, {
#'   step <- global_step()
#'   start_again <- global_variables_initializer()
#' })
#' session <- new_session(graph)
#' session$assign("global_step", 5)
#' session$run(list(step = step, start_again))$step
#' @export
placeholder <- function(dtype = tf$float32, shape = NULL, name = NULL) {
  check_string(name, allow_null = TRUE)
  if (executing_eagerly()) {
    problem <- c("A placeholder needs a graph.", i = "In eager mode, pass the value itself.")
    abort_as("invalid_argument", problem, needs_graph = TRUE)
  }
  .Call(
    cpp_placeholder, current_graph(), as_dtype_name(dtype), as_shape(shape, allow_unknown = TRUE),
    name %||% "Placeholder"
  )
}

#' @rdname placeholder
#' @export
constant <- function(value, dtype = NULL, name = NULL) {
  if (is.character(value)) {
    if (!is.null(dtype)) as_dtype_name(dtype, "string")
    column <- view_words(value, "value", "string")
    strings <- .Call(cpp_string_constant, current_graph(), column$values, column$dictionary)
    return(named(strings, name))
  }
  check_plain_numbers(value)
  dtype <- as_dtype_name(dtype %||% default_dtype(value), arg = "dtype")
  named(note_constant(.Call(cpp_constant, current_graph(), value, dtype)), name)
}

#' @rdname placeholder
#' @export
variable <- function(initial_value, shape = NULL, dtype = NULL, name = NULL, trainable = TRUE,
                     regularizer = NULL, constraint = NULL) {
  check_string(name, allow_null = TRUE)
  check_flag(trainable)
  name <- name %||% "Variable"
  if (!is_eager(initial_value)) check_can_make_weights()
  if (inherits(initial_value, "tenterhook_initializer")) {
    options <- weight_options(initial_value, regularizer, trainable, constraint = constraint)
    dtype <- as_dtype_name(dtype %||% "float32", arg = "dtype")
    return(.Call(cpp_weight, current_graph(), name, dtype, as_shape(shape), options))
  }
  if (!is.null(shape) || !is.null(regularizer)) {
    abort_argument("{.arg shape} and {.arg regularizer} go only with an initializer.")
  }
  if (!is.null(dtype)) dtype <- as_dtype_name(dtype)
  role <- if (trainable) "trainable" else "state"
  constrain <- as_constraint(constraint)
  made <- .Call(cpp_variable, as_tensor(initial_value, dtype), name, role)
  if (!is.null(constrain)) .Call(cpp_constrain, made, constrain)
  made
}

#' @rdname placeholder
#' @export
global_step <- function() .Call(cpp_graph_global_step, current_graph())

#' @rdname placeholder
#' @export
global_variables_initializer <- function() {
  if (executing_eagerly()) abort_argument("An eager variable is initialised when it is made.")
  .Call(cpp_graph_initializer, current_graph())
}

#' Gradients
#'
#' @param y A floating-point tensor. If it has several elements, their sum is
#'   differentiated.
#' @param xs A tensor or a list of tensors.
#' @returns A list like `xs` of the gradients, as tensors, with `NULL` where `y`
#'   does not depend on that element.
#' @examples
#' graph <- new_graph()
#' slopes <- with_graph(graph, {
#'   x <- constant(c(1, 2, 3))
#'   gradients(sum(x^2), list(x = x))
#' })
#' new_session(graph)$run(slopes)
#' @export
gradients <- function(y, xs) {
  check_tensor(y)
  xs <- as_tensor_list(xs)
  warn_of_lost_gradient(y, xs)
  stats::setNames(.Call(cpp_gradients, y, xs), names(xs))
}
