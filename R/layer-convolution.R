convolution_layer <- function(rank) {
  force(rank)
  function(x, filters, kernel_size, strides = 1, padding = "valid", dilation_rate = 1,
           activation = NULL, use_bias = TRUE, kernel_initializer = "glorot_uniform",
           bias_initializer = "zeros", kernel_regularizer = NULL, bias_regularizer = NULL,
           name = NULL, trainable = TRUE, groups = 1, kernel_constraint = NULL,
           bias_constraint = NULL) {
    check_size(filters)
    check_size(groups)
    check_that(
      filters, filters %% groups == 0, paste("a multiple of the", groups, "groups"), "filters"
    )
    check_choice(padding, c("valid", "same", if (rank == 1) "causal"))
    options <- c(
      window_options(rank, kernel_size, strides, dilation_rate, padding, activation),
      list(filters = filters, groups = groups, is_transposed = FALSE),
      kernel_and_bias()
    )
    layer <- simple_layer(cpp_convolution, options, name, paste0("conv", rank, "d"))
    if (missing(x)) layer else layer(x)
  }
}

window_options <- function(rank, kernel_size, strides, dilation_rate, padding, activation) {
  list(
    kernel_size = as_window_sizes(kernel_size, rank),
    window = list(
      strides = as_window_sizes(strides, rank), dilations = as_window_sizes(dilation_rate, rank),
      padding = padding
    ),
    activation = as_activation(activation)
  )
}

as_window_sizes <- function(x, rank, arg = caller_arg(x)) {
  check_given(x, arg)
  sizes <- if (is_bare_list(x)) unlist(x) else x
  is_valid <- are_whole(sizes) && length(sizes) %in% c(1, rank) &&
    all(sizes >= 1 & sizes <= .Machine$integer.max)
  what <- paste0("one positive whole number", if (rank > 1) paste0(", or ", rank, " of them"))
  check_that(x, is_valid, what, arg)
  rep_len(as.integer(sizes), rank)
}

#' Convolution layers
#'
#' Each filter slides over the positions of `x` and takes a weighted sum of a window of them, in
#' all channels. Channels come last:
#'
#' | Layer | Shape of `x` |
#' |---|---|
#' | `layer_conv_1d()` | `(batch, steps, channels)` |
#' | `layer_conv_2d()` | `(batch, height, width, channels)` |
#' | `layer_conv_3d()` | `(batch, depth, height, width, channels)` |
#'
#' The variables are `<name>/kernel`, of shape `(kernel_size, channels / groups, filters)`, and
#' `<name>/bias`. Hooks can fetch the output as `<name>`.
#'
#' @inheritParams layer_dense
#' @param x A tensor. Leave it out to get the layer as a function, which uses the same weights each
#'   time it is called.
#' @param filters A whole number: the channels of the output.
#' @param kernel_size,strides,dilation_rate Whole numbers, one for all dimensions of positions or
#'   one for each: the window's size, the distance between windows, and the distance between the
#'   positions in a window.
#' @param padding A string. With `"valid"`, every window lies within the input. `"same"` adds zeros
#'   on both sides, any odd one at the end, to give `ceiling(size / strides)` outputs. In one
#'   dimension, `"causal"` adds them at the start, so that no output depends on a later step.
#' @param groups A whole number that divides the channels and the filters. Each group of filters
#'   sees only its own group of channels. As many groups as channels make a depthwise convolution.
#' @param name A string. The default is, for example, `conv2d`, then `conv2d_1`, and so on.
#' @returns A tensor or, without `x`, a function of a tensor.
#' @seealso [layer_max_pooling_2d()], and `vignette("networks")`.
#' @examples
#' with_graph(new_graph(), {
#'   placeholder(shape = c(NA, 28, 28, 1)) |>
#'     layer_conv_2d(32, 3, activation = "relu") |>
#'     layer_max_pooling_2d() |>
#'     layer_conv_2d(64, 3, strides = 2, padding = "same")
#' })
#'
#' # A sequence of 20 steps, and a clip of 10 frames.
#' dim(layer_conv_1d(op_ones(c(1, 20, 3)), filters = 8, kernel_size = 5))
#' dim(layer_conv_3d(op_ones(c(1, 10, 16, 16, 3)), filters = 8, kernel_size = 3))
#' @export
layer_conv_2d <- convolution_layer(2)

#' @rdname layer_conv_2d
#' @export
layer_conv_1d <- convolution_layer(1)

#' @rdname layer_conv_2d
#' @export
layer_conv_3d <- convolution_layer(3)
