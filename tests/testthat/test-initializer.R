initial_value <- function(initializer, ...) compute(variable(initializer, c(100, 300)), ...)

test_that("constant initializers fill", {
  expect_setequal(initial_value(initializer_zeros()), 0)
  expect_setequal(initial_value(initializer_ones()), 1)
  expect_setequal(initial_value(initializer_constant(-3L)), -3)
})

test_that("random initializers have the right mean, spread and reach", {
  cut_sd <- sqrt(1 - 4 * dnorm(2) / (1 - 2 * pnorm(-2)))
  expect_draws <- function(initializer, sd, reach, mean = 0) {
    x <- (initial_value(initializer) - mean) / sd
    expect_lt(abs(mean(x)), 0.03)
    expect_close(sd(x), 1, 0.02)
    if (is.finite(reach)) expect_close(max(abs(x)), reach, 0.01) else expect_gt(max(abs(x)), 3)
  }
  expect_draws(initializer_random_uniform(1, 3), 1 / sqrt(3), sqrt(3), mean = 2)
  expect_draws(initializer_random_normal(1, 2), 2, Inf, mean = 1)
  expect_draws(initializer_truncated_normal(1, 2), 2 * cut_sd, 2 / cut_sd, mean = 1)
  expect_draws(initializer_variance_scaling(3, "fan_out", "untruncated_normal"), 0.1, Inf)
  variances <- c(glorot = 1 / 200, he = 2 / 100, lecun = 1 / 100)
  for (name in names(variances)) {
    expect_draws(as_initializer(paste0(name, "_uniform")), sqrt(variances[[name]]), sqrt(3))
    expect_draws(as_initializer(paste0(name, "_normal")), sqrt(variances[[name]]), 2 / cut_sd)
  }
})

test_that("an initializer's own seed overrides the session's", {
  draw <- function(own, session) initial_value(initializer_he_normal(own), seed = session)
  expect_identical(draw(7, 1), draw(7, 2))
  expect_false(identical(draw(7, 1), draw(8, 1)))
  expect_false(identical(draw(NULL, 1), draw(NULL, 2)))
})

test_that("adding a layer leaves the others' weights as they were", {
  layer <- function(name) layer_dense(diag(3), 2, name = name)
  expect_identical(compute(layer("b")), compute(list(layer("a"), layer("b")))[[2]])
})

test_that("bad settings are named", {
  expect_refused(initializer_random_uniform(1, 0), "`maxval`")
  expect_refused(initializer_variance_scaling(mode = "in"), "`mode`")
  expect_refused(initializer_he_normal(seed = 0.5), "`seed`")
})
