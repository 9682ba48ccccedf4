test_that("maths and activations agree with base R in both precisions", {
  set.seed(1)
  elu <- function(x, alpha = 1) ifelse(x > 0, x, alpha * expm1(x))
  anywhere <- list(
    op_negative = `-`, op_abs = abs, op_sign = sign, op_square = function(x) x^2, op_exp = exp,
    op_expm1 = expm1, op_sin = sin, op_cos = cos, op_tan = tan, op_floor = floor,
    op_ceil = ceiling, op_round = round, op_erf = function(x) 2 * pnorm(x * sqrt(2)) - 1,
    op_relu = function(x) pmax(x, 0), op_relu6 = function(x) pmin(pmax(x, 0), 6), op_elu = elu,
    op_selu = function(x) 1.0507009873554805 * elu(x, 1.6732632423543772),
    op_gelu = function(x) x * pnorm(x), op_swish = function(x) x * plogis(x),
    op_silu = function(x) x * plogis(x), op_tanh = tanh, op_sigmoid = plogis,
    op_softplus = function(x) log1p(exp(x))
  )
  positive <- list(op_sqrt = sqrt, op_rsqrt = function(x) x^-0.5, op_log = log, op_log1p = log1p)
  # Multiples of 1/64 are exact in float32.
  values <- matrix(c(-7, 0.5, 1.5, 2.5, 7, sample(c(-500:-1, 1:500), 52) / 64), 3)
  for (name in names(c(anywhere, positive))) {
    x <- if (name %in% names(positive)) abs(values) else values
    expected <- c(anywhere, positive)[[name]](x)
    expect_close(compute(get(name)(x)), expected, info = name)
    expect_close(compute(get(name)(constant(x, "float64"))), expected, 1e-12, info = name)
  }
})

test_that("activations stay finite far from zero", {
  x <- c(-1000, 1000)
  expect_computes(op_sigmoid(x), c(0, 1))
  expect_computes(op_softplus(x), c(0, 1000))
  expect_computes(op_tanh(x), c(-1, 1))
  expect_computes(op_softmax(x), c(0, 1))
  expect_computes(op_log_softmax(x), c(-2000, 0))
})

test_that("softmax works along any axis", {
  set.seed(1)
  x <- random_array(2, 3, 4)
  for (axis in 1:3) {
    expected <- proportions(exp(x), setdiff(1:3, axis))
    expect_computes(op_softmax(x, axis), expected)
    expect_computes(op_log_softmax(x, axis - 4), log(expected))
  }
})

test_that("binary ops agree with base R, and broadcast from the last dimension", {
  set.seed(1)
  references <- list(
    op_add = `+`, op_subtract = `-`, op_multiply = `*`, op_divide = `/`, op_mod = `%%`,
    op_floor_divide = `%/%`, op_power = `^`, op_maximum = pmax, op_minimum = pmin,
    op_equal = `==`, op_not_equal = `!=`, op_less = `<`, op_less_equal = `<=`, op_greater = `>`,
    op_greater_equal = `>=`, op_logical_and = `&`, op_logical_or = `|`
  )
  for (name in names(references)) {
    rows <- sample(2:9, 1)
    columns <- sample(2:40, 1)
    x <- matrix(sample(-8:8, rows * columns, TRUE) / 2, rows)
    y <- matrix(sample(c(-3, -1, 1, 2), rows * columns, TRUE), rows)
    op <- get(name)
    expected <- function(y) references[[name]](x, y)
    expect_close(compute(op(x, y)), expected(y), info = name)
    expect_close(compute(op(x, 2)), expected(2), info = name)
    expect_close(compute(op(x, y[1, ])), expected(y[rep(1, rows), ]), info = name)
    expect_close(compute(op(x, y[, 1, drop = FALSE])), expected(y[, 1]), info = name)
  }
})

test_that("integer division rounds down", {
  x <- c(-7L, 7L, -7L, 7L)
  y <- c(2L, 2L, -2L, -2L)
  expect_identical(compute(op_floor_divide(x, y)), x %/% y)
  expect_identical(compute(op_mod(x, y)), x %% y)
})

test_that("op_matmul() agrees with %*% at awkward sizes", {
  set.seed(1)
  for (trial in 1:12) {
    size <- sample(c(1, 2, 7, 15, 17, 33, 70), 3, replace = TRUE)
    a <- random_array(size[1:2])
    b <- random_array(size[2:3])
    expect_computes(op_matmul(a, b), a %*% b)
  }
  a <- random_array(2, 3, 4)
  b <- random_array(4, 5)
  expect_computes(op_matmul(a, b), array(matrix(a, 6) %*% b, c(2, 3, 5)))
})

test_that("clipping, choosing and testing", {
  x <- c(-2, 0, NaN, Inf)
  expect_computes(op_clip(c(-2, 0.5, 3), 0, 1), c(0, 0.5, 1))
  expect_computes(op_isnan(x), is.nan(x))
  expect_computes(op_isfinite(x), is.finite(x))
  expect_computes(op_logical_not(c(0, 2)), c(TRUE, FALSE))
  expect_computes(op_where(op_isfinite(x), x, 9), c(-2, 0, 9, 9))
  expect_computes(op_where(c(TRUE, FALSE), 1L, c(2.5, 3.5)), c(1, 3.5))
})

test_that("operands that don't fit are refused as the graph is built", {
  expect_refused(in_graph(op_add(1:2, 1:3)), "(3)")
  expect_refused(in_graph(op_matmul(diag(2), diag(3))), "(3, 3)")
  expect_refused(in_graph(op_add(1, "a")), "`x2`")
  expect_refused(in_graph(op_exp(factor("a"))), "factor")
  expect_refused(in_graph(op_softmax(1:3, axis = 2)), "`axis`")
  expect_refused(in_graph(constant(1)) + in_graph(constant(2)), "graph")
})
