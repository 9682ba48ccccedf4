test_that("filled tensors take the shape and dtype asked for", {
  expect_identical(compute(op_zeros(c(2, 3))), matrix(0, 2, 3))
  expect_identical(compute(op_ones(2, tf$int32)), c(1L, 1L))
  expect_identical(compute(op_zeros_like(c(TRUE, TRUE))), c(FALSE, FALSE))
  ones <- compute(op_ones_like(placeholder(shape = NA, name = "x")), list(x = 1:3))
  expect_identical(ones, c(1, 1, 1))
})

test_that("random ops follow their distributions", {
  fit <- function(x, ...) suppressWarnings(ks.test(x, ...)$p.value)
  expect_gt(fit(compute(op_random_uniform(5000, -1, 3)), "punif", -1, 3), 0.001)
  expect_gt(fit(compute(op_random_normal(5000, 2, 3)), "pnorm", 2, 3), 0.001)
  truncated <- function(q) (pnorm(q, 2, 3) - pnorm(-2)) / (1 - 2 * pnorm(-2))
  x <- compute(op_random_truncated_normal(5000, 2, 3))
  expect_gt(fit(x, truncated), 0.001)
  expect_lte(max(abs(x - 2)), 6)
})

test_that("a stream follows the session's seed unless it has its own", {
  draw <- function(session_seed, ...) compute(op_random_normal(4, ...), seed = session_seed)
  expect_identical(draw(1), draw(1))
  expect_false(identical(draw(1), draw(2)))
  expect_identical(draw(1, seed = 5), draw(2, seed = 5))
})

test_that("each run draws afresh, and two ops draw apart", {
  graph <- new_graph()
  draws <- with_graph(graph, list(op_random_uniform(4), op_random_uniform(4)))
  session <- new_session(graph)
  expect_length(unique(unlist(c(session$run(draws), session$run(draws)))), 16)
})

test_that("impossible distributions are refused", {
  expect_refused(in_graph(op_random_uniform(2, 1, 0)), "`maxval`")
  expect_refused(in_graph(op_random_normal(2, stddev = -1)), "`stddev`")
  expect_refused(in_graph(op_random_normal(2, dtype = tf$int32)), "`dtype`")
})
