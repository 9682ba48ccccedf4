#' Layers that flip and crop images at random
#'
#' In training, each image of shape `(height, width, channels)` gets its own draw in each step.
#' Otherwise `layer_random_flip()` does nothing, and `layer_random_crop()` takes the centre.
#'
#' @inheritParams layer_dense
#' @param x A tensor of shape `(batch, height, width, channels)`. Leave it out to get the layer as a
#'   function.
#' @param mode A string: `"horizontal"`, `"vertical"` or `"horizontal_and_vertical"`. Each flip has
#'   a chance of one half.
#' @param height,width Whole numbers, at most those of the images.
#' @param seed A whole number that fixes the draws by itself, or `NULL`.
#' @param name A string. The default is `random_flip` or `random_crop`, then with `_1`, and so on.
#' @returns A tensor or, without `x`, a function of a tensor.
#' @examples
#' image <- op_reshape(1:9, c(1, 3, 3, 1))
#' layer_random_flip(image, "horizontal", training = TRUE)[1, , , 1]
#' layer_random_crop(image, 2, 2, training = TRUE)[1, , , 1]
#' @export
layer_random_flip <- function(x, mode = "horizontal_and_vertical", seed = NULL, training = NULL,
                              name = NULL) {
  axes <- list(horizontal = 3, vertical = 2, horizontal_and_vertical = 2:3)
  check_choice(mode, names(axes))
  layer <- augmenting_layer(name, "random_flip", seed, training, identity, function(x, draws) {
    for (axis in axes[[mode]]) {
      x <- op_where(pad_to_rank(draws[, axis - 1] < 0.5, 4), reverse_along(x, axis), x)
    }
    x
  })
  if (missing(x)) layer else layer(x)
}

#' @rdname layer_random_flip
#' @export
layer_random_crop <- function(x, height, width, seed = NULL, training = NULL, name = NULL) {
  check_size(height)
  check_size(width)
  margins <- function(x) {
    spare <- dim(x)[2:3] - c(height, width)
    what <- paste("images of a known size of at least", height, "by", width)
    check_that(x, !anyNA(spare) && all(spare >= 0), what, "x")
    spare
  }
  centre <- function(x) op_slice(x, c(1, margins(x) %/% 2 + 1, 1), c(NA, height, width, NA))
  layer <- augmenting_layer(name, "random_crop", seed, training, centre, function(x, draws) {
    corners <- cast_to(cast_to(draws, "float64") * (margins(x) + 1), "int32")
    starts <- corners[, 1, drop = FALSE] * dim(x)[[3]] + corners[, 2, drop = FALSE]
    offsets <- as.integer(outer(seq_len(width) - 1, (seq_len(height) - 1) * dim(x)[[3]], `+`))
    sizes <- op_shape(x)
    pixels <- op_reshape(x, list(sizes[[1]], sizes[[2]] * sizes[[3]], sizes[[4]]))
    op_reshape(
      gather_in_examples(pixels, starts + offsets), list(sizes[[1]], height, width, sizes[[4]])
    )
  })
  if (missing(x)) layer else layer(x)
}

# `augment(x, draws)` gets two uniform numbers for each image, and `otherwise(x)` is for inference.
augmenting_layer <- function(name, default_name, seed, training, otherwise, augment) {
  check_seed(seed)
  check_training(training)
  image_layer(name, default_name, function(x, graph) {
    is_on <- training %||% default_training()
    if (isFALSE(is_on)) return(otherwise(x))
    shape <- list(op_shape(x)[[1]], 2L)
    changed <- augment(x, random_op("RandomUniform", shape, 1, 0, "float32", seed, graph))
    if (isTRUE(is_on)) changed else op_where(is_on, changed, otherwise(x))
  })
}
