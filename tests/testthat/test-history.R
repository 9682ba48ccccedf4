test_that("a history records the first step, every tenth and the last", {
  model <- cars_model()
  record <- recorder("loss")
  history <- train(model, cars_input(NULL), steps = 25, hooks = record$hook)
  totals <- unlist(record$results())[c(1, 10, 20, 25)]
  expect_s3_class(history, c("tenterhook_history", "tf_estimator_history"), exact = TRUE)
  expect_close(unclass(history), list(
    params = list(metrics = c("mean_losses", "total_losses"), steps = 25),
    losses = list(mean_losses = totals / 8, total_losses = totals), step = c(1, 10, 20, 25),
    evaluation_metrics = NULL, steps_run = 25, stop_reason = "step limit", evaluations = NULL,
    scalars = NULL
  ))
  expect_identical(training_history(model), history)
  expect_close(as.data.frame(history), data.frame(
    step = c(1, 10, 20, 25), metric = rep(c("mean_losses", "total_losses"), each = 4),
    value = c(totals / 8, totals)
  ))
  expect_equal(train(model, cars_input(NULL), steps = 11)$step, c(26, 35, 36))
})

test_that("a history saver of one's own sets the interval", {
  history <- train(cars_model(), cars_input(2), hooks = hook_history_saver(3))
  expect_equal(history$step, c(1, 3, 6, 8))
})

test_that("two classes record a true mean", {
  history <- train(linear_classifier(column_numeric("wt")), input_fn(am ~ wt, mtcars))
  expect_close(history$losses, list(mean_losses = log(2), total_losses = 32 * log(2)))
})

test_that("evaluation records its batches when asked", {
  metrics <- evaluate(trained_cars_model(), cars_input(), hooks = hook_history_saver(1))
  history <- attr(metrics, "history")
  expect_output(print(history), "^Evaluated for")
  expect_equal(history$step, 1:4)
  expect_close(mean(history$losses$total_losses), metrics$loss)
})

test_that("data.frame() takes a history", {
  history <- train(cars_model(), cars_input())
  expect_identical(data.frame(history), as.data.frame(history))
})

test_that("a history prints", {
  expect_snapshot({
    print(train(cars_model(), cars_input(5)))
    print(train(cars_model(), cars_input(), hooks = hook_stop_at_step(0)))
  })
})

test_that("the ggplot holds the records", {
  skip_if_not_installed("ggplot2")
  history <- train(cars_model(), cars_input(30))
  points <- ggplot2::layer_data(plot(history), 1)
  expect_equal(points$x, rep(history$step, 2))
  expect_equal(points$y, unlist(history$losses, use.names = FALSE))
  line <- ggplot2::layer_data(plot(history, metrics = "total_losses", smooth = FALSE), 2)
  expect_equal(line$y, history$losses$total_losses)

  withr::local_pdf(NULL)
  expect_silent(print(plot(train(cars_model(), cars_input(), steps = 1), theme_bw = TRUE)))
})

test_that("the base plot draws the records and restores the layout", {
  withr::local_pdf(NULL)
  history <- train(cars_model(), cars_input(30))
  expect_null(plot(history, metrics = "mean_losses", method = "base"))
  expect_equal(
    par("usr"), c(extendrange(history$step, f = 0.04), extendrange(history$losses[[1]], f = 0.04))
  )
  plot(history, method = "base")
  expect_identical(par("mfrow"), c(1L, 1L))
})

test_that("what can't be plotted is refused", {
  history <- train(cars_model(), cars_input())
  expect_refused(plot(history, metrics = "accuracy"), "`metrics`")
  expect_refused(plot(history, metrics = character()), "`metrics`")
  expect_refused(plot(history, method = "lattice"), "`method`")
  expect_refused(plot(read_history(.Call(cpp_history_new), "error")), "no steps")
})

test_that("`view_metrics` draws the finished history", {
  withr::local_pdf(NULL)
  pages <- 0
  hooks <- getHook("plot.new")
  setHook("plot.new", function() pages <<- pages + 1)
  withr::defer(setHook("plot.new", hooks, "replace"))
  train(cars_model(), cars_input(), view_metrics = TRUE)
  expect_gte(pages, 2)
})
