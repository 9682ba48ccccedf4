#' Layers that enlarge images
#'
#' Both take `x` of shape `(batch, height, width, channels)`, as a decoder or a generator does.
#'
#' `layer_conv_2d_transpose()` is the transpose of a [layer_conv_2d()] from its output to its input.
#' Its variables are `<name>/kernel`, of shape `(kernel_size, filters, channels)`, and
#' `<name>/bias`. `layer_upsampling_2d()` has no weights.
#'
#' @inheritParams layer_conv_2d
#' @param padding A string. With `"same"`, each side of the output is `strides` times the input's.
#'   `"valid"` adds as much as the kernel is wider than the stride.
#' @param name A string. The default is `conv2d_transpose` or `up_sampling2d`, then with `_1`, and
#'   so on.
#' @param size One or two whole numbers: the factors for the height and the width.
#' @param interpolation A string. `"nearest"` repeats each pixel. `"bilinear"` interpolates between
#'   the pixels' centres, as PyTorch does with `align_corners = False`.
#' @returns A tensor or, without `x`, a function of a tensor.
#' @examples
#' images <- op_ones(c(1, 7, 7, 8))
#' dim(layer_conv_2d_transpose(images, 4, 3, strides = 2, padding = "same"))
#' dim(layer_upsampling_2d(images, 3))
#' @export
layer_conv_2d_transpose <- function(x, filters, kernel_size, strides = 1, padding = "valid",
                                    dilation_rate = 1, activation = NULL, use_bias = TRUE,
                                    kernel_initializer = "glorot_uniform",
                                    bias_initializer = "zeros", kernel_regularizer = NULL,
                                    bias_regularizer = NULL, name = NULL, trainable = TRUE,
                                    kernel_constraint = NULL, bias_constraint = NULL) {
  check_size(filters)
  check_choice(padding, c("valid", "same"))
  options <- c(
    window_options(2, kernel_size, strides, dilation_rate, padding, activation),
    list(filters = filters, groups = 1, is_transposed = TRUE),
    kernel_and_bias()
  )
  layer <- simple_layer(cpp_convolution, options, name, "conv2d_transpose")
  if (missing(x)) layer else layer(x)
}

#' @rdname layer_conv_2d_transpose
#' @export
layer_upsampling_2d <- function(x, size = 2, interpolation = "nearest", name = NULL) {
  size <- as_window_sizes(size, 2)
  check_choice(interpolation, c("nearest", "bilinear"))
  stretch <- if (interpolation == "nearest") repeat_pixels else interpolate_pixels
  layer <- image_layer(name, "up_sampling2d", function(x, graph) {
    stretch(stretch(x, 2, size[[1]]), 3, size[[2]])
  })
  if (missing(x)) layer else layer(x)
}

# Returns the layer that applies `transform(x, graph)` to images, in the graph that is its home.
image_layer <- function(name, default_name, transform) {
  check_string(name, allow_null = TRUE)
  home_for <- layer_home(name %||% default_name)
  function(x) {
    x <- as_float_tensor(x)
    check_that(x, rank_of(x) == 4, "images of shape (batch, height, width, channels)", "x")
    home <- home_for(x)
    y <- transform(x, home$graph)
    .Call(cpp_graph_alias_if_free, y, home$name)
    y
  }
}

repeat_pixels <- function(x, axis, times) {
  op_gather(x, count_up(op_shape(x)[[axis]] * times, x) %/% times, axis)
}

interpolate_pixels <- function(x, axis, times) {
  size <- op_shape(x)[[axis]]
  places <- op_maximum((cast_to(count_up(size * times, x), "float64") + 0.5) / times - 0.5, 0)
  before <- cast_to(places, "int32")
  share <- pad_to_rank(cast_to(places - before, dtype_of(x)), rank_of(x) - axis + 1)
  after <- op_minimum(before + 1L, size - 1L)
  op_gather(x, before, axis) * (1 - share) + op_gather(x, after, axis) * share
}
