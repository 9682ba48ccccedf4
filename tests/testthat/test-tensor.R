test_that("arrays of each type and rank come back as they went in", {
  set.seed(1)
  for (rank in 2:5) {
    shape <- sample(1:4, rank, replace = TRUE)
    x <- array(sample(-99:99, prod(shape), TRUE), shape)
    for (value in list(x, x / 4, x > 0)) expect_identical(compute(constant(value)), value)
  }
})

test_that("a[i, j, k] is element (i, j, k)", {
  a <- array(1:24, 2:4)
  places <- arrayInd(1:24, dim(a))
  elements <- compute(apply(places, 1, function(at) constant(a)[at[1], at[2], at[3]]))
  expect_identical(unlist(elements), 1:24)
})

test_that("`[` agrees with R's on arrays", {
  set.seed(1)
  a <- array(1:60, 3:5)
  random_index <- function(n) {
    switch(sample(6, 1), rlang::missing_arg(), sample(n, 1), 2:n, sample(n, 3, TRUE), -1, -(2:3))
  }
  for (trial in 1:30) {
    index <- function(x, indices) do.call(`[`, c(list(x), indices, drop = FALSE))
    indices <- lapply(dim(a), random_index)
    expect_identical(compute(index(constant(a), indices)), index(a, indices))
  }
  expect_identical(compute(constant(a)[2, , ]), a[2, , ])
  expect_identical(compute(constant(a)[, constant(c(3L, 1L)), 2]), a[, c(3, 1), 2])
})

test_that("bad indices are refused", {
  x <- in_graph(placeholder(shape = c(NA, 3)))
  expect_refused(x[1], "needs 2 indices")
  for (index in list(0, 4, 1.5, NA, "a", TRUE, c(-1, 2))) expect_refused(x[, index], "dimension 2")
  expect_refused(x[-1, ], "dimension 1")
})

test_that("operators and generics agree with base R", {
  x <- rbind(c(0.5, 2.25, 3), c(1, 4.75, 2))
  y <- rbind(c(2, 2.25, -1), c(0.25, 1, 4))
  operators <- c("+", "-", "*", "/", "^", "%%", "%/%", "==", "!=", "<", "<=", ">", ">=", "&", "|")
  for (name in operators) {
    op <- get(name)
    expect_close(compute(op(constant(x), y)), op(x, y), info = name)
    expect_close(compute(op(2, constant(y))), op(2, y), info = name)
  }
  signed <- c(
    "+", "-", "!", "abs", "sign", "exp", "expm1", "sin", "cos", "tan", "tanh", "floor", "ceiling",
    "round", "trunc", "sum", "prod", "min", "max", "range", "mean", "t"
  )
  for (name in signed) {
    expect_close(compute(get(name)(constant(x - 2))), get(name)(x - 2), info = name)
  }
  for (name in c("sqrt", "log", "log2", "log10", "log1p")) {
    expect_close(compute(get(name)(constant(x))), get(name)(x), info = name)
  }
  expect_computes(log(constant(x), 3), log(x, 3))
  expect_computes(log(constant(x), base = constant(3)), log(x, 3))
  expect_computes(round(constant(pi), 2), 3.14)
  expect_computes(max(constant(x), 9, constant(y)), 9)
  expect_computes(list(any(constant(x) > 4), all(constant(x) > 4)), list(TRUE, FALSE))
})

test_that("tests for special values look at the elements", {
  x <- c(1, NaN, Inf, -Inf)
  for (test in list(is.na, is.nan, is.finite, is.infinite)) {
    expect_computes(test(constant(x)), test(x))
  }
})

test_that("what tensors can't do is an error, not a wrong answer", {
  x <- in_graph(constant(1:3))
  expect_refused(cumprod(x), "cumprod")
  expect_refused(sum(x, na.rm = TRUE), "na.rm")
  expect_refused(mean(x, trim = 0.1), "trim")
  expect_refused(round(x, "a"), "`digits`")
  expect_refused(x[1] <- 0, "[<-")
  expect_refused(cbind(x, x), "op_concatenate")
  expect_refused(rbind(1, x), "op_concatenate")
  expect_refused(ifelse(x > 1, 1, 0), "no value")
  expect_refused(x[[1]], "[[")
  expect_refused(x$eval(), "don't support `$eval`")
  expect_refused(as.numeric(x), "session")
  expect_refused(as.array(x), "session")
})

test_that("operands are promoted to the higher dtype", {
  ladder <- c("bool", "int32", "int64", "float32", "float64")
  in_graph({
    for (i in 1:5) for (j in 1:5) {
      total <- constant(1, ladder[[i]]) + constant(1, ladder[[j]])
      expect_identical(dtype_of(total), ladder[[max(i, j, 2)]])
    }
    expect_identical(dtype_of(constant(1L) + 1), "int32")
    expect_identical(dtype_of(constant(1L) + 0.5), "float32")
    expect_identical(dtype_of(constant(1L) / 2L), "float32")
  })
  expect_identical(compute(constant(0, "float64") + 0.1), 0.1)
})

test_that("dim() has NA for what is unknown", {
  in_graph({
    expect_identical(dim(placeholder(shape = c(NA, 3))), c(NA, 3L))
    expect_identical(dim(constant(1)), integer())
    expect_refused(dim(op_group()), "has no value")
  })
})

test_that("dtypes come from the tf table or by name", {
  expect_identical(tf$double, tf$float64)
  expect_identical(as_dtype_name(tf$int64), as_dtype_name("int64"))
  expect_refused(tf$float16, "tf$float16", "not_found")
  expect_refused(in_graph(constant(1, "float16")), "`dtype`")
})

test_that("tensors and tables print", {
  expect_snapshot({
    in_graph(placeholder(shape = c(NA, 3), name = "x"))
    in_graph(op_group())
    tf$float32
    tf$layers
    mode_keys()
  })
})
