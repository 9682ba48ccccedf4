test_that("losses agree with their definitions, with and without weights", {
  set.seed(1)
  for (rows in c(2, 7, 33)) {
    z <- 2 * random_array(rows, 3)
    y <- random_array(rows, 3)
    ids <- sample(0:2, rows, replace = TRUE)
    hot <- diag(3)[ids + 1, ]
    p <- plogis(z)
    q <- softmax_rows(z)
    for (w in list(NULL, runif(rows))) {
      average <- function(each) mean(each * if (is.null(w)) 1 else w)
      error <- abs(y - z)
      huber <- ifelse(error < 1.5, error^2 / 2, 1.5 * (error - 0.75))
      binary <- average(-dbinom(hot, 1, p, log = TRUE))
      categorical <- average(-rowSums(hot * log(q)))
      expect_computes(loss_mean_squared_error(y, z, w), average(error^2))
      expect_computes(loss_mean_absolute_error(y, z, w), average(error))
      expect_computes(loss_huber(y, z, 1.5, w), average(huber))
      expect_computes(loss_binary_crossentropy(hot, z, TRUE, w), binary)
      expect_computes(loss_binary_crossentropy(hot, p, FALSE, w), binary, tolerance = 1e-4)
      expect_computes(loss_categorical_crossentropy(hot, z, TRUE, w), categorical)
      expect_computes(loss_categorical_crossentropy(hot, q, FALSE, w), categorical)
      expect_computes(loss_sparse_categorical_crossentropy(ids, z, TRUE, w), categorical)
      expect_computes(loss_sparse_categorical_crossentropy(ids, q, FALSE, w), categorical)
    }
  }
})

test_that("probabilities are traced back to their logits", {
  expect_computes(loss_binary_crossentropy(c(0, 0), op_sigmoid(c(200, 200))), 200)
  expect_computes(loss_sparse_categorical_crossentropy(array(0), op_softmax(rbind(c(0, 200)))), 200)
})

test_that("(n) and (n, 1) are the same, and nothing else is broadcast", {
  expect_computes(loss_mean_squared_error(1:3, cbind(c(1, 2, 6))), 3)
  expect_computes(loss_mean_squared_error(cbind(1:3), c(1, 2, 6)), 3)
  expect_refused(in_graph(loss_mean_squared_error(1:3, diag(3))), "(3, 3)")
})

test_that("bad labels are errors", {
  expect_refused(in_graph(loss_huber(NULL, 1)), "no labels when it predicts")
  expect_error(
    compute(loss_sparse_categorical_crossentropy(c(0, 2), diag(2), TRUE)), "2",
    class = "tenterhook_error"
  )
})
