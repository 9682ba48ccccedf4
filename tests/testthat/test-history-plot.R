history <- watched_run()

test_that("a plot has the loss, the metrics, the rate and the scalars, and marks the kept step", {
  skip_if_not_installed("ggplot2")
  drawn <- plot(history, smooth = FALSE, log = FALSE)
  expect_identical(levels(drawn$data$metric), c("loss", "accuracy", "learning_rate", "twice"))
  evaluated <- history$evaluations
  expect_identical(
    drawn_line(drawn, "loss", "training"),
    list(step = history$step, value = history$losses$mean_losses)
  )
  expect_identical(drawn_line(drawn, "loss", "validation")$value, evaluated$average_loss)
  expect_identical(drawn_line(drawn, "accuracy", "validation")$value, evaluated$accuracy)
  expect_close(drawn_line(drawn, "learning_rate", "training")$value, rep(c(0.05, 0.01), c(5, 8)))
  expect_equal(drawn_line(drawn, "twice", "logged")$value, 2 * seq(1, 101, by = 20))
  marks <- unlist(lapply(ggplot2::ggplot_build(drawn)$data, `[[`, "xintercept"))
  expect_equal(unique(marks), evaluated$global_step[[which.min(evaluated$average_loss)]])

  chosen <- plot(history, metrics = c("twice", "total_losses", "mean_losses"))
  expect_identical(levels(chosen$data$metric), c("twice", "total_losses", "loss"))
  expect_identical(drawn_line(chosen, "total_losses", "validation")$value, evaluated$loss)
  withr::local_pdf(NULL)
  one_step <- plot(train(cars_model(), cars_input(), steps = 1), theme_bw = TRUE)
  expect_identical(levels(one_step$data$metric), "loss")
  expect_silent(print(one_step))
})

test_that("smoothing removes noise, and keeps the first value and a straight line's middle", {
  steps <- 1:2000
  series <- new_series("loss", "training", steps, 3000 - steps + 50 * (-1)^steps)[[1]]
  smoothed <- smooth_series(series)
  expect_length(smoothed$step, 400)
  expect_identical(smoothed$value[[1]], 2949)
  middle <- smoothed$step > 300 & smoothed$step < 1900
  expect_lt(max(abs(smoothed$value - (3000 - smoothed$step))[middle]), 0.5)
})

test_that("the base plot has a log scale for a steep loss, and restores the layout", {
  withr::local_pdf(NULL)
  # The device goes back to a linear scale only when the next plot starts.
  limits_with <- function(...) {
    expect_null(plot(history, metrics = "loss", method = "base", ...))
    if (par("ylog")) 10^par("usr")[3:4] else par("usr")[3:4]
  }
  history$losses$mean_losses[[1]] <- 1000
  losses <- c(history$losses$mean_losses, history$evaluations$average_loss)
  expect_equal(limits_with(), 10^extendrange(log10(losses), f = 0.04))
  expect_equal(limits_with(log = FALSE), extendrange(losses, f = 0.04))
  plot(history, method = "base")
  expect_identical(par("mfrow"), c(1L, 1L))
})

test_that("a ggplot shows the logarithm of a steep loss beside a negative scalar", {
  skip_if_not_installed("ggplot2")
  history$losses$mean_losses[[1]] <- 1000
  history$scalars$value[[1]] <- -1
  drawn <- plot(history, metrics = c("loss", "twice"))
  expect_identical(drawn_line(drawn, "log10(loss)", "training")$value[[1]], 3)
  expect_identical(drawn_line(drawn, "twice", "logged")$value[[1]], -1)
})

test_that("the base plot fits a tiny device", {
  withr::local_pdf(NULL, width = 1.2, height = 0.6)
  panels <- local_panel_count()
  plot(history, method = "base")
  expect_identical(panels(), 4)
})

test_that("what can't be plotted is refused", {
  expect_refused(plot(history, metrics = "auc"), "`metrics`")
  expect_refused(plot(history, metrics = character()), "`metrics`")
  expect_refused(plot(history, method = "lattice"), "`method`")
  expect_refused(plot(history, log = "y"), "`log`")
  history$scalars$value[[2]] <- -1
  expect_refused(plot(history, log = TRUE), '"twice" has values of 0 or less')
  expect_refused(plot(read_history(.Call(cpp_history_new), "error")), "no steps")
})

test_that("compare_runs() takes histories, models and directories, and labels them", {
  skip_if_not_installed("ggplot2")
  model <- iris_model(model_dir = file.path(withr::local_tempdir(), "saved"))
  other <- watched_run(model = model)
  drawn <- compare_runs(history, list(b = model), model_dir(model), smooth = FALSE)
  expect_identical(unique(drawn$data$key), c("history", "b", "saved"))
  validation <- function(run) drawn_line(drawn, "loss", run, "validation")
  expect_identical(validation("history")$value, history$evaluations$average_loss)
  expect_identical(validation("b")$value, other$evaluations$average_loss)
  expect_close(validation("saved"), validation("b"))
  # A directory has the batch's total, which must not pass for the mean.
  expect_length(drawn_line(drawn, "loss", "saved", "training")$value, 0)
  totals <- drawn_line(drawn, "total_losses", "saved", "training")$value
  expect_close(totals[[1]], other$losses$total_losses[[1]])
  withr::local_pdf(NULL)
  expect_null(compare_runs(history, history, model_dir(model), method = "base"))
})

test_that("compare_runs() shows only the last fit in a directory", {
  skip_if_not_installed("ggplot2")
  directory <- withr::local_tempdir()
  fit_for <- function(epochs) {
    model <- dnn_classifier(4, model_dir = directory)
    training_history(quietly(fit(model, Species ~ ., iris, epochs = epochs)))
  }
  fit_for(50)
  last <- fit_for(20)$evaluations
  expect_close(
    drawn_line(compare_runs(run = directory), "loss", "run", "validation"),
    list(step = last$global_step, value = last$average_loss)
  )
})

test_that("compare_runs() refuses what is not a run", {
  expect_refused(compare_runs(), "at least one run")
  expect_refused(compare_runs(history, other = 3), "`other` must be a history")
  expect_refused(compare_runs(new = cars_model()), '"new" has no history', "not_found")
  expect_refused(compare_runs(tempfile()), "no directory", "not_found")
  expect_refused(compare_runs(withr::local_tempdir()), "nothing to plot", "not_found")
  expect_refused(compare_runs(history, metrics = "auc"), "`metrics`")
})
