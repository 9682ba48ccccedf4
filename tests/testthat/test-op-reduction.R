test_that("reductions agree with apply() over every set of axes", {
  set.seed(1)
  references <- list(
    op_sum = sum, op_mean = mean, op_prod = prod, op_max = max, op_min = min, op_any = any,
    op_all = all
  )
  for (name in names(references)) {
    x <- random_array(sample(2:5, 3))
    if (name %in% c("op_any", "op_all")) x <- x > 0
    op <- get(name)
    expect_close(compute(op(x)), references[[name]](x), info = name)
    for (axes in list(1, 2, 3, 1:2, c(3, 1), 2:3)) {
      expected <- apply(x, setdiff(1:3, axes), references[[name]])
      expect_close(compute(op(x, axes)), expected, info = name)
      kept <- array(expected, replace(dim(x), axes, 1))
      expect_close(compute(op(x, axes - 4, keepdims = TRUE)), kept, info = name)
    }
  }
})

test_that("logicals are counted", {
  expect_identical(compute(op_sum(c(TRUE, FALSE, TRUE))), 2L)
  expect_computes(op_mean(c(TRUE, FALSE)), 0.5)
})

test_that("arg extrema count from 0 and take the first tie", {
  x <- rbind(c(1, 5, 5), c(7, 3, 3))
  expect_identical(compute(op_argmax(x, 2)), c(1L, 0L))
  expect_identical(compute(op_argmin(x, -1)), c(0L, 1L))
  expect_identical(compute(op_argmax(x, 1, keepdims = TRUE)), rbind(c(1L, 0L, 0L)))
  expect_identical(compute(op_argmax(x)), 3L)
  expect_identical(compute(op_argmin(x, keepdims = TRUE)), matrix(0L))
})

test_that("an empty batch sums to zero", {
  total <- compute(op_sum(placeholder(shape = c(NA, 2), name = "x"), 1), list(x = matrix(0, 0, 2)))
  expect_equal(total, c(0, 0))
})

test_that("axes must exist", {
  for (axis in list(0, 3, -3, 1.5, "a", NA)) {
    expect_refused(in_graph(op_sum(diag(2), axis)), "`axis`")
  }
  expect_refused(in_graph(op_argmax(diag(2), 1:2)), "`axis`")
})
