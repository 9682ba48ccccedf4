test_that("op_pad() adds constants or mirror images", {
  expect_computes(op_pad(diag(2), list(c(0, 0), c(1, 0)), constant_values = 7), cbind(7, diag(2)))
  expect_computes(op_pad(1:3, c(2, 1), "reflect"), c(3, 2, 1, 2, 3, 2))
  expect_computes(op_pad(1:3, c(3, 1), "symmetric"), c(3, 2, 1, 1, 2, 3, 3))
  expect_computes(op_pad(c(TRUE, TRUE), 1), c(FALSE, TRUE, TRUE, FALSE))
  expect_refused(op_pad(1:3, 3, "reflect"), "can't be mirrored by 3")
  expect_refused(op_pad(1:3, -1), "`pad_width`")
  expect_refused(op_pad(diag(2), list(1)), "a list of 2")
  expect_refused(op_pad(1:3, 1, constant_values = 0.5), "fits int32")
  expect_refused(op_pad(1:3, 1, "reflect", 1), "`constant_values` needs")
})

test_that("op_tile() agrees with kronecker()", {
  x <- matrix(1:6, 2)
  for (repeats in list(c(1, 1), c(2, 3), c(0, 2))) {
    expect_computes(op_tile(x, repeats), kronecker(matrix(1, repeats[1], repeats[2]), x))
  }
  expect_computes(op_tile(x, 2), cbind(x, x))
  expect_computes(op_tile(1:2, c(2, 2)), rbind(c(1, 2, 1, 2), c(1, 2, 1, 2)))
  expect_refused(op_tile(1:2000, c(1e9, 1e9)), "", "resource_exhausted")
})

test_that("running sums and the largest elements agree with R's", {
  set.seed(1)
  x <- matrix(sample(5, 24, replace = TRUE), 4)
  expect_computes(op_cumsum(x, 1), apply(x, 2, cumsum))
  expect_computes(op_cumsum(x), cumsum(t(x)))
  expect_computes(cumsum(constant(x[1, ])), cumsum(x[1, ]))
  expect_computes(
    op_cumsum(x, 2, reverse = TRUE, exclusive = TRUE), rowSums(x) - t(apply(x, 1, cumsum))
  )
  expect_computes(op_top_k(x, 3), list(
    values = t(apply(x, 1, sort, decreasing = TRUE))[, 1:3],
    indices = t(apply(-x, 1, order))[, 1:3] - 1
  ))
  expect_computes(op_top_k(c(1, NaN, Inf), 2)$indices, c(1, 2))
  expect_refused(op_top_k(x, 7), "7 largest along the last dimension of shape (4, 6)")
})

logits_for <- function(paths, classes = 3) 30 * op_one_hot(paths, classes)

test_that("decoding merges runs and drops blanks", {
  paths <- rbind(c(2, 2, 0, 2, 1), c(0, 0, 0, 0, 0), c(1, 0, 1, 1, 2))
  decoded <- compute(op_ctc_decode(logits_for(paths), c(5, 5, 4)))
  expect_equal(decoded$labels, rbind(c(2, 2, 1, -1, -1), -1, c(1, 1, -1, -1, -1)))
  expect_equal(decoded$lengths, c(3, 0, 2))
  expect_close(decoded$log_probability, c(0, 0, 0))
  unmerged <- compute(op_ctc_decode(logits_for(paths), merge_repeated = FALSE, mask_index = 2))
  expect_equal(unmerged$labels[1, ], c(0, 1, -1, -1, -1))
  expect_computes(
    op_ctc_loss(decoded$labels, logits_for(paths), output_length = c(5, 5, 4)), numeric(3)
  )
})

test_that("the probabilities of all labels that fit sum to 1", {
  set.seed(1)
  labels <- rbind(
    c(0, 0, 0), c(1, 0, 0), c(2, 0, 0), c(1, 1, 0), c(1, 2, 0), c(2, 1, 0), c(2, 2, 0), c(1, 2, 1),
    c(2, 1, 2)
  )
  logits <- op_tile(random_array(1, 3, 3), c(9, 1, 1))
  losses <- c(as.array(op_ctc_loss(labels, logits)))
  expect_close(sum(exp(-losses)), 1)
  expect_close(c(as.array(loss_ctc(labels, logits, weights = 1:9))), mean(losses * 1:9))
})

test_that("a long and hopeless sequence still has a finite loss and gradient", {
  logits <- constant(as.array(logits_for(matrix(1, 1, 400))))
  loss <- op_ctc_loss(matrix(2, 1, 100), logits)
  expect_gt(as.array(loss), 1e4)
  expect_true(all(is.finite(c(as.array(loss), as.array(gradients(sum(loss), list(logits))[[1]])))))
})

test_that("labels that can't be spelled are refused", {
  logits <- array(0, c(2, 4, 3))
  labels <- rbind(c(1, 2, 1), c(1, 1, 1))
  expect_refused(op_ctc_loss(labels, logits), "row 2 of its batch needs 5 time steps", "bad_data")
  expect_refused(op_ctc_loss(labels + 1, logits), "has 3 at position 2", "bad_data")
  expect_refused(op_ctc_loss(rbind(c(0, 1), 1:2), logits), "not the blank", "bad_data")
  expect_refused(op_ctc_loss(labels, logits, c(4, 1)), "label length 4", "bad_data")
  expect_refused(op_ctc_decode(logits, c(4, 5)), "sequence length 5, in row 2", "bad_data")
  expect_refused(op_ctc_loss(labels[1, ], logits), "(2, 4, 3) need labels")
  expect_refused(op_ctc_decode(logits, mask_index = 3), "The blank, 3")
  expect_refused(op_ctc_decode(logits[1, , ]), "`inputs` must be logits")
})
