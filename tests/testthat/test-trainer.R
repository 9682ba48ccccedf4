tracing_callback <- function(note) {
  events <- setdiff(names(formals(callback)), c("get_state", "set_state"))
  do.call(callback, sapply(events, function(event) {
    function(...) {
      note(event)
      NULL
    }
  }))
}

test_that("events reach the callbacks in order, for exactly `max_epoch` epochs", {
  events <- character()
  tracer <- function(name) {
    tracing_callback(function(event) events <<- c(events, paste(event, name)))
  }
  job <- line_trainer(callbacks = tracer("a"), max_epoch = 2)
  register_callback(job, tracer("b"))
  history <- train(job)
  epoch <- c("before_epoch", rep(c("before_run", "after_run", "trigger_step"), 3), "after_epoch")
  expected <- c("setup_graph", "before_train", epoch, epoch, "after_train")
  expect_identical(events, paste(rep(expected, each = 2), c("a", "b")))
  expect_identical(c(job$global_step, job$epochs_completed, history$steps_run), c(6, 2, 6))
  expect_identical(training_history(job), history)
  expect_snapshot(job)

  expect_refused(register_callback(job, callback()), "is set up")
  expect_refused(register_monitor(job, training_monitor_console()), "is set up")
  train(job)
  expect_identical(c(job$global_step, job$epochs_completed), c(12, 2))
})

test_that("each epoch is one pass, whatever the batch size", {
  for (batch_size in c(1, 5, 8, 32, 100)) {
    rows <- list()
    seen <- recorder("features/row")
    model <- function(features, labels, is_training) {
      loss <- variable(1)^2
      list(loss = loss, train_op = minimize(optimizer_sgd(), loss))
    }
    dataflow <- input_fn(data.frame(row = 1:32), row, batch_size = batch_size, num_epochs = NULL)
    collect <- callback(after_epoch = function(trainer) {
      rows[[trainer$epochs_completed]] <<- unlist(seen$results())
    })
    train(trainer(train_config(model, dataflow, list(seen$hook, collect), max_epoch = 3)))
    expect_identical(lapply(rows, tabulate), lapply(1:3, rep, 32))
    expect_length(seen$results(), 3 * ceiling(32 / batch_size))
  }
})

test_that("`is_training` switches the layers, and the trainer's session fires no hooks", {
  model <- function(features, labels, is_training) {
    op_identity(layer_dropout(op_ones(40), 0.5), "dropped")
    line_model(features, labels, is_training)
  }
  zeros <- integer()
  count_zeros <- function(trainer) zeros <<- c(zeros, sum(trainer$session$run("dropped") == 0))
  seen <- recorder("is_training")
  validate <- callback(after_epoch = function(trainer) {
    count_zeros(trainer)
    trainer$set_is_training(FALSE)
    count_zeros(trainer)
  })
  job <- line_trainer(list(validate, seen$hook), model = model, max_epoch = 2)
  train(job)
  expect_identical(zeros > 0, c(TRUE, FALSE, FALSE, FALSE))
  expect_identical(unlist(seen$results()), rep(c(TRUE, FALSE), each = 3))
  job$set_is_training(TRUE)
  expect_true(job$session$run("is_training"))
  expect_identical(job$session$run("dense/kernel"), variable_value(job, "dense/kernel")[[1]])

  early <- recorder("is_training")
  off <- callback(setup_graph = function(trainer) trainer$set_is_training(FALSE))
  train(line_trainer(list(off, early$hook)))
  expect_identical(unlist(early$results()), rep(FALSE, 3))
})

test_that("the model's `feed` gives each step its values", {
  count <- 0
  model <- function(features, labels, is_training) {
    total <- variable(0, name = "total")
    list(
      loss = total * 1, train_op = op_assign_add(total, placeholder(name = "by")),
      feed = function() list(by = count <<- count + 1)
    )
  }
  job <- line_trainer(model = model, max_epoch = 2)
  train(job)
  expect_identical(variable_value(job, "total")$total, 21)
})

test_that("only `setup_graph` may add to the graph, and an error names its event", {
  job <- line_trainer(list(
    callback(setup_graph = function(trainer) constant(3, name = "three")),
    callback(trigger_step = function(trainer) global_step() + trainer$session$run("three"))
  ))
  error <- expect_refused(train(job), "final")
  expect_identical(
    error[c("hook", "event", "step")], list(hook = 2L, event = "trigger_step", step = 1)
  )
})

test_that("a callback or early stopping ends the run", {
  events <- character()
  stopper <- callback(trigger_step = function(trainer) {
    if (trainer$global_step == 4) trainer$request_stop("enough")
  })
  tracer <- tracing_callback(function(event) events <<- c(events, event))
  job <- line_trainer(list(stopper, tracer), max_epoch = 5)
  expect_identical(train(job)$stop_reason, "enough")
  expect_identical(utils::tail(events, 2), c("trigger_step", "after_train"))
  expect_identical(job$epochs_completed, 1)

  patient <- hook_early_stopping("epoch_loss", patience = 2, min_delta = 100)
  expect_identical(quietly(train(line_trainer(patient, max_epoch = 9)))$steps_run, 9)
  expect_refused(train(line_trainer(hook_early_stopping())), "epoch_loss")
})

