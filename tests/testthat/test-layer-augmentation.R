numbered_images <- function(count) op_reshape(seq_len(count * 12) + 0, c(count, 3, 4, 1))

test_that("each image gets its own flip, and only in training", {
  images <- as.array(numbered_images(400))[, , , 1]
  found <- compute(layer_random_flip(numbered_images(400), training = TRUE))[, , , 1]
  kinds <- vapply(1:400, function(i) {
    x <- images[i, , ]
    Position(function(each) identical(each, found[i, , ]), list(x, x[3:1, ], x[, 4:1], x[3:1, 4:1]))
  }, 0L)
  expect_true(all(abs(tabulate(kinds, 4) - 100) < 35))
  sideways <- compute(layer_random_flip(numbered_images(400), "horizontal", training = TRUE))
  expect_equal(apply(sideways, 1:2, sum), apply(images, 1:2, sum))
  expect_equal(as.array(layer_random_flip(numbered_images(400)))[, , , 1], images)
})

test_that("a crop is a window at any place in training, and the centre otherwise", {
  found <- compute(layer_random_crop(numbered_images(300), 2, 2, training = TRUE))[, , , 1]
  corners <- found[, 1, 1] - 12 * (0:299)
  expect_setequal(corners, c(1:3, 5:7))
  expect_equal(
    unique(cbind(found[, 1, 2], found[, 2, 1], found[, 2, 2]) - found[, 1, 1]), rbind(c(1, 4, 5))
  )
  expect_equal(as.vector(layer_random_crop(numbered_images(1), 1, 2)), 6:7)
  expect_refused(layer_random_crop(numbered_images(1), 4, 2), "at least 4 by 2")
})

test_that("a mask of leading steps is the same as lengths, in both directions", {
  lengths <- c(0, 2, 5)
  x <- random_array(3, 5, 2)
  layer <- layer_bidirectional(
    layer = layer_lstm(units = 3, return_sequences = TRUE, return_state = TRUE)
  )
  mask <- outer(lengths, 1:5, `>=`)
  masked <- layer(replace(x, !mask, NaN), mask = mask)
  expect_close(lapply(masked, as.array), lapply(layer(x, lengths), as.array))
  expect_refused(layer(x, lengths, mask = mask), "not both")
  expect_refused(layer(x, mask = mask[, 1:4]), "`mask` must be flags")
})

test_that("groups must divide the channels and the filters", {
  expect_refused(layer_conv_1d(op_ones(c(1, 5, 4)), 3, 1, groups = 2), "a multiple of the 2 groups")
  expect_refused(layer_conv_1d(op_ones(c(1, 5, 4)), 3, 1, groups = 3), "4 channels can't be split")
})
