count_graphs <- function(code) {
  count <- 0
  namespace <- asNamespace("tenterhook")
  add_one <- as.call(list(function() count <<- count + 1))
  suppressMessages(trace("new_graph", add_one, print = FALSE, where = namespace))
  withr::defer(suppressMessages(untrace("new_graph", where = namespace)))
  quietly(code)
  count
}

test_that("fit() builds graphs to train, validate and calibrate only once, however long it runs", {
  for (model in list(
    dnn_classifier(8), linear_classifier(optimizer = "Adam"), boosted_trees_classifier()
  )) {
    expect_identical(count_graphs(fitted <- fit(model, Species ~ ., iris, patience = 12)), 4)
    expect_gt(nrow(training_history(fitted)$evaluations), 10)
  }
  custom <- estimator(release_model_fn)
  data <- release_data()
  expect_identical(count_graphs(fit(custom, petal ~ length + width, data, validation = 0.2)), 3)
})

test_that("a kept evaluation gives what one that is built anew each time gives", {
  # Any hook of the user's makes the evaluation start from a new graph.
  evaluations <- function(model, data, hooks, ...) {
    training <- input_fn(Species ~ ., data = iris, batch_size = 150, num_epochs = 40)
    validation <- input_fn(Species ~ ., data = data, batch_size = 16, ...)
    spec <- eval_spec(validation, hooks = hooks, every_n_steps = 7, steps = 6)
    quietly(train_and_evaluate(model, train_spec(training), spec))$evaluations
  }
  config <- run_config(tf_random_seed = 1, checkpoints = FALSE)
  numbers <- column_numeric(names(iris)[1:4])
  makers <- list(
    function() iris_model(config = config, dropout = 0.3, batch_norm = TRUE),
    function() boosted_trees_classifier(numbers, n_classes = 3, max_depth = 3, config = config)
  )
  for (make in makers) {
    for (data in list(iris[seq(1, 150, 2), ], csv_of(iris))) {
      for (shuffle in c(FALSE, TRUE)) {
        kept <- evaluations(make(), data, NULL, shuffle = shuffle)
        expect_identical(kept, evaluations(make(), data, session_run_hook(), shuffle = shuffle))
        expect_identical(anyDuplicated(kept$loss), 0L)
      }
    }
  }
})

test_that("evaluation hooks get an open graph of their own each time", {
  graphs <- list()
  hook <- session_run_hook(begin = function() graphs <<- c(graphs, list(constant(1))))
  spec <- eval_spec(cars_input(), hooks = hook, every_n_steps = 2)
  train_and_evaluate(cars_model(), train_spec(cars_input()), spec)
  expect_identical(vapply(graphs, tensor_name, ""), rep(tensor_name(graphs[[1]]), 2))
})

test_that("only training changes a blueprint, and a checkpoint holds all of it but its code", {
  data <- release_data()
  town <- column_indicator(column_categorical_with_vocabulary_list("town"))
  columns <- feature_columns(town, column_numeric("scale(length)"))
  custom <- function(features, labels, mode) {
    output <- layer_dense(input_layer(features, columns), 1)
    if (mode == "infer") return(estimator_spec(mode, output))
    loss <- loss_mean_squared_error(labels, output)
    estimator_spec(mode, loss = loss, train_op = minimize(optimizer_sgd(), loss))
  }
  for (model in list(dnn_regressor(2, columns), estimator(custom))) {
    train(model, input_fn(petal ~ town + scale(length), data = data))
    learned <- state_of(model)$blueprint
    expect_identical(learned$vocabularies, list(town = sort(unique(data$town), method = "radix")))

    other <- transform(data[1:9, ], length = 2 * length)
    evaluate(model, input_fn(petal ~ town + scale(length), data = other))
    predict(model, other)
    predictor(model)(other)
    expect_identical(state_of(model)$blueprint, learned)
    stored <- load_checkpoint(model_dir(model))$blueprint
    expect_identical(flatten_tree(stored), flatten_tree(without_code(learned)))
  }
})

test_that("a predictor refuses a fraction in a column of whole numbers, as predict() does", {
  model <- linear_regressor(column_numeric("cyl", dtype = tf$int64))
  score <- predictor(trained(model, input_fn(mpg ~ cyl, data = mtcars)))
  expect_identical(c(score(list(cyl = 4))), predict(model, list(cyl = 4))$.pred)
  expect_refused(score(list(cyl = 4.5)), "is not whole", "bad_data")
})
