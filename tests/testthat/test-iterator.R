numbered <- function(rows = 7, ...) {
  input_fn(y ~ x, data = data.frame(x = 1:rows, y = -(1:rows)), ...)
}

test_that("an iterator gives each batch once and then signals its end", {
  iterator <- as_iterator(numbered(batch_size = 5, num_epochs = 2, shuffle = FALSE))
  batches <- lapply(1:3, function(i) next_batch(iterator))
  expect_identical(unlist(lapply(batches, function(batch) as.array(batch$features$x))), c(1:7, 1:7))
  expect_identical(as.array(batches[[3]]$labels), -(4:7))
  for (i in 1:2) expect_refused(next_batch(iterator), "no more batches", "out_of_range")
  expect_snapshot(iterator)
})

test_that("shuffling follows set.seed(), and the data outlives its input", {
  shuffled <- function() {
    iterator <- as_iterator(numbered(50, batch_size = 50))
    gc()
    as.array(next_batch(iterator)$features$x)
  }
  expect_identical(withr::with_seed(1, shuffled()), withr::with_seed(1, shuffled()))
  expect_false(identical(shuffled(), shuffled()))
  expect_setequal(shuffled(), 1:50)
})

test_that("columns keep their types and shapes, and labels are optional", {
  data <- list(word = c("a", "é"), grid = random_array(2, 2, 3), kind = factor(c("u", "t")))
  batch <- next_batch(as_iterator(input_fn(data, everything(), shuffle = FALSE)))
  expect_null(batch$labels)
  expect_identical(as.character(batch$features$word), data$word)
  expect_close(as.array(batch$features$grid), data$grid)
  expect_identical(as.array(batch$features$kind), 1:0)
})

test_that("in a graph, only a run that needs a batch takes one", {
  iterator <- as_iterator(numbered(batch_size = 2, shuffle = FALSE))
  graph <- new_graph()
  with_graph(graph, {
    first <- op_identity(next_batch(iterator)$features$x, "first")
    second <- next_batch(iterator)$features$x
    scaled <- first * placeholder("int32", name = "scale")
    one <- constant(1)
  })
  session <- new_session(graph)
  session$run(one)
  expect_identical(session$run(first, list(first = 8:9)), 8:9)
  expect_refused(session$run(scaled), "`scale` has no value")
  expect_identical(session$run(list(first, second)), list(1:2, 3:4))
  expect_identical(session$make_callable(scaled, "scale")(2), c(10L, 12L))
  expect_refused(session$run(list(first, second)), "no more batches", "out_of_range")
  expect_identical(session$run(second), 7L)
})

test_that("bad input to an iterator is named", {
  expect_refused(as_iterator(mtcars), "`input` must be a function")
  expect_refused(as_iterator(input_fn(Ozone ~ Wind, data = airquality)), "row 5", "bad_data")
  expect_refused(next_batch(numbered()), "`iterator`")
  expect_refused(next_batch(as_iterator(numbered(batch_size = 1, num_epochs = 0))), "`num_epochs`")
  empty <- as_iterator(input_fn(mpg ~ wt, data = mtcars[0, ]))
  expect_refused(next_batch(empty), "no more batches", "out_of_range")
  model <- estimator(function(mode) next_batch(empty))
  expect_refused(train(model, numbered()), "loads its own batches")
})
