summarised_model <- function(features, labels, is_training) {
  summary_scalar("rows", sum(op_ones_like(labels)))
  line_model(features, labels, is_training)
}

test_that("the epoch's loss is the mean over its rows", {
  losses <- recorder("loss")
  scalars <- train(line_trainer(losses$hook, max_epoch = 2))$scalars
  expect_identical(scalars$step, c(3, 6))
  expect_close(scalars$value, colSums(matrix(unlist(losses$results()), 3) * c(12, 12, 8)) / 32)
})

test_that("scalars and summaries reach every monitor", {
  directory <- withr::local_tempdir()
  path <- file.path(directory, "scalars.csv")
  received <- character()
  own <- training_monitor(
    function(name, value) received <<- c(received, name),
    function(summary, step) received <<- c(received, paste(class(summary), step))
  )
  report <- callback(after_epoch = function(trainer) {
    trainer$monitors$put_scalar("=answer {x}", 42)
    trainer$monitors$put_summary(trainer$session$run("summaries/rows"))
  })
  monitors <- list(own, training_monitor_csv(path), training_monitor_tensorboard())
  job <- line_trainer(report, monitors, model = summarised_model, model_dir = directory)
  register_monitor(job, training_monitor_console())
  expect_identical(capture_messages(train(job))[[2]], "step 3: =answer {x} = 42\n")

  expect_identical(
    received, c("tenterhook_summary 1", "epoch_loss", "=answer {x}", "tenterhook_summary 3")
  )
  expect_identical(utils::read.csv(path)$name, c("epoch_loss", "'=answer {x}"))
  events <- read_events(file.path(directory, "monitor"))
  expect_identical(events$value[events$tag != "epoch_loss"], c(12, 42, 8))
  expect_refused(job$monitors$put_scalar("late", 1), "only from", "unavailable")
})

test_that("a monitor's error and bad arguments are named", {
  broken <- training_monitor(function(name, value) stop("planned failure"))
  error <- expect_error(train(line_trainer(monitors = broken)), "planned failure")
  expect_identical(error[c("hook", "event")], list(hook = "monitor 1", event = "put_scalar"))
  expect_refused(training_monitor(), "`put_scalar` or `put_summary`")
  expect_refused(training_monitor(function(name) NULL), "function(name, value)")
  expect_refused(train(line_trainer(monitors = training_monitor_tensorboard())), "`logdir`")
})
