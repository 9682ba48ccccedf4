# The metric's value after seeing the rows in uneven batches.
streamed <- function(metric, ..., settings = list()) {
  data <- list(...)
  graph <- new_graph()
  parts <- with_graph(graph, {
    inputs <- Map(function(x, name) placeholder(shape = c(NA, dim(x)[-1]), name = name),
                  data, names(data))
    do.call(metric, c(inputs, settings))
  })
  session <- new_session(graph)
  for (rows in split(seq_len(NROW(data[[1]])), findInterval(seq_len(NROW(data[[1]])), c(3, 8)))) {
    session$run(parts$update, lapply(data, function(x) if (is.matrix(x)) x[rows, ] else x[rows]))
  }
  session$run(parts$value)
}

test_that("metrics cover every batch, with and without weights", {
  set.seed(1)
  y <- rbinom(40, 1, 0.5)
  p <- plogis(rnorm(40, y))
  scores <- random_array(40, 3)
  ids <- sample(0:2, 40, replace = TRUE)
  for (weighting in list(list(), list(weights = runif(40)))) {
    w <- weighting$weights %||% rep(1, 40)
    expect_metric <- function(metric, expected, ...) {
      expect_close(do.call(streamed, c(list(metric, ...), weighting)), expected)
    }
    on_p <- function(metric, expected, ...) {
      expect_metric(metric, expected, y_true = y, y_pred = p, settings = list(...))
    }
    expect_metric(metric_mean, weighted.mean(p, w), values = p)
    expect_metric(metric_sum, sum(p * w), values = p)
    on_p(metric_mean_squared_error, weighted.mean((y - p)^2, w))
    on_p(metric_root_mean_squared_error, sqrt(weighted.mean((y - p)^2, w)))
    on_p(metric_mean_absolute_error, weighted.mean(abs(y - p), w))
    on_p(metric_binary_accuracy, weighted.mean(y == (p > 0.6), w), threshold = 0.6)
    on_p(metric_precision, weighted.mean(y, w * (p > 0.6)), threshold = 0.6)
    on_p(metric_recall, weighted.mean(p > 0.5, w * y))
    ranked <- weighted.mean(outer(p, p, ">"), outer(w * y, w * (1 - y)))
    on_p(metric_auc, ranked, num_thresholds = 50000)
    hits <- weighted.mean(max.col(scores, "first") - 1 == ids, w)
    expect_metric(metric_accuracy, weighted.mean(y == ids, w), y_true = y, y_pred = ids)
    expect_metric(metric_sparse_categorical_accuracy, hits, y_true = ids, y_pred = scores)
    expect_metric(metric_categorical_accuracy, hits, y_true = diag(3)[ids + 1, ], y_pred = scores)
  }
})

test_that("the area under precision and recall is a sum of trapezoids", {
  area <- streamed(
    metric_auc, y_true = c(1, 0, 1, 0), y_pred = c(0.9, 0.7, 0.4, 0.1),
    settings = list(curve = "PR")
  )
  expect_close(area, 0.5 * 1 + 0.5 * (1 / 2 + 2 / 3) / 2)
})

test_that("a ratio of nothing is 0", {
  expect_equal(compute(metric_mean(1:3)$value), 0)
  expect_equal(streamed(metric_precision, y_true = c(1, 0), y_pred = c(0.1, 0.2)), 0)
})

test_that("bad settings are named", {
  expect_refused(in_graph(metric_auc(1, 1, curve = "roc")), "`curve`")
  expect_refused(in_graph(metric_accuracy(1:2, 1:3)), "(3)")
  expect_refused(in_graph(metric_categorical_accuracy(diag(2), matrix(0, 2, 3))), "(2, 3)")
})
