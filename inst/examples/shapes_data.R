# Returns `count` noisy images of 16 by 16 pixels, each with one of the `kinds` of figure at a
# random place and of a random size, and each image's `kind` as a code from 0.
draw_shapes <- function(count, kinds) {
  figures <- list(
    disc = function(x, y) x^2 + y^2 < 1,
    square = function(x, y) pmax(abs(x), abs(y)) < 1,
    cross = function(x, y) pmax(abs(x), abs(y)) < 1 & pmin(abs(x), abs(y)) < 0.3,
    bar = function(x, y) abs(x) < 1 & abs(y) < 0.3,
    ring = function(x, y) abs(sqrt(x^2 + y^2) - 0.8) < 0.25,
    frame = function(x, y) abs(pmax(abs(x), abs(y)) - 0.8) < 0.25,
    wedge = function(x, y) abs(y) < 1 & abs(x) < (y + 1) / 2
  )[kinds]
  kind <- sample(length(kinds), count, replace = TRUE)
  image <- array(runif(count * 256, 0, 0.05), c(count, 16, 16, 1))
  for (i in seq_len(count)) {
    radius <- runif(1, 3.5, 5.5)
    places <- function() (1:16 - runif(1, 6, 11)) / radius
    image[i, , , 1] <- image[i, , , 1] + 0.95 * outer(places(), places(), figures[[kind[[i]]]])
  }
  list(image = image, kind = kind - 1L)
}
