cube <- array(as.double(1:24), 2:4)

test_that("op_reshape() is row-major", {
  expect_computes(op_reshape(1:6, c(NA, 3)), matrix(1:6, 2, byrow = TRUE))
  expect_computes(op_reshape(cube, -1), as.vector(aperm(cube)))
  expect_computes(op_reshape(1:6, list(NULL, 2)), matrix(1:6, 3, byrow = TRUE))
  expect_refused(in_graph(op_reshape(1:6, c(4, 2))), "(4, 2)")
  expect_refused(in_graph(op_reshape(1:6, 2.5)), "`shape`")
})

test_that("op_transpose() agrees with aperm()", {
  expect_computes(op_transpose(cube), aperm(cube))
  for (axes in list(1:3, c(1, 3, 2), c(2, 1, 3), c(2, 3, 1), c(3, 1, 2))) {
    expect_computes(op_transpose(cube, axes), aperm(cube, axes))
  }
  expect_error(in_graph(op_transpose(cube, c(1, 1, 2))), class = "tenterhook_invalid_argument")
})

test_that("dimensions of 1 come and go", {
  x <- array(1:6, c(1, 2, 1, 3))
  expect_computes(op_squeeze(x), drop(x))
  expect_computes(op_squeeze(x, 3), array(1:6, 1:3))
  expect_computes(op_expand_dims(1:3, 1), rbind(1:3))
  expect_computes(op_expand_dims(1:3, -1), cbind(1:3))
  expect_computes(op_broadcast_to(1:3, c(2, 3)), rbind(1:3, 1:3))
  expect_error(in_graph(op_squeeze(x, 2)), class = "tenterhook_invalid_argument")
})

test_that("tensors are joined and sliced", {
  a <- matrix(1:4, 2)
  b <- a / 8
  expect_computes(op_concatenate(list(a, b)), rbind(a, b))
  expect_computes(op_concatenate(list(a, b), -1), cbind(a, b))
  expect_computes(op_stack(list(a, b), 3), array(c(a, b), c(2, 2, 2)))
  expect_computes(op_stack(list(1:2, 3:4)), rbind(1:2, 3:4))
  expect_computes(op_slice(cube, c(1, 2, 2), c(1, NA, 2)), cube[1, 2:3, 2:3, drop = FALSE])
  expect_refused(in_graph(op_concatenate(list())), "`xs`")
  expect_refused(in_graph(op_slice(cube, c(0, 1, 1), c(1, 1, 1))), "from 1")
  expect_error(in_graph(op_slice(1:3, 2, 3)), class = "tenterhook_invalid_argument")
  expect_error(in_graph(op_slice(1:3, 5, NA)), class = "tenterhook_invalid_argument")
})

test_that("casts truncate, and round R's numbers only once", {
  expect_identical(compute(op_cast(c(-1.9, 1.9), tf$int32)), c(-1L, 1L))
  expect_identical(compute(op_cast(c(0, 0.1), "bool")), c(FALSE, TRUE))
  expect_identical(compute(op_cast(0.1, tf$float64)), 0.1)
  expect_identical(compute(op_cast(2^40 + 1, tf$int64)), 2^40 + 1)
})

test_that("ids count from 0", {
  expect_computes(op_gather(cube, c(2, 0, 2), axis = 2), cube[, c(3, 1, 3), ])
  expect_computes(op_gather(cube, 1), cube[2, , ])
  expect_computes(op_one_hot(c(2, 0, 3, -1), 3), rbind(c(0, 0, 1), c(1, 0, 0), 0, 0))
  expect_error(compute(op_gather(1:3, 3)), "3", class = "tenterhook_error")
  expect_error(compute(op_gather(1:3, 0.5)), class = "tenterhook_error")
})

test_that("op_identity() names a tensor and op_stop_gradient() holds it still", {
  expect_identical(compute(list(op_identity(1:2, name = "pair"), "pair")), list(1:2, 1:2))
  slope <- compute({
    x <- constant(3)
    gradients(x * op_stop_gradient(x), x)
  })
  expect_equal(slope, list(3))
})
