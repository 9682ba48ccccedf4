withr::local_options(tenterhook.quiet = TRUE)
shopper_file <- csv_of(shoppers, environment())

test_that("a stream in order trains, evaluates and predicts as its table does", {
  run <- function(data) {
    model <- shopper_model(config = seeded())
    input <- input_fn(kind ~ ., data = data, batch_size = 300, num_epochs = 2, shuffle = FALSE)
    train(model, input)
    list(
      variable_value(model), evaluate(model, input), predict(model, data, type = "prob"),
      predict(model, data), predict(model, input, yield_single_examples = FALSE)
    )
  }
  expected <- run(shoppers)
  expect_identical(run(shopper_file), expected)
  expect_identical(run(generator_of(split(shoppers, seq_len(25000) %/% 777))), expected)
})

test_that("a custom model, its terms and its list columns see what a table's do", {
  data <- shoppers
  data$tags <- c(rep(list("a", c("b", "c")), 12499), list(NULL, c("a", "b", "late")))
  tags <- column_indicator(column_categorical_with_vocabulary_list("tags"))
  run <- function(data) {
    model <- estimator(config = seeded(), function(features, labels, mode) {
      inputs <- input_layer(features, list(tags, column_numeric("exp(age)", "factor(town)")))
      logits <- layer_dense(inputs, 3)
      loss <- loss_sparse_categorical_crossentropy(labels, logits, from_logits = TRUE)
      estimator_spec(mode, loss = loss, train_op = minimize(optimizer_sgd(0.001), loss))
    })
    formula <- kind ~ exp(age) + factor(town) + tags
    variable_value(trained(model, input_fn(formula, data, batch_size = 999, shuffle = FALSE)))
  }
  expect_identical(run(generator_of(split(data, seq_len(25000) %/% 5000))), run(data))
})

test_that("each epoch has every row once, shuffled within the buffer and by file", {
  folder <- withr::local_tempdir()
  for (i in 0:5) writeLines(c("x", 10 * i + 0:9), file.path(folder, paste0(i, ".csv")))
  dataset <- csv_dataset(file.path(folder, "*.csv"))
  input <- input_fn(dataset, "x", batch_size = 60, num_epochs = 3, shuffle_buffer = 10)
  epochs <- withr::with_seed(1, values_in(input))
  for (epoch in epochs) {
    expect_identical(sort(epoch), as.double(0:59))
    expect_identical(rle(epoch %/% 10)$lengths, rep(10L, 6))
    expect_true(is.unsorted(epoch[1:10]))
  }
  expect_length(unique(lapply(epochs, `%/%`, 10)), 3)
  expect_identical(withr::with_seed(1, values_in(input)), epochs)
  expect_refused(input_fn(dataset, "x", shuffle = FALSE, shuffle_buffer = 5), "shuffle_buffer")
  expect_refused(input_fn(mpg ~ wt, data = mtcars, shuffle_buffer = 5), "shuffle_buffer")
  expect_refused(train(cars_model(), dataset), "Wrap the data")
})

test_that("a shuffled stream resumes exactly, from its checkpoint alone", {
  for (data in list(shopper_file, generator_of(split(shoppers, seq_len(25000) %/% 6000)))) {
    input <- input_fn(
      kind ~ ., data = data, batch_size = 700, num_epochs = 3, shuffle_buffer = 3000
    )
    expected <- variable_value(trained(shopper_model(config = seeded()), input))
    directory <- withr::local_tempdir()
    config <- seeded(save_checkpoints_steps = 7)
    new_model <- function() shopper_model(model_dir = directory, config = config)
    expect_error(train(new_model(), input, hooks = fail_at(85)), "planned failure")
    expect_identical(variable_value(trained(new_model(), input)), expected)
  }
})

test_that("a bad value far into a stream is named by its line, and the weights stay", {
  train_on <- function(column, value, model = linear_regressor(column_numeric("age"))) {
    data <- transform(shoppers, spend = round(spend))
    data[[column]][[23456]] <- value
    train(model, input_fn(spend ~ age, data = csv_of(data), batch_size = 1000, shuffle = FALSE))
  }
  model <- linear_regressor(column_numeric("age"))
  error <- expect_refused(train_on("age", NA, model), "first in line 23,457 of", "bad_data")
  expect_identical(error$call[[1]], quote(train))
  expect_identical(steps_of(model), 20)
  expect_refused(train_on("spend", Inf), "first in line 23,457 of", "bad_data")
  classifier <- linear_classifier(column_numeric("age"))
  expect_refused(train_on("spend", 2, classifier), "label 2 in line 23,457 of", "bad_data")

  flags <- generator_of(list(data.frame(x = rep(TRUE, 10000)), data.frame(x = c(FALSE, 0.5))))
  expect_refused(values_in(input_fn(flags, "x", batch_size = 5000)), "row 10,002", "bad_data")
})

test_that("only a first pass that is needed is made, and it is announced", {
  withr::local_options(tenterhook.quiet = FALSE)
  input <- input_fn(kind ~ ., data = shopper_file, batch_size = 5000)
  model <- shopper_model()
  expect_identical(sum(grepl("Reading the data once", capture_messages(train(model, input)))), 2L)
  expect_no_message(train(model, input))
  expect_no_message(evaluate(model, input))
})

test_that("epochs of a stream pace evaluations and a trainer", {
  input <- function(...) input_fn(spend ~ age, data = shopper_file, batch_size = 5000, ...)
  history <- train_and_evaluate(
    linear_regressor(column_numeric("age")), train_spec(input(num_epochs = 4)),
    eval_spec(input(), every_n_epochs = 2)
  )
  expect_identical(history$evaluations$global_step, c(10, 20))
  expect_refused(
    evaluate(trained_cars_model(), input_fn(mpg ~ ., csv_of(mtcars), num_epochs = NULL)),
    "never end"
  )

  dataflow <- input_fn(spend ~ age, data = shopper_file, batch_size = 6000)
  job <- trainer(train_config(line_model, dataflow, max_epoch = 2))
  train(job)
  expect_identical(c(job$global_step, job$epochs_completed), c(10, 2))
})

test_that("fit() chooses for a stream what it would for its table", {
  data <- shoppers
  data$age[[20000]] <- NA
  data$spend <- 100 + 5 * data$spend + 3 * (data$town == "late") + 2 * shoppers$age
  origin <- function(model) state_of(model)$model$origin[c("args", "scaling")]
  in_memory <- fit(linear_regressor(), spend ~ ., data, epochs = 1)
  streamed <- fit(linear_regressor(config = seeded()), spend ~ ., csv_of(data), epochs = 10)
  expect_equal(origin(streamed)$scaling, origin(in_memory)$scaling)
  expect_equal(origin(streamed)$args$feature_columns, origin(in_memory)$args$feature_columns)
  expect_equal(predict(streamed, data)$.pred, data$spend, tolerance = 0.02)

  classes <- transform(shoppers, kind = match(kind, c("a", "b", "c")) * 10)
  fitted <- fit(
    linear_classifier(), kind ~ town, csv_of(classes), epochs = 2, validation = csv_of(classes)
  )
  expect_identical(predict(fitted, classes[25000, ])$.pred_class, factor(30, c(10, 20, 30)))
})
