test_that("factors and solutions are R's, for random systems", {
  for (n in c(1, 2, sample(3:40, 4))) {
    a <- random_array(n, n)
    b <- random_array(n, 3)
    spread <- crossprod(a) + diag(n)
    wide <- function(x) constant(x, "float64")
    expect_equal(as.array(chol(wide(spread))), chol(spread))
    expect_equal(as.array(solve(wide(a))), solve(a))
    expect_equal(as.array(solve(wide(a), b)), solve(a, b))
    expect_equal(c(as.array(op_solve(wide(a), b[, 1]))), solve(a, b[, 1]))
    expect_equal(as.array(op_solve_triangular(wide(spread), b)), backsolve(spread, b))
    expect_equal(as.array(op_solve_triangular(wide(spread), b, TRUE)), forwardsolve(spread, b))
  }
})

test_that("a matrix with no factor or no inverse is an error", {
  expect_refused(
    op_cholesky(rbind(1:2, 2:1)), "first 2 row(s) are not positive definite", "bad_data"
  )
  expect_refused(op_solve(matrix(1, 2, 2), 1:2), "singular", "bad_data")
  expect_refused(op_solve_triangular(diag(1:0), 1:2), "singular", "bad_data")
  expect_refused(op_cholesky(matrix(1, 2, 3)), "square matrices")
  expect_refused(op_solve(diag(2), 1:3), "Can't solve a system")
})

test_that("einsum is the sum over its letters, for random subscripts", {
  sizes <- c(a = 2, b = 3, c = 1, d = 4)
  grid <- as.matrix(expand.grid(lapply(sizes, seq_len)))
  for (round in 1:40) {
    inputs <- replicate(sample(3, 1), sample(names(sizes), sample(3, 1), TRUE), simplify = FALSE)
    used <- unique(unlist(inputs))
    output <- used[sample(length(used), sample(0:length(used), 1))]
    arrays <- lapply(inputs, function(labels) random_array(unname(sizes[labels])))
    terms <- Reduce(
      `*`, Map(function(x, labels) c(x[grid[, labels, drop = FALSE]]), arrays, inputs)
    )
    terms <- terms / prod(sizes[setdiff(names(sizes), used)])
    expected <- if (length(output) == 0) sum(terms) else tapply(
      terms, data.frame(grid)[output], sum
    )
    subscripts <- paste0(
      toString(vapply(inputs, paste, "", collapse = "")), "->", paste(output, collapse = "")
    )
    found <- do.call(op_einsum, c(subscripts, lapply(arrays, constant, "float64")))
    expect_equal(as.vector(found), as.vector(expected), label = subscripts)
    expect_equal(dim(found), unname(sizes[output]))
  }
  expect_close(as.array(op_einsum("ji", matrix(1:6, 2))), t(matrix(1:6, 2)))
  expect_refused(op_einsum("ij,jk", diag(2), diag(3)), "different sizes 2 and 3")
  expect_refused(op_einsum("ij->k", diag(2)), "each letter of the result")
  expect_refused(op_einsum("ijk", diag(2)), "does not fit operand 1")
  expect_refused(op_einsum("i{j}", diag(2)), "must be letters")
})

test_that("sorting is stable, puts NaN last, and needs no known length", {
  for (round in 1:5) {
    x <- sample(c(1:4, NaN, Inf, -Inf), 30, TRUE)
    found <- compute(feed_dict = list(x = x), {
      fed <- placeholder(shape = NA, name = "x")
      list(op_sort(fed), op_argsort(fed), sort(fed, decreasing = TRUE))
    })
    expect_equal(found, list(x[order(x)], order(x) - 1, x[order(-x)]))
  }
})

test_that("logsumexp neither overflows nor loses infinities", {
  x <- rbind(c(1000, 1000), c(-Inf, -Inf), c(Inf, 0), c(-Inf, 1))
  expect_computes(op_logsumexp(x, 2), c(1000 + log(2), -Inf, Inf, 1))
})

test_that("a product's second derivative is right at a zero", {
  x <- constant(c(0, 2, 3))
  expect_close(as.vector(gradients(gradients(prod(x), x)[[1]][2], x)[[1]]), c(3, 0, 0))
})
