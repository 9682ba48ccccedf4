attend <- function(x, ...) {
  layer <- layer_multi_head_attention(x, 2, 3, return_attention_scores = TRUE, ...)
  lapply(layer, as.array)
}

test_that("scores sum to 1 over the keys that every mask allows, and to 0 if there are none", {
  set.seed(1)
  for (keys in c(1, 5, 19)) {
    coin <- function(...) random_array(...) > -0.5
    masks <- list(query_mask = coin(3, 4), key_mask = coin(3, keys), attention_mask = coin(4, keys))
    scores <- rlang::exec(
      attend, random_array(3, 4, 2), value = random_array(3, keys, 5), use_causal_mask = TRUE,
      !!!masks
    )$scores
    at <- arrayInd(seq_along(scores), dim(scores))
    is_allowed <- masks$query_mask[at[, c(1, 3)]] & masks$key_mask[at[, c(1, 4)]] &
      masks$attention_mask[at[, 3:4]] & at[, 4] <= at[, 3]
    expect_equal(c(scores > 0), is_allowed)
    expect_close(apply(scores, 1:3, sum), apply(scores > 0, 1:3, any) + 0)
  }
})

test_that("a fully masked row gives zeros, in its output and its gradient", {
  x <- constant(array(1:12 / 4, c(2, 3, 2)))
  y <- layer_multi_head_attention(x, 2, 3, key_mask = rbind(c(0, 0, 0), c(1, 1, 0)))
  slope <- as.array(gradients(sum(y), list(x))[[1]])
  expect_true(all(as.array(y)[1, , ] == 0) && all(slope[1, , ] == 0))
  expect_true(all(as.array(y)[2, , ] != 0) && all(is.finite(slope)))
})

test_that("dropout acts only in training, and leaves the reported scores whole", {
  set.seed(1)
  x <- random_array(2, 6, 4)
  layer <- layer_multi_head_attention(
    num_heads = 2, key_dim = 3, value_dim = 5, output_shape = 7, dropout = 0.5,
    return_attention_scores = TRUE
  )
  calm <- lapply(layer(x), as.array)
  noisy <- lapply(layer(x, training = TRUE), as.array)
  expect_equal(dim(calm$output), c(2, 6, 7))
  expect_identical(lapply(layer(x), as.array), calm)
  expect_identical(noisy$scores, calm$scores)
  expect_false(identical(noisy$output, calm$output))
})

test_that("a hook can fetch the scores by name, and that changes no weight", {
  set.seed(1)
  input <- input_fn(list(x = random_array(8, 5, 4), y = rnorm(8)), "x", "y", batch_size = 4)
  new_model <- function() {
    estimator(config = run_config(tf_random_seed = 1), function(features, labels, mode) {
      fitted <- layer_multi_head_attention(features$x, 2, 3, name = "look") |>
        layer_global_average_pooling_1d() |>
        layer_dense(1)
      loss <- loss_mean_squared_error(labels, fitted)
      estimator_spec(mode, loss = loss, train_op = minimize(optimizer_adam(), loss))
    })
  }
  watcher <- recorder("look/attention_scores")
  watched <- trained(new_model(), input, hooks = watcher$hook)
  expect_equal(lapply(watcher$results(), dim), rep(list(c(4, 2, 5, 5)), 2))
  expect_identical(variable_value(watched), variable_value(trained(new_model(), input)))
})

test_that("an eager step gives a hook the scores too, and computes them only then", {
  set.seed(1)
  x <- random_array(2, 5, 4)
  layer <- layer_multi_head_attention(num_heads = 2, key_dim = 3, name = "look")
  watcher <- recorder("look/attention_scores")
  run_steps(monitor(function() list(loss = sum(layer(x))), hooks = watcher$hook), 1)
  scores <- layer(x, return_attention_scores = TRUE)$scores
  expect_identical(watcher$results()[[1]], as.array(scores))

  long <- constant(random_array(1, 2000, 4))
  gc()
  before <- .Call(cpp_engine_bytes)
  run_steps(monitor(function() list(loss = sum(layer(long)))), 1)
  expect_lt(.Call(cpp_engine_bytes) - before, 2000^2)
})

test_that("the output is the returned scores' weighting of the values, for a shared query too", {
  set.seed(1)
  values <- random_array(3, 200, 2)
  graph <- new_graph()
  with_graph(graph, {
    x <- placeholder(shape = c(NA, 200, 2), name = "values")
    attended <- layer_multi_head_attention(
      constant(random_array(1, 4, 2)), 1, 2, value = x, return_attention_scores = TRUE,
      kernel_initializer = initializer_constant(diag(2))
    )
  })
  found <- new_session(graph)$run(attended, list(values = values))
  for (i in 1:3) expect_close(found$output[i, , ], found$scores[i, 1, , ] %*% values[i, , ])
})

test_that("a tensor switches dropout on and off", {
  set.seed(1)
  x <- random_array(2, 6, 4)
  layer <- layer_multi_head_attention(num_heads = 2, key_dim = 3, dropout = 0.5)
  calm <- as.array(layer(x))
  expect_identical(as.array(layer(x, training = constant(FALSE))), calm)
  expect_false(identical(as.array(layer(x, training = constant(TRUE))), calm))
})

test_that("shapes that don't fit name the layer and both shapes", {
  in_graph({
    x <- placeholder(shape = c(NA, 5, 4))
    expect_snapshot(error = TRUE, {
      layer_multi_head_attention(x, 2, 3, key_mask = placeholder(tf$bool, c(NA, 6)))
      layer_multi_head_attention(x, 2, 3, attention_mask = matrix(TRUE, 5, 4))
      layer_multi_head_attention(x, 2, 3, key = placeholder(shape = c(NA, 7, 4)))
      layer_multi_head_attention(placeholder(shape = c(NA, 4)), 2, 3)
    })
  })
})
