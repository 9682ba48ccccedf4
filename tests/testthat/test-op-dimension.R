test_that("a shape can follow the batch, by each spelling", {
  for (rows in c(0, 1, 5)) {
    shapes <- lapply(compute(feed_dict = list(x = matrix(0, rows, 4)), {
      x <- placeholder(shape = c(NA, 4), name = "x")
      n <- op_shape(x)[[1]]
      list(
        op_random_normal(op_shape(x)), op_random_uniform(dim(x)), op_ones(x$shape),
        op_random_truncated_normal(c(nrow(x), 4)), tf$random$normal(tf$shape(x)), tf$zeros(dim(x)),
        op_broadcast_to(1:4, c(n, 4)), tf$fill(list(tf$shape(x)[1], 4L), 2),
        op_reshape(op_zeros(list(n, 2, 2)), list(n, 4)),
        tf$tile(constant(matrix(1:4, 1)), list(n, 1L)),
        op_zeros(c(dim(x)[1] * 2, 2)) |> op_reshape(dim(x))
      )
    }), dim)
    expect_identical(unique(shapes), list(as.integer(c(rows, 4))))
  }
})

test_that("a reshape works out the one dimension that is left open", {
  x <- random_array(3, 2, 4)
  found <- compute(feed_dict = list(x = x), {
    fed <- placeholder(shape = c(NA, NA, 4), name = "x")
    tf$reshape(fed, list(tf$shape(fed)[1], -1L))
  })
  expect_close(found, matrix(aperm(x, c(1, 3, 2)), 3))
})

test_that("known dimensions stay known, and eager ones are numbers", {
  in_graph({
    x <- placeholder(shape = c(NA, NA, 6))
    sizes <- op_shape(x)
    expect_identical(sizes[[3]], 6L)
    expect_identical(dim(op_reshape(x, c(sizes[1:2], 2, 3))), c(NA, NA, 2L, 3L))
    expect_identical(dim(op_zeros(tf$shape(x))), c(NA, NA, 6L))
  })
  expect_identical(op_shape(matrix(0, 2, 3)), list(2L, 3L))
  expect_identical(dim(op_ones(tf$shape(matrix(0, 2, 3)))), 2:3)
})

test_that("a dimension of unknown origin, or from the data, is refused", {
  in_graph({
    x <- placeholder(shape = c(NA, 4))
    stored <- dim(x)
    expect_refused(op_zeros(stored), "op_shape")
    expect_refused(op_zeros(dim(layer_dense(x, 2))), "op_shape")
    expect_length(trainable_variables(), 2)
    expect_refused(op_zeros(list(placeholder("int32"), 2)), "A dimension can't depend on")
    expect_refused(op_reshape(x, list(op_shape(x)[[1]], NA, NA)), "Only one dimension")
  })
  halved <- function(x) op_zeros(list(op_shape(x)[[1]] / 2))
  expect_refused(compute(halved(placeholder(shape = NA, name = "x")), list(x = 1:3)), "not 1.5")
})

test_that("tensors and features have members, and a column wins over one", {
  in_graph({
    w <- variable(matrix(0, 2, 3), name = "w")
    expect_named(trainable_variables(), "w")
    expect_identical(list(w$name, w$dtype, w$shape$ndims), list("w", tf$float32, 2L))
    expect_identical(placeholder(shape = c(NA, 2))$get_shape()$as_list(), list(NULL, 2L))
  })
  seen <- NULL
  model <- estimator(function(features, mode) {
    seen <<- list(dim(features), features$shape$as_list(), dim(features$name))
    stop("seen")
  })
  expect_error(train(model, input_fn(list(name = 1:2, m = diag(2)), c("name", "m"))), "seen")
  expect_identical(seen, list(c(NA, 3L), list(NULL, 3L), NA_integer_))
})

test_that("drop_remainder leaves out short batches, in tables, streams and trainers", {
  data <- data.frame(x = 1:11 + 0)
  model_fn <- function(features, mode) {
    loss <- sum(op_identity(features$x, "seen") * variable(1, name = "w"))
    estimator_spec(mode, features$x, loss, minimize(optimizer_sgd(1e-4), loss))
  }
  for (source in list(data, csv_of(data))) {
    for (size in c(1, 4, 11, 15)) {
      seen <- list()
      watch <- session_run_hook(fetches = "seen", after_run = function(context, values) {
        seen <<- c(seen, list(unlist(values$results, use.names = FALSE)))
        if (length(seen) == 1 && size == 4) stop("planned")
      })
      model <- estimator(model_fn)
      input <- input_fn(
        source, "x", batch_size = size, num_epochs = 2, shuffle = FALSE, drop_remainder = TRUE
      )
      if (size == 4) expect_error(train(model, input, hooks = watch), "planned")
      train(model, input, hooks = watch)
      expect_equal(seen, unname(split(rep(1:11, 2), (0:21) %/% size))[seq_len(22 %/% size)])
      expect_identical(nrow(predict(model, input)), 11L)
    }
  }
  ends <- numeric()
  dataflow <- input_fn(mpg ~ wt + hp, data = scaled_cars, batch_size = 12, drop_remainder = TRUE)
  note_end <- callback(after_epoch = function(trainer) ends <<- c(ends, trainer$global_step))
  train(trainer(train_config(line_model, dataflow, note_end, max_epoch = 3)))
  expect_equal(ends, c(2, 4, 6))
  expect_refused(
    train(estimator(model_fn), input_fn(data, "x", drop_remainder = TRUE)), "make no batch",
    "bad_data"
  )
})

test_that("trees place their bins by every row, whatever drop_remainder says", {
  predictions <- lapply(c(FALSE, TRUE), function(drops) {
    model <- boosted_trees_regressor(column_numeric("wt"), n_trees = 3, n_batches_per_layer = 4)
    train(model, input_fn(
      mpg ~ wt, mtcars, batch_size = 10, num_epochs = NULL, drop_remainder = drops
    ))
    predict(model, mtcars)
  })
  expect_identical(predictions[[2]], predictions[[1]])
})
