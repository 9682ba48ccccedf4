pooling_layer <- function(kind, rank) {
  force(kind)
  force(rank)
  function(x, pool_size = 2, strides = NULL, padding = "valid", name = NULL) {
    sizes <- as_window_sizes(pool_size, rank)
    check_choice(padding, c("valid", "same"))
    window <- list(
      sizes = sizes, strides = if (is.null(strides)) sizes else as_window_sizes(strides, rank),
      padding = padding
    )
    layer <- pool_over(window, kind, name)
    if (missing(x)) layer else layer(x)
  }
}

global_pooling_layer <- function(kind, rank) {
  # To the engine, a size of 0 is the whole dimension.
  window <- list(sizes = integer(rank), strides = rep(1L, rank), padding = "valid")
  force(kind)
  function(x, name = NULL) {
    layer <- pool_over(window, kind, name, "global_")
    if (missing(x)) layer else layer(x)
  }
}

pool_over <- function(window, kind, name, prefix = "") {
  options <- list(op = c(max = "MaxPool", average = "AveragePool")[[kind]], window = window)
  default_name <- paste0(prefix, kind, "_pooling", length(window$sizes), "d")
  simple_layer(cpp_pooling, options, name, default_name)
}

#' Pooling layers
#'
#' The maximum or the mean of each window of positions, in each channel. `x` has the shape that the
#' [convolution][layer_conv_2d] of as many dimensions takes. A global pooling covers all positions,
#' and gives shape `(batch, channels)`.
#'
#' Padding is never part of a maximum or a mean. Of equal maxima, the first gets the gradient.
#'
#' @param x A tensor. Leave it out to get the layer as a function.
#' @param pool_size,strides Whole numbers, one for all dimensions of positions or one for each: the
#'   window's size, and the distance between windows, which is by default that size.
#' @param padding A string. With `"valid"`, every window lies within the input. `"same"` gives
#'   `ceiling(size / strides)` outputs.
#' @param name A string, by which hooks can fetch the output. The default is, for example,
#'   `max_pooling2d`.
#' @returns A tensor or, without `x`, a function of a tensor.
#' @examples
#' steps <- array(c(1, 5, 2, 4, 3, 9), c(1, 6, 1))
#' as.array(layer_max_pooling_1d(steps))[1, , 1]
#' as.array(layer_average_pooling_1d(steps))[1, , 1]
#' layer_global_max_pooling_1d(steps)
#' layer_global_average_pooling_1d(steps)
#'
#' images <- op_ones(c(1, 8, 8, 3))
#' dim(images |> layer_max_pooling_2d() |> layer_average_pooling_2d())
#' dim(layer_global_max_pooling_2d(images) + layer_global_average_pooling_2d(images))
#'
#' clips <- op_ones(c(1, 4, 8, 8, 3))
#' dim(clips |> layer_max_pooling_3d() |> layer_average_pooling_3d())
#' dim(layer_global_max_pooling_3d(clips) + layer_global_average_pooling_3d(clips))
#' @export
layer_max_pooling_2d <- pooling_layer("max", 2)

#' @rdname layer_max_pooling_2d
#' @export
layer_max_pooling_1d <- pooling_layer("max", 1)

#' @rdname layer_max_pooling_2d
#' @export
layer_max_pooling_3d <- pooling_layer("max", 3)

#' @rdname layer_max_pooling_2d
#' @export
layer_average_pooling_1d <- pooling_layer("average", 1)

#' @rdname layer_max_pooling_2d
#' @export
layer_average_pooling_2d <- pooling_layer("average", 2)

#' @rdname layer_max_pooling_2d
#' @export
layer_average_pooling_3d <- pooling_layer("average", 3)

#' @rdname layer_max_pooling_2d
#' @export
layer_global_max_pooling_1d <- global_pooling_layer("max", 1)

#' @rdname layer_max_pooling_2d
#' @export
layer_global_max_pooling_2d <- global_pooling_layer("max", 2)

#' @rdname layer_max_pooling_2d
#' @export
layer_global_max_pooling_3d <- global_pooling_layer("max", 3)

#' @rdname layer_max_pooling_2d
#' @export
layer_global_average_pooling_1d <- global_pooling_layer("average", 1)

#' @rdname layer_max_pooling_2d
#' @export
layer_global_average_pooling_2d <- global_pooling_layer("average", 2)

#' @rdname layer_max_pooling_2d
#' @export
layer_global_average_pooling_3d <- global_pooling_layer("average", 3)
