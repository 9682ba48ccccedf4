# Each verb is written once, and must give on a tensor what it gives on R's array.
any_size_verbs <- alist(
  rev(x), cumsum(rev(x)), is.na(x), mean(x), range(x), sort(x), sort(x, decreasing = TRUE)
)
known_size_verbs <- alist(
  length(x), seq_along(x), sum(x) / length(x), rep(x, 2), rep(x, each = 2, length.out = 3),
  head(x, 2), head(x, -1), tail(x, 1), diff(x), diff(x, differences = 2), diff(x, 2),
  Reduce(`+`, as.list(x)), lapply(x, sqrt), weighted.mean(rev(x), seq_along(x))
)
eager_verbs <- alist(
  x[x > 2], x[x > 99], order(x), unique(x), duplicated(x),
  anyDuplicated(x), anyNA(x), median(x), quantile(x), sd(x), summary(x)
)
verb_inputs <- list(c(3, 1, 4, 3, 5), rbind(c(3, 1), c(4, 9), c(3, 1), c(2, 7)))

expect_same_as_r <- function(got, verb, value) {
  expected <- eval(verb, list(x = value))
  # R names the rows of a tail, and gives no matrix for an empty difference.
  plain <- function(x) if (length(x) == 0) numeric() else unname(x)
  expect_close(plain(got), plain(expected), label = deparse1(verb))
}

test_that("base R's verbs on an eager tensor give R's answers", {
  read <- function(x) if (is_tensor(x)) as.array(x) else if (is.list(x)) lapply(x, read) else x
  for (value in verb_inputs) for (verb in c(any_size_verbs, known_size_verbs, eager_verbs)) {
    expect_same_as_r(read(eval(verb, list(x = constant(value)))), verb, value)
  }
})

test_that("in a graph, base R's verbs give R's answers or refuse", {
  for (value in verb_inputs) for (rows in c(NROW(value), NA)) {
    graph <- new_graph()
    x <- with_graph(graph, placeholder(shape = c(rows, dim(value)[-1]), name = "x"))
    build <- function(verb) with_graph(graph, eval(verb, list(x = x)))
    for (verb in c(any_size_verbs, if (!is.na(rows)) known_size_verbs)) {
      got <- build(verb)
      if (!is.numeric(got)) got <- new_session(graph)$run(got, list(x = value))
      expect_same_as_r(got, verb, value)
    }
    for (verb in c(eager_verbs, if (is.na(rows)) known_size_verbs)) {
      expect_error(build(verb), class = "tenterhook_invalid_argument", label = deparse1(verb))
    }
  }
})

test_that("verbs that a tensor can't follow are refused", {
  verbs <- alist(
    diag(x), diag(x, 2), x[[1]], x[[1]] <- 0, dim(x) <- 1, length(x) <- 1, names(x) <- "a", Re(x),
    sort(x, partial = 1), head(x, "a"), op_zeros(x), op_reshape(1:4, list(x, 2))
  )
  for (value in c(verb_inputs, list(matrix(2)))) for (verb in verbs) {
    expect_error(
      eval(verb, list(x = constant(value))),
      class = "tenterhook_invalid_argument", label = deparse1(verb)
    )
  }
  expect_identical(diag(constant(2L)), diag(2))
})

test_that("a logical index picks what it picks in R", {
  a <- array(1:24, 2:4)
  x <- constant(a)
  flags <- c(TRUE, FALSE, TRUE)
  expect_identical(as.array(x[, flags, ]), a[, flags, ])
  expect_identical(as.array(x[, constant(!flags), ]), a[, !flags, ])
  expect_identical(as.array(x[, !flags, , drop = FALSE]), a[, !flags, , drop = FALSE])
  expect_identical(as.array(x[a %% 5 == 0]), a[a %% 5 == 0])
  expect_identical(compute(constant(a)[, flags, 1]), a[, flags, 1])
  expect_refused(x[, c(TRUE, FALSE), ], "one flag for each")
  expect_refused(x[, c(TRUE, NA, TRUE), ], "one flag for each")
})

test_that("gradients pass through the verbs that pick elements", {
  x <- constant(c(3, 1, 4))
  slope <- function(y) as.double(gradients(sum(y), x)[[1]])
  expect_identical(slope(x[x > 2]), c(1, 0, 1))
  expect_identical(slope(rev(x) * 1:3), c(3, 2, 1))
  expect_identical(slope(sort(x) * 1:3), c(2, 1, 3))
  expect_identical(slope(median(x)), c(1, 0, 0))
  expect_identical(slope(diff(x)), c(-1, 0, 1))
})

test_that("missing values sort and count as they do in R", {
  x <- c(2, NaN, 1)
  expect_identical(as.array(sort(constant(x))), c(1, 2))
  expect_identical(as.array(median(constant(x), na.rm = TRUE)), 1.5)
  expect_true(is.na(as.array(median(constant(x)))))
  expect_true(anyNA(constant(x)))
  expect_true(all.equal(constant(x), x))
  expect_match(all.equal(constant(1), constant(2)), "difference")
})

test_that("a tensor of any size is still one element of a list", {
  in_graph(for (x in list(placeholder(shape = c(NA, 3)), constant(1:3), op_group())) {
    expect_identical(c(x, x), list(x, x))
    expect_identical(unlist(list(a = x, list(b = x))), list(a = x, b = x))
    expect_output(str(list(a = x)), format(x), fixed = TRUE)
    expect_equal(x, x)
  })
  expect_length(op_group(), 1)
  expect_length(unserialize(serialize(constant(1:3), NULL)), 1)
})

test_that("features are a list of columns, and a matrix to the tests of elements", {
  seen <- NULL
  model <- echo_model(function(features) {
    seen <<- list(length(features), names(rev(features)), dim(is.na(features)))
    verbs <- alist(
      cbind(x, 1), rbind(x, x), unique(x), duplicated(x), sort(x), anyNA(x), as.double(x),
      x[x > 0, ], length(x$wt), seq_along(x$wt), x$wt[x$wt > 0]
    )
    for (verb in verbs) {
      expect_error(
        eval(verb, list(x = features)), class = "tenterhook_error", label = deparse1(verb)
      )
    }
    list(wt = rev(features$wt))
  })
  train(model, cars_input())
  expect_identical(seen, list(2L, c("hp", "wt"), c(NA, 2L)))
  predicted <- predict(model, cars_input(batch_size = 32))$wt
  expect_close(unlist(predicted), rev(scaled_cars$wt))
})