test_that("a run that fails anywhere resumes exactly, in memory or from its directory", {
  halve <- callback(after_epoch = function(trainer) {
    trainer$session$assign("learning_rate", trainer$session$run("learning_rate") / 2)
  })
  unbroken <- line_trainer(halve, max_epoch = 3)
  epoch_losses <- train(unbroken)$scalars
  failures <- list(
    c("before_epoch", 3), c("trigger_step", 4), c("trigger_step", 6), c("after_epoch", 6),
    c("after_epoch", 9)
  )
  for (failure in failures) {
    is_armed <- TRUE
    fail <- function(trainer) {
      if (is_armed && trainer$global_step == as.double(failure[[2]])) stop("planned failure")
    }
    failing <- do.call(callback, stats::setNames(list(fail), failure[[1]]))
    directory <- withr::local_tempdir()
    start <- function(...) {
      line_trainer(list(failing, halve), max_epoch = 3, model_dir = directory, save_steps = 3, ...)
    }
    job <- start()
    expect_error(train(job), "planned failure")
    is_armed <- FALSE
    restarted <- start(is_load = TRUE)
    scalars <- quietly(train(restarted))$scalars
    expect_identical(scalars, utils::tail(epoch_losses, nrow(scalars)))
    quietly(train(job))
    for (each in list(job, restarted)) {
      expect_identical(variable_value(each), variable_value(unbroken))
      expect_identical(each$epochs_completed, 3)
    }
  }
})

test_that("named models share a directory, and each is loaded by its name", {
  directory <- withr::local_tempdir()
  run <- function(name, ...) {
    job <- line_trainer(model_dir = directory, model_name = name, save_steps = 1, ...)
    quietly(train(job))
    job$global_step
  }
  expect_identical(c(run("short"), run("long", max_epoch = 4)), c(3, 12))
  expect_identical(run("short", is_load = TRUE), 6)
  expect_identical(run("long-12", is_load = TRUE), 15)
  expect_identical(basename(latest_checkpoint(directory)), "long-15")
  expect_refused(run("other", is_load = TRUE), "called `other`", "not_found")

  expect_identical(run("long"), 3)
  expect_identical(saved_steps(file.path(directory, "earlier-1")), as.double(11:15))
  expect_identical(run("short", is_load = TRUE), 9)
})

test_that("bad configurations and models are named", {
  expect_refused(train_config(function(x) x, cars_input()), "features, labels, is_training")
  expect_refused(train_config(line_model, mtcars), "`dataflow`")
  expect_refused(line_trainer(max_epoch = 0), "`max_epoch`")
  expect_refused(line_trainer(is_load = TRUE), "`is_load` needs a `model_dir`")
  expect_refused(line_trainer(list(callback(), 1)), "`callbacks[[2]]`")
  expect_refused(line_trainer(monitors = callback()), "`monitors`")
  expect_refused(callback(after_epoch = function() NULL), "function(trainer)")
  expect_refused(train(cars_model(), cars_input(), hooks = callback()), "a hook")
  expect_refused(train(line_trainer(), steps = 3), "`steps`")
  expect_refused(line_trainer()$session, "no session", "unavailable")
  expect_refused(train(line_trainer(model = function(...) list(loss = 1))), "train_op")
  extra <- function(...) c(line_model(...), feeds = identity)
  expect_refused(train(line_trainer(model = extra)), "feeds")
  expect_refused(train(line_trainer(callback(before_train = train))), "from inside")
})

test_that("no run overwrites the checkpoints of another", {
  directory <- withr::local_tempdir()
  hooks <- list(
    hook_best_checkpoint("epoch_loss"), hook_checkpoint_saver(directory, save_steps = 3),
    hook_checkpoint_saver(directory, save_steps = 100, checkpoint_basename = "extra")
  )
  run <- function(name, ...) {
    quietly(train(line_trainer(hooks, model_dir = directory, model_name = name, ...)))
  }
  kept <- function(...) sub(".index", "", list.files(file.path(directory, ...), "index$"))
  run("net", max_epoch = 3)
  expect_error(run("net", model = function(...) stop("planned failure")), "planned failure")
  run("net-3", is_load = TRUE)
  expect_identical(kept("earlier-1"), c("extra-9", "net-6", "net-9"))
  run("net")
  expect_identical(kept("earlier-2"), c("extra-3", "extra-6", "net-3", "net-6"))
  expect_identical(c(kept("earlier-2", "best"), kept("best")), c("net-9", "net-3"))
})

test_that("a callback can feed an iterator's batch to the model", {
  iterator <- as_iterator(input_fn(scaled_cars, c(wt, hp), mpg, batch_size = 3, shuffle = FALSE))
  rows <- NULL
  train(line_trainer(callback(after_train = function(trainer) {
    batch <- next_batch(iterator)
    feeds <- stats::setNames(unclass(batch$features), c("features/wt", "features/hp"))
    trainer$set_is_training(FALSE)
    rows <<- nrow(trainer$session$run("dense", feeds))
  })))
  expect_identical(rows, 3L)
})
