forget_conversions <- function(frame = parent.frame()) {
  forget <- function() conversions$open <- conversions$all <- list()
  forget()
  withr::defer(forget(), frame)
}

test_that("a gradient that one of R's functions has lost is warned of", {
  forget_conversions()
  losers <- alist(
    sd(w), det(w), quantile(w, 0.3), scale(w), svd(w * 2)$d, outer(w, w),
    sapply(list(w), sd)
  )
  for (loser in losers) {
    w <- variable(rbind(c(2, 1), c(1, 3)))
    loss <- function() sum(w) + sum(eval(loser)) / 2
    expect_warning(
      gradients(loss(), w), "R's numbers", class = "tenterhook_warning", label = deparse1(loser)
    )
    expect_warning(minimize(optimizer_sgd(), loss()), "R's numbers", label = deparse1(loser))
  }
  x <- constant(c(1, 2, 4))
  expect_warning(gradients(sum(x / sd(x)), x), "`sd()`", fixed = TRUE)
})

test_that("a variable that a conversion has cut out of the loss is warned of", {
  forget_conversions()
  w <- variable(c(1, 2, 4))
  expect_warning(minimize(optimizer_sgd(), variable(1) * sd(w)), "`sd()`", fixed = TRUE)
})

test_that("reading a tensor for a log, or on purpose, gives no warning", {
  forget_conversions()
  w <- variable(c(1, 2, 4))
  data <- constant(c(1, 5, 6))
  target <- c(3, 3, 3)
  expect_no_warning({
    for (i in 1:3) {
      sprintf("%f", sd(w))
      vapply(list(sum(w)), as.double, 0)
      loss <- sum((w - target)^2) / sd(as.array(w)) / sd(data)
      spread <- sd(w)
      minimize(optimizer_sgd(), loss)
    }
    for (i in 1:3) {
      spread <- sd(w)
      minimize(optimizer_sgd(), sum((w - 3)^2))
    }
    gradients(sum(w) * sd(op_stop_gradient(w)), w)
  })
})
