test_that("layer_dense() is activation(x %*% kernel + bias)", {
  set.seed(1)
  x <- random_array(5, 3)
  activations <- list(
    list(NULL, identity), list("linear", identity), list("relu", function(z) pmax(z, 0)),
    list("tanh", tanh), list("sigmoid", plogis), list("softmax", softmax_rows), list(sin, sin)
  )
  for (pair in activations) {
    got <- compute(list(
      y = layer_dense(x, 4, pair[[1]], bias_initializer = "random_normal"),
      kernel = "dense/kernel", bias = "dense/bias", by_name = "dense"
    ))
    expect_close(got$y, pair[[2]](sweep(x %*% got$kernel, 2, got$bias, "+")))
    expect_identical(got$by_name, got$y)
  }
})

test_that("each activation's name means its op", {
  x <- rbind(c(-7, 1), c(7, 0.5))
  for (name in names(activation_ops)) {
    got <- compute(list(layer_dense(x, 3, name), get(paste0("op_", name))(op_matmul(
      x, trainable_variables()[[1]]
    ))))
    expect_close(got[[1]], got[[2]], info = name)
  }
})

test_that("a layer without x shares its weights; separate layers don't", {
  got <- compute({
    shared <- layer_dense(units = 2, use_bias = FALSE)
    list(shared(diag(2)), shared(2 * diag(2)), layer_dense(diag(2), 2), trainable_variables())
  })
  expect_close(got[[2]], 2 * got[[1]])
  expect_false(isTRUE(all.equal(got[[1]], got[[3]])))
  expect_equal(unname(got[[4]]), list(got[[1]], got[[3]], c(0, 0)))
})

test_that("a shared layer keeps its input width", {
  in_graph({
    shared <- layer_dense(units = 2)
    shared(diag(2))
    expect_error(shared(diag(3)), "dense/kernel", class = "tenterhook_error")
  })
})

test_that("dropout zeroes a share and keeps the mean", {
  kept <- compute(op_ones(10000) %>% layer_dropout(0.2, training = TRUE))
  expect_close(sort(unique(kept)), c(0, 1.25))
  expect_equal(mean(kept == 0), 0.2, tolerance = 0.08)
  expect_equal(compute(layer_dropout(rate = 0.5)(op_ones(9))), rep(1, 9))
  switched <- function(on) {
    compute(layer_dropout(op_ones(99), 0.5, training = placeholder("bool", name = "on")), on)
  }
  expect_setequal(switched(list(on = TRUE)), c(0, 2))
  expect_setequal(switched(list(on = FALSE)), 1)
})

test_that("dropout follows the estimator's mode", {
  model <- echo_model(function(features) list(kept = layer_dropout(features$x, 0.5)))
  input <- input_fn(list(x = rep(1, 100)), "x")
  seen <- list()
  for (verb in list(train, evaluate, predict)) {
    record <- recorder("kept")
    verb(model, input, hooks = record$hook)
    seen <- c(seen, list(sort(unique(unlist(record$results())))))
  }
  expect_equal(seen, list(c(0, 2), 1, 1))
})

test_that("regularizers add their penalty to what is minimized", {
  step_with <- function(regularizer) {
    compute({
      w <- variable(initializer_constant(-2), 3, regularizer = regularizer)
      penalty <- Reduce(`+`, get_collection("regularization_losses"))
      list(penalty, w, minimize(optimizer_sgd(1), sum(w)))
    })[1:2]
  }
  expect_close(step_with(regularizer_l1(0.1)), list(0.6, rep(-2.9, 3)))
  expect_close(step_with(regularizer_l2(0.1)), list(1.2, rep(-2.6, 3)))
  expect_close(step_with(regularizer_l1_l2(0.1, 0.1)), list(1.8, rep(-2.5, 3)))
})

test_that("a layer's kernel and bias have their own regularizers", {
  penalties <- compute({
    layer_dense(
      diag(2), 3, kernel_initializer = "ones", bias_initializer = "ones",
      kernel_regularizer = regularizer_l2(1), bias_regularizer = regularizer_l1(10)
    )
    layer_dense(diag(2), 3, trainable = FALSE)
    list(get_collection("regularization_losses"), constant(length(trainable_variables())))
  })
  expect_equal(penalties, list(list(6, 30), 2))
})

test_that("bad layer arguments are named", {
  expect_refused(layer_dense(units = 0), "`units`")
  expect_refused(layer_dense(units = 1, activation = "rleu"), "`activation`")
  expect_refused(layer_dense(units = 1, kernel_initializer = "eye"), "`kernel_initializer`")
  expect_refused(layer_dense(units = 1, bias_regularizer = 0.1), "`bias_regularizer`")
  expect_refused(layer_dense(units = 1, use_bias = FALSE, bias_initializer = "ones"), "no bias")
  expect_refused(in_graph(layer_dense(diag(2), 1, function(x) 1)), "must return a tensor")
  expect_refused(layer_dropout(rate = 1), "`rate`")
  expect_refused(regularizer_l1(-1), "`l1`")
})
