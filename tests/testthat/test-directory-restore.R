shuffled_iris <- function(data = iris) iris_input(data, batch_size = 16, num_epochs = 4)

test_that("a new estimator goes on from its directory, wherever that has moved", {
  root <- withr::local_tempdir()
  first <- trained(noisy_model(file.path(root, "first")), shuffled_iris())
  moved <- file.path(root, "mod\u00e8le {1} 100%")
  file.rename(model_dir(first), moved)

  second <- noisy_model(moved)
  expect_output(print(second), "trained for 38 steps")
  reordered <- transform(iris, Species = factor(Species, rev(levels(Species))))
  expect_message(scores <- evaluate(second, iris_input(reordered)), "model.ckpt-38")
  expect_identical(scores, evaluate(first, iris_input()))
  expect_no_message(train(second, shuffled_iris()))
  expect_identical(variable_value(second), variable_value(trained(first, shuffled_iris())))
})

test_that("a run resumes exactly, from memory or from its last checkpoint", {
  counter <- function() {
    count <- 0
    session_run_hook(
      after_run = function(context, values) {
        count <<- count + 1
        context$session$assign("learning_rate", 0.01 / count)
      },
      every_n_steps = 5,
      get_state = function() list(count = count), set_state = function(state) count <<- state$count
    )
  }
  unbroken <- variable_value(trained(noisy_model(), shuffled_iris(), hooks = counter()))
  for (step in c(1, 9, 14, 30, 38)) {
    directory <- withr::local_tempdir()
    copy <- withr::local_tempdir()
    model <- noisy_model(directory)
    expect_error(train(model, shuffled_iris(), hooks = list(counter(), fail_at(step))), "planned")
    file.copy(list.files(directory, full.names = TRUE), copy, recursive = TRUE)

    told <- capture_messages(train(model, shuffled_iris(), hooks = counter()))
    expect_match(told[[1]], paste("after step", step))
    expect_identical(variable_value(model), unbroken)
    restarted <- quietly(trained(noisy_model(copy), shuffled_iris(), hooks = counter()))
    expect_identical(variable_value(restarted), unbroken)
  }
})

test_that("another input starts afresh, with a message", {
  model <- noisy_model()
  expect_error(train(model, shuffled_iris(), hooks = fail_at(5)), "planned")
  changed <- iris
  changed[150, 1] <- 6
  expect_message(history <- train(model, shuffled_iris(changed)), "another input")
  expect_identical(history$steps_run, 38)
})

test_that("a process that is killed again and again ends as an unbroken one does", {
  skip_on_cran()
  skip_on_os("windows")
  run <- function(directory) {
    model <- noisy_model(directory, save_steps = 3)
    training <- iris_input(iris[c(TRUE, FALSE), ], batch_size = 4, num_epochs = 500)
    stopping <- hook_early_stopping("average_loss", patience = 12)
    quietly(train_and_evaluate(
      model, train_spec(training, hooks = stopping),
      eval_spec(iris_input(iris[c(FALSE, TRUE), ]), every_n_epochs = 1)
    ))
    model
  }
  unbroken <- run(NULL)
  expect_identical(training_history(unbroken)$stop_reason, "early stopping")

  directory <- withr::local_tempdir()
  latest <- function() max(0, saved_steps(directory))
  withr::local_seed(1)
  # Each kill comes at some moment, often within a save, soon after a random step is passed.
  for (step in sort(sample(steps_of(unbroken) %/% 2, 20))) {
    child <- parallel::mcparallel(run(directory), silent = TRUE)
    deadline <- Sys.time() + 30
    while (latest() < step && Sys.time() < deadline) Sys.sleep(stats::runif(1, 0, 0.001))
    tools::pskill(child$pid, tools::SIGKILL)
    suppressWarnings(parallel::mccollect(child))
  }
  expect_gt(latest(), 0)
  expect_identical(variable_value(run(directory)), variable_value(unbroken))
})

test_that("a damaged newest checkpoint is passed over, with one warning", {
  directory <- withr::local_tempdir()
  train(noisy_model(directory), shuffled_iris())
  truncate_file(file.path(directory, "model.ckpt-38.index"), 20)
  model <- noisy_model(directory)
  expect_warning(expect_identical(quietly(steps_of(model)), 35), "model.ckpt-38` is damaged")
  expect_no_warning(steps_of(model))

  for (prefix in list_checkpoints(directory)) truncate_file(paste0(prefix, ".index"), 20)
  sums <- function() tools::md5sum(list.files(directory, recursive = TRUE, full.names = TRUE))
  before <- sums()
  expect_refused(train(noisy_model(directory), shuffled_iris()), "is intact", "data_loss")
  expect_identical(sums(), before)
})

test_that("a checkpoint of another model is refused", {
  withr::local_options(tenterhook.quiet = TRUE)
  directory <- model_dir(trained(iris_model(label_vocabulary = levels(iris$Species)), iris_input()))
  other <- function(units, ...) {
    dnn_classifier(units, column_numeric(names(iris)[1:4]), directory, n_classes = 3, ...)
  }
  mismatch <- "checkpoint_mismatch"
  expect_refused(train(other(9), iris_input()), "(4, 8) there and float32 (4, 9) here", mismatch)
  expect_refused(train(other(c(8, 8)), iris_input()), "dnn/hiddenlayer_1/kernel", mismatch)
  expect_refused(predict(other(numeric()), iris_input()), "there and absent here", mismatch)
  relabelled <- other(8, label_vocabulary = rev(levels(iris$Species)))
  expect_refused(evaluate(relabelled, iris_input()), "has the labels", mismatch)
  expect_identical(saved_steps(directory), c(0, 2))
})

