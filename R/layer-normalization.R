#' Batch and layer normalization
#'
#' Both compute `(x - mean) / sqrt(variance + epsilon) * gamma + beta`, with a learned `gamma` and
#' `beta` for each position along `axis`. Layer normalization takes the mean and the variance along
#' that axis. Batch normalization takes them along all the others.
#'
#' Batch normalization uses the batch's statistics only in training. It then also moves the
#' variables `moving_mean` and `moving_variance` towards them, and uses those at other times. You
#' need do nothing for that: the updates run with any [minimize()] of a loss that depends on the
#' layer, and with every training step of an estimator. In eager mode they happen when the layer is
#' called. The stored statistics need a few times `1 / (1 - momentum)` steps to settle, so lower the
#' `momentum` for a short run. The variance is that of the batch itself, with no correction for
#' its size.
#'
#' @inheritParams layer_dense
#' @param x A tensor, or a model function's `features`. Leave it out to get the layer as a function,
#'   which uses the same weights each time. That of batch normalization also takes `training`.
#' @param axis A whole number: the axis of the features or channels, from 1 or back from -1.
#' @param momentum A number from 0 to 1: the share of the stored statistics that a step keeps.
#' @param epsilon A positive number.
#' @param center,scale Flags: whether there is a `beta`, and a `gamma`.
#' @param beta_initializer,gamma_initializer,moving_mean_initializer,moving_variance_initializer
#'   [Initializers][initializers], or their names.
#' @param beta_regularizer,gamma_regularizer [Regularizers][regularizer_l2] or `NULL`.
#' @param name A string. The default is `batch_normalization` or `layer_normalization`.
#' @param trainable A flag. If it is `FALSE`, batch normalization always uses its stored statistics.
#' @returns A tensor or, without `x`, a function of a tensor.
#' @examples
#' x <- cbind(c(1, 2, 3), c(10, 20, 60))
#' layer_batch_normalization(x, training = TRUE)
#' layer_layer_normalization(x)
#' @export
layer_batch_normalization <- function(x, axis = -1, momentum = 0.99, epsilon = 0.001, center = TRUE,
                                      scale = TRUE, beta_initializer = "zeros",
                                      gamma_initializer = "ones", moving_mean_initializer = "zeros",
                                      moving_variance_initializer = "ones", beta_regularizer = NULL,
                                      gamma_regularizer = NULL, name = NULL, trainable = TRUE,
                                      training = NULL) {
  check_number(momentum, min = 0, max = 1)
  check_training(training)
  options <- c(normalization_options(), list(
    momentum = momentum, first_mean = as_initializer(moving_mean_initializer),
    first_variance = as_initializer(moving_variance_initializer)
  ))
  check_string(name, allow_null = TRUE)
  home_for <- layer_home(name %||% "batch_normalization")
  usual_training <- training
  layer <- function(x, training = usual_training) {
    check_training(training)
    x <- as_float_tensor(x)
    is_on <- if (trainable) training %||% default_training() else FALSE
    if (is_tensor(is_on)) is_on <- op_reshape(as_tensor(is_on, "bool"), integer())
    home <- home_for(x)
    .Call(cpp_batch_normalization, home$graph, x, home$name, options, is_on)
  }
  if (missing(x)) layer else layer(x)
}

#' @rdname layer_batch_normalization
#' @export
layer_layer_normalization <- function(x, axis = -1, epsilon = 0.001, center = TRUE, scale = TRUE,
                                      beta_initializer = "zeros", gamma_initializer = "ones",
                                      beta_regularizer = NULL, gamma_regularizer = NULL,
                                      name = NULL, trainable = TRUE) {
  options <- normalization_options()
  layer <- simple_layer(cpp_layer_normalization, options, name, "layer_normalization")
  if (missing(x)) layer else layer(x)
}

# From the arguments of the layer that calls it.
normalization_options <- function(frame = parent.frame()) {
  axis <- frame$axis
  is_valid <- are_whole(axis) && length(axis) == 1 && axis != 0 && abs(axis) <= 8
  check_that(axis, is_valid, "one axis, counted from 1 or back from -1", "axis")
  check_number(frame$epsilon, above = 0, arg = "epsilon")
  list(
    axis = axis - (axis > 0), epsilon = frame$epsilon,
    gamma = layer_weight("gamma", frame, "scale"), beta = layer_weight("beta", frame, "center")
  )
}
