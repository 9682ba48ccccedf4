test_that("padding changes nothing, in either direction", {
  set.seed(1)
  for (cell in list(layer_gru, layer_lstm)) {
    layer <- layer_bidirectional(
      layer = cell(units = 5, return_sequences = TRUE, return_state = TRUE)
    )
    x <- random_array(8, 6, 3)
    lengths <- c(6, 0, sample(5, 6, replace = TRUE))
    together <- lapply(layer(x, lengths), as.array)
    for (row in 1:8) {
      steps <- seq_len(lengths[[row]])
      alone <- lapply(layer(x[row, steps, , drop = FALSE]), as.array)
      expect_close(c(together[[1]][row, steps, ]), c(alone[[1]]))
      expect_true(all(together[[1]][row, setdiff(1:6, steps), ] == 0))
      expect_close(lapply(together[-1], function(state) state[row, ]), lapply(alone[-1], c))
    }
  }
})

test_that("a sequence can be run in pieces, through its state", {
  set.seed(1)
  x <- random_array(2, 7, 3)
  layer <- layer_lstm(units = 4, return_state = TRUE)
  rest <- layer(x[, 4:7, ], initial_state = layer(x[, 1:3, ])[-1])
  expect_close(lapply(rest, as.array), lapply(layer(x), as.array))
})

test_that("the directions merge in each mode", {
  results <- compute({
    x <- op_random_normal(c(2, 3, 2))
    lapply(c("concat", "sum", "mul", "ave"), function(mode) {
      layer_bidirectional(x, layer_gru(units = 4, return_state = TRUE), mode)
    })
  })
  mergers <- list(cbind, `+`, `*`, function(a, b) (a + b) / 2)
  for (i in 1:4) expect_close(results[[i]][[1]], mergers[[i]](results[[i]][[2]], results[[i]][[3]]))
})

test_that("the graph does not grow with the sequence", {
  nodes <- vapply(c(2, 500, NA), function(time) {
    graph <- new_graph()
    with_graph(graph, {
      minimize(optimizer_sgd(), sum(layer_gru(placeholder(shape = c(NA, time, 3)), 4)))
    })
    .Call(cpp_graph_info, graph$.handle)$nodes
  }, 0)
  expect_length(unique(nodes), 1)
})

test_that("an LSTM starts with an orthogonal recurrent kernel and an open forget gate", {
  weights <- compute({
    layer_lstm(placeholder(shape = c(NA, 2, 3)), 4)
    trainable_variables()
  })
  expect_close(tcrossprod(weights[[2]]), diag(4))
  expect_equal(weights[[3]], rep(c(0, 1, 0, 0), each = 4))
})

test_that("an orthogonal initializer gives orthonormal rows or columns, of any shape", {
  for (shape in list(c(1, 1), c(40, 40), c(3, 200), c(128, 384), c(2, 3, 5, 7))) {
    weights <- compute(variable(initializer_orthogonal(2), shape = shape))
    weights <- matrix(weights, ncol = rev(shape)[1])
    expect_close(svd(weights)$d, rep(2, min(dim(weights))))
  }
  expect_refused(variable(initializer_orthogonal(), shape = 3), "needs a matrix")
})

test_that("bad sequences, lengths and states are refused", {
  x <- array(0, c(2, 3, 1))
  expect_snapshot(error = TRUE, {
    layer_gru(x, 4, sequence_lengths = c(3, 4))
    layer_gru(x, 4, sequence_lengths = c(1, 2, 3))
    layer_gru(x, 4, initial_state = matrix(0, 2, 5))
    layer_lstm(matrix(0, 2, 3), 4)
  })
  expect_refused(layer_gru(x, 4, sequence_lengths = c(1, -1)), "length -1, in row 2", "bad_data")
  expect_refused(layer_gru(x, 4, sequence_lengths = c(1, 1.5)), "`sequence_lengths` must be whole")
  expect_refused(layer_lstm(x, 4, initial_state = matrix(0, 2, 4)), "a list of 2 tensors")
  expect_refused(layer_lstm(x, 4, use_bias = FALSE, unit_forget_bias = TRUE), "needs a bias")
  expect_refused(layer_bidirectional(x, layer_dense(units = 1)), "`layer` must be")
  expect_refused(layer_embedding(c(0, 5), 5, 2), "0 to 4 of `embedding/embeddings`", "bad_data")
})

test_that("an estimator learns to remember the first word of sequences of any length", {
  set.seed(1)
  words <- matrix(sample(0:3, 1200, replace = TRUE), 200)
  data <- list(words = words, length = sample(6, 200, replace = TRUE), first = words[, 1])
  input <- function(...) input_fn(data, c("words", "length"), "first", batch_size = 50, ...)
  model <- estimator(function(features, labels, mode) {
    logits <- layer_embedding(features$words, 4, 8) |>
      layer_gru(16, sequence_lengths = features$length) |>
      layer_dense(4)
    loss <- loss_sparse_categorical_crossentropy(labels, logits, from_logits = TRUE)
    estimator_spec(mode, loss = loss, train_op = minimize(optimizer_adam(0.02), loss))
  })
  expect_lt(evaluate(trained(model, input(num_epochs = 40)), input())$loss, 0.05)
})
