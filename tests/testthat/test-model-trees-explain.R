# The mean output of a forest on a row of numbers, of which only the `known` columns are used.
expected_output <- function(nodes, row, columns, known) {
  below <- function(i) {
    feature <- nodes$feature[[i]]
    if (feature == 0) return(nodes$value[i, ])
    children <- nodes$left[[i]] + 0:1
    if (!columns[[feature]] %in% known) {
      shares <- nodes$cover[children] / sum(nodes$cover[children])
      return(shares[[1]] * below(children[[1]]) + shares[[2]] * below(children[[2]]))
    }
    x <- row[[feature]]
    goes_right <- if (is.na(x)) nodes$missing_goes_right[[i]] else x >= nodes$threshold[[i]]
    below(children[[1 + goes_right]])
  }
  c(Reduce(`+`, lapply(which(!duplicated(nodes$tree)), below)))
}

test_that("SHAP values are the mean over every order of the columns", {
  orders <- list(1:3, c(1, 3, 2), c(2, 1, 3), c(2, 3, 1), c(3, 1, 2), 3:1)
  for (seed in 1:6) {
    withr::local_seed(seed)
    x <- matrix(sample(c(1:9, NA), 4 * 150, TRUE), 150)
    outputs <- 1 + seed %% 2
    data <- list(a = x[, 1], b = x[, 2], m = x[, 3:4], y = matrix(rnorm(150 * outputs), 150))
    model <- boosted_trees_regressor(
      list(column_numeric("a", "b"), column_numeric("m", shape = 2)), label_dimension = outputs,
      n_trees = 2, max_depth = seed + 1, learning_rate = 1, max_leaves = 20
    )
    train(model, whole(y ~ ., data))
    nodes <- as.list(nodes_of(model))
    parts <- feature_contributions(model, data, method = "shap")
    for (row in 1:3) {
      worth <- function(known) expected_output(nodes, x[row, ], c(1, 2, 3, 3), known)
      expected <- vapply(1:3, FUN.VALUE = numeric(outputs), function(column) {
        before <- lapply(orders, function(order) order[seq_len(match(column, order) - 1)])
        Reduce(`+`, lapply(before, function(known) worth(c(known, column)) - worth(known))) / 6
      })
      own <- parts[parts$.row == row, c("a", "b", "m")]
      expect_close(unlist(own, use.names = FALSE), c(expected))
    }
    expect_close(rowSums(parts[c(".baseline", "a", "b", "m")]), c(t(predict(model, data))))
  }
})

test_that("a node's cover is its share of the rows, and equal partners get equal SHAP values", {
  data <- expand.grid(a = 0:1, b = 0:1, idle = 0:1)
  data$y <- 8 * data$a * data$b
  model <- boosted_trees_regressor(column_numeric("a", "b", "idle"), n_trees = 1, learning_rate = 1)
  train(model, whole(y ~ ., data))
  expect_close(nodes_of(model)$cover, 2 * c(1, 0.5, 0.5, 0.25, 0.25))
  expect_close(
    as.list(feature_contributions(model, data[4, ], "shap")),
    list(.row = 1, .baseline = 2, a = 3, b = 3, idle = 0)
  )
  expect_close(feature_contributions(model, data[4, ])$a, 2)
  expect_refused(feature_contributions(model, data, "lime"), "method")
})

test_that("SHAP values add up with categories and tokens", {
  data <- tree_data(200)
  data$words <- withr::with_seed(1, replicate(200, paste0("w", sample(100, 4)), simplify = FALSE))
  model <- fit(boosted_trees_regressor(n_trees = 20, config = seeded()), y ~ ., data)
  for (method in c("path", "shap")) {
    parts <- feature_contributions(model, data, method)
    expect_close(rowSums(parts[-1]), predict(model, data)$.pred)
    expect_gt(sd(parts$words_indicator), 0)
  }
})
