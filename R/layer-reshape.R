#' Reshape each example
#'
#' Both keep the batch, and rearrange the other dimensions in row-major order, with the last
#' varying fastest. `layer_flatten()` joins them into one.
#'
#' @param x A tensor. Leave it out to get the layer as a function.
#' @param target_shape A numeric vector: the dimensions after the batch. One may be `NA` (or -1),
#'   and takes up the remaining elements.
#' @param name A string, by which hooks can fetch the output.
#' @returns A tensor or, without `x`, a function of a tensor.
#' @examples
#' with_graph(new_graph(), {
#'   images <- layer_reshape(placeholder(shape = c(NA, 784)), c(28, 28, 1))
#'   list(images, layer_flatten(images))
#' })
#' @export
layer_reshape <- function(x, target_shape, name = NULL) {
  shape <- as_shape(target_shape, allow_unknown = TRUE)
  layer <- simple_layer(cpp_reshape_layer, shape, name, "reshape", as_tensor)
  if (missing(x)) layer else layer(x)
}

#' @rdname layer_reshape
#' @export
layer_flatten <- function(x, name = NULL) {
  layer <- simple_layer(cpp_reshape_layer, -1L, name, "flatten", as_tensor)
  if (missing(x)) layer else layer(x)
}
