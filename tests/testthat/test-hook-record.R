summarised_model <- function(...) {
  estimator(..., function(features, labels, mode) {
    fitted <- layer_dense(features, 1)
    with_name_scope("batch", summary_scalar("weight", sum(features$wt)))
    summary_histogram("fitted", fitted)
    summary_image("inputs", op_reshape(features, c(NA, 2, 1, 1)))
    summary_text("note", "hello")
    op_identity(fitted, "fitted")
    loss <- loss_mean_squared_error(labels, fitted)
    estimator_spec(mode, loss = loss, train_op = minimize(optimizer_sgd(), loss))
  })
}

steps_with_tag <- function(directory, tag) {
  events <- read_events(directory)
  events$step[events$tag == tag]
}

test_that("by default the loss, summaries and rate are written when TensorFlow writes them", {
  model <- summarised_model(config = run_config(save_summary_steps = 7, log_step_count_steps = 6))
  losses <- recorder("loss")
  expect_no_message(train(model, cars_input(NULL), steps = 18, hooks = losses$hook))
  events <- read_events(model_dir(model))
  expect_identical(unique(events$run), "logs")
  expect_identical(events$value[events$tag == "loss"], unlist(losses$results())[c(1, 8, 15)])
  expect_close(events$value[events$tag == "batch/weight"][[1]], sum(scaled_cars$wt[1:8]))
  expect_identical(steps_with_tag(model_dir(model), "global_step/sec"), c(7, 13))
})

test_that("a summary saver and a step counter write where they are told", {
  directory <- withr::local_tempdir()
  hooks <- list(
    hook_summary_saver(6, output_dir = directory, summary_op = "batch/summaries/weight"),
    hook_step_counter(4, summary_writer = summary_writer(directory))
  )
  messages <- capture_messages(train(summarised_model(), cars_input(NULL), 14, hooks))
  expect_identical(steps_with_tag(directory, "batch/weight"), c(1, 7, 13))
  expect_identical(steps_with_tag(directory, "global_step/sec"), c(5, 9, 13))
  expect_match(messages, "^global_step/sec: ")
  expect_length(messages, 3)
  not_one <- hook_summary_saver(1, summary_op = "loss")
  expect_refused(train(summarised_model(), cars_input(), hooks = not_one), "not a summary")
})

test_that("a hook can fetch the merged summary and write it", {
  writer <- summary_writer(withr::local_tempdir())
  merged <- NULL
  hook <- session_run_hook(
    begin = function() merged <<- summary_merge_all(),
    before_run = function(context) session_run_args(step = "global_step", all = merged, "loss"),
    after_run = function(context, values) {
      writer$add_summary(values$results$all, values$results$step)
      writer$add_scalar("100% \"loss\"", values$results[[3]], values$results$step)
    }
  )
  train(summarised_model(), cars_input(), hooks = hook)
  writer$close()
  events <- read_events(writer$logdir)
  expect_identical(events$tag, rep(c("batch/weight", "100% \"loss\""), 4))
  expect_close(events$value[c(1, 3, 5, 7)], colSums(matrix(scaled_cars$wt, 8)))
})

test_that("summaries check their shapes while the graph is built", {
  expect_refused(in_graph(summary_scalar("a", 1:3)), "not shape (3)")
  expect_refused(in_graph(summary_image("a", array(0, c(1, 2, 2, 2)))), "not shape (1, 2, 2, 2)")
})

test_that("a logged scalar reaches the history, the event file and the CSV file", {
  path <- withr::local_tempfile(fileext = ".csv")
  name <- "=a,\"b\""
  hooks <- list(at_step(2, function(context) context$log_scalar(name, 7)), hook_csv_logger(path, 2))
  model <- cars_model()
  history <- train(model, cars_input(), hooks = hooks)
  expect_identical(as.list(history$scalars), list(step = 2, name = name, value = 7))
  expect_identical(steps_with_tag(model_dir(model), name), 2)

  train_and_evaluate(model, train_spec(cars_input(), 5, hooks), eval_spec(cars_input()))
  rows <- utils::read.csv(path)
  expect_identical(rows$step, c(1:5, rep(5L, 4)))
  expect_identical(rows$source, rep(c("train", "hook", "train", "eval"), c(1, 1, 3, 4)))
  expect_identical(rows$name[[2]], paste0("'", name))
  expect_close(rows$value[c(1, 4)], history$losses$total_losses)

  writeLines("my,own,table", path)
  expect_refused(train(model, cars_input(), hooks = hooks), "header")
  expect_identical(readLines(path), "my,own,table")
})

test_that("a trace times the step's kernels and changes nothing", {
  skip_if_not_installed("jsonlite")
  traces <- list()
  hook <- session_run_hook(
    before_run = function(context) {
      session_run_args(.options = run_options(c("FULL_TRACE", "NO_TRACE")[context$global_step + 1]))
    },
    after_run = function(context, values) traces <<- c(traces, list(values$run_metadata))
  )
  model <- trained(noisy_model(), iris_input(), hooks = list(hook, hook_profiler(save_steps = 1)))
  expect_named(traces[[1]], c("node", "op", "start", "seconds"))
  expect_match(traces[[1]]$node[traces[[1]]$op == "FusedMatMul"][[1]], "^dnn/hiddenlayer_0/")
  expect_null(traces[[2]])
  timeline <- jsonlite::fromJSON(file.path(model_dir(model), "timeline-1.json"))$traceEvents
  expect_identical(timeline$name, traces[[1]]$op)
  expect_identical(variable_value(model), variable_value(trained(noisy_model(), iris_input())))
})