test_that("a model in memory loads a later checkpoint, but not another model's", {
  directory <- withr::local_tempdir()
  early <- trained_cars_model(model_dir = directory)
  quietly(trained_cars_model(model_dir = directory))
  expect_message(expect_identical(steps_of(early), 8), "Loaded the checkpoint")

  unlink(directory, recursive = TRUE)
  train(iris_model(model_dir = directory), iris_input(num_epochs = 10))
  expect_refused(steps_of(early), "belongs to another model", "checkpoint_mismatch")
  unlink(directory, recursive = TRUE)
  expect_identical(steps_of(early), 8)
})

test_that("`checkpoint_path` scores other weights and leaves the model's own", {
  model <- trained_cars_model()
  then <- list(evaluate(model, cars_input()), predict(model, cars_input()))
  path <- latest_checkpoint(model_dir(model))
  train(model, cars_input())
  expect_identical(evaluate(model, cars_input(), checkpoint_path = path), then[[1]])
  expect_identical(predict(cars_model(), cars_input(), checkpoint_path = path), then[[2]])
  expect_identical(steps_of(model), 8)
  expect_refused(predict(model, cars_input(), checkpoint_path = "absent"), "absent", "not_found")
})

test_that("a warm start copies the chosen variables only", {
  source <- trained(iris_model(), iris_input())
  start <- function(from) {
    model <- iris_model(warm_start_from = from, optimizer = optimizer_sgd(0))
    quietly(train(model, iris_input(), steps = 1))
    names <- c("dnn/hiddenlayer_0/kernel", "dnn/logits/kernel", "global_step")
    unname(mapply(identical, variable_value(model, names), variable_value(source, names)))
  }
  expect_identical(start(model_dir(source)), c(TRUE, TRUE, FALSE))
  expect_identical(start(warm_start_settings(model_dir(source), "logits")), c(FALSE, TRUE, FALSE))
  expect_refused(start(warm_start_settings(model_dir(source), "zz")), "zz", "not_found")
  expect_refused(start(model_dir(trained_cars_model())), "lacks", "checkpoint_mismatch")
})

test_that("a restored copy has a temporary directory of its own", {
  model <- trained_cars_model()
  copy <- unserialize(serialize(model, NULL))
  train(copy, cars_input())
  expect_identical(saved_steps(model_dir(model)), c(0, 4))
  expect_identical(saved_steps(model_dir(copy)), c(4, 8))
})

test_that("a model directory of format version 1 opens and resumes", {
  directory <- withr::local_tempdir()
  file.copy(list.files(test_path("fixtures", "model-v1"), full.names = TRUE), directory)
  model <- linear_classifier(column_numeric("x"), directory, optimizer = optimizer_sgd(0.5))
  data <- data.frame(x = c(-2, -1, 1, 2), y = c("no", "no", "yes", "yes"))
  input <- input_fn(y ~ x, data, batch_size = 2, num_epochs = 5, shuffle = FALSE)
  expect_identical(unlist(quietly(predict(model, input))$classes), data$y)
  restored <- NULL
  hook <- session_run_hook(get_state = list, set_state = function(state) restored <<- state)
  expect_message(history <- train(model, input, hooks = hook), "after step 4")
  expect_identical(history$steps_run, 6)
  expect_identical(restored, list(note = c(a = "kept", b = NA)))
})

test_that("a hook's state comes back as it was", {
  state <- list(
    a = c(x = 1.5, y = NA), b = matrix(c(1L, NA, 3L, 4L), 2), c = c(TRUE, NA), d = character(),
    "caf\u00e9/1" = c("", NA, "NA")
  )
  restored <- NULL
  hook <- session_run_hook(get_state = function() state, set_state = function(x) restored <<- x)
  directory <- withr::local_tempdir()
  expect_error(train(noisy_model(directory), shuffled_iris(), hooks = list(hook, fail_at(9))))
  quietly(train(noisy_model(directory), shuffled_iris(), hooks = hook))
  expect_identical(restored, state)

  state <- list(f = factor("a"))
  expect_refused(train(noisy_model(), shuffled_iris(), hooks = hook), "must be a named list")
  expect_refused(session_run_hook(get_state = list), "both")
})

test_that("a warm start warns of labels in another order", {
  model <- iris_model(warm_start_from = model_dir(trained(iris_model(), iris_input())))
  reversed <- transform(iris, Species = factor(Species, rev(levels(Species))))
  expect_warning(quietly(train(model, iris_input(reversed))), "labels in another order")
})

test_that("a model directory that does not exist yet is known under any spelling", {
  directory <- file.path(withr::local_tempdir(), "new")
  for (suffix in c(".", "inner/..")) {
    hook <- hook_checkpoint_saver(file.path(directory, suffix), save_steps = 2)
    train(cars_model(model_dir = directory), cars_input(), hooks = hook)
    expect_identical(saved_steps(directory), c(0, 2, 4))
    unlink(directory, recursive = TRUE)
  }
})

test_that("a warm start warns of weights that are for another scale, and only of those", {
  fitted <- fit(linear_regressor(model_dir = withr::local_tempdir()), mpg ~ wt + hp, mtcars)
  model <- cars_model(warm_start_from = model_dir(fitted))
  expect_warning(quietly(train(model, cars_input())), "on another scale")
  refit <- function(source) {
    quietly(fit(linear_regressor(warm_start_from = model_dir(source)), mpg ~ wt + hp, mtcars))
  }
  expect_warning(refit(model), "on another scale")
  expect_warning(refit(fitted), NA)
})
