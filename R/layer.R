#' Dense and dropout layers
#'
#' `layer_dense()` computes `activation(x %*% kernel + bias)` over the last
#' dimension of `x`. Its variables are `<name>/kernel` and `<name>/bias`, and
#' hooks can fetch its output as `<name>`. `layer_dropout()` zeroes each element
#' with probability `rate` during training, and scales the rest to keep the mean.
#'
#' @param x A tensor, or a model function's `features`, which become the matrix of
#'   their columns. Leave it out to get the layer as a function, which uses the
#'   same weights each time it is called.
#' @param units A whole number: the size of the output's last dimension.
#' @param activation `NULL`, a function of one tensor, or a string: `"linear"`,
#'   `"relu"`, `"relu6"`, `"elu"`, `"selu"`, `"gelu"`, `"swish"`, `"silu"`,
#'   `"tanh"`, `"sigmoid"`, `"softplus"`, `"softsign"`, `"leaky_relu"`, `"softmax"` or
#'   `"log_softmax"`.
#' @param use_bias,trainable Flags.
#' @param kernel_initializer,bias_initializer [Initializers][initializers], or
#'   their names.
#' @param kernel_regularizer,bias_regularizer [Regularizers][regularizer_l2] or
#'   `NULL`.
#' @param kernel_constraint,bias_constraint [Constraints][constraints] or `NULL`.
#' @param name A string. The default is `dense`, then `dense_1`, and so on.
#' @param rate A number, at least 0 and below 1.
#' @param seed A whole number that fixes the masks by itself, or `NULL`.
#' @param training A flag or a bool tensor. The default is `TRUE` while an
#'   estimator trains and in a [monitor()]'s step, a [trainer()]'s `is_training` in its
#'   model, and `FALSE` anywhere else.
#' @returns A tensor or, without `x`, a function of a tensor.
#' @examples
#' with_graph(new_graph(), {
#'   placeholder(shape = c(NA, 4)) |>
#'     layer_dense(8, activation = "relu") |>
#'     layer_dropout(0.2) |>
#'     layer_dense(1)
#' })
#' @export
layer_dense <- function(x, units, activation = NULL, use_bias = TRUE,
                        kernel_initializer = "glorot_uniform", bias_initializer = "zeros",
                        kernel_regularizer = NULL, bias_regularizer = NULL, name = NULL,
                        trainable = TRUE,
                        kernel_constraint = NULL, bias_constraint = NULL) {
  check_size(units)
  options <- c(list(units = units, activation = as_activation(activation)), kernel_and_bias())
  layer <- dense_layer(options, name)
  if (missing(x)) layer else layer(x)
}

dense_layer <- function(options, name, kernel_name = "kernel", bias_name = "bias") {
  options$names <- list(kernel = kernel_name, bias = bias_name)
  simple_layer(cpp_dense, options, name, "dense")
}

#' @rdname layer_dense
#' @export
layer_dropout <- function(x, rate, seed = NULL, training = NULL) {
  check_number(rate, min = 0, below = 1)
  check_seed(seed)
  check_training(training)
  home_for <- layer_home(NULL)
  layer <- function(x) {
    x <- as_float_tensor(x)
    is_on <- training %||% default_training()
    if (isFALSE(is_on)) return(x)
    dropped <- .Call(cpp_dropout, home_for(x)$graph, x, rate, seed)
    if (isTRUE(is_on)) dropped else op_where(is_on, dropped, x)
  }
  if (missing(x)) layer else layer(x)
}

activation_ops <- c(
  relu = "Relu", relu6 = "Relu6", elu = "Elu", selu = "Selu", gelu = "Gelu", swish = "Swish",
  silu = "Swish", tanh = "Tanh", sigmoid = "Sigmoid", softplus = "Softplus", softmax = "Softmax",
  log_softmax = "LogSoftmax"
)

# NULL, the name of an engine op, or a function for the engine to call.
as_activation <- function(x, arg = "activation") {
  force(arg)
  x <- activation_name(x) %||% x
  if (is.function(x)) return(as_tensor_function(x, arg))
  if (is.null(x)) return(NULL)
  check_choice(x, c("linear", names(activation_ops), composed_activations), arg = arg)
  if (x %in% composed_activations) return(tf$nn[[x]])
  if (x != "linear") activation_ops[[x]]
}

composed_activations <- c("leaky_relu", "softsign")

# The name of a function that is one of `tf$nn`'s activations, or NULL.
activation_name <- function(x) {
  if (!is.function(x)) return(NULL)
  names <- intersect(c(names(activation_ops), composed_activations), names(tf$nn))
  Find(function(name) identical(x, tf$nn[[name]]), names)
}

as_tensor_function <- function(fn, arg) {
  check_function(fn, "x", arg = arg)
  force(arg)
  function(x) {
    y <- fn(x)
    if (!is_tensor(y)) abort_argument("{.arg {arg}} must return a tensor, not {describe(y)}.")
    y
  }
}
