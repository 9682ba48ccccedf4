test_that("a data frame gets tidy predictions that agree with the list columns", {
  model <- trained(iris_model(), iris_input())
  rows <- iris[c(1, 51, 101), 4:1]
  plain <- predict(model, input_fn(rows, everything()))
  probabilities <- predict(model, new_data = rows, type = "prob")
  expect_named(probabilities, paste0(".pred_", levels(iris$Species)))
  expect_identical(unname(as.matrix(probabilities)), as_rows(plain$probabilities))
  classes <- factor(levels(iris$Species)[unlist(plain$class_ids) + 1], levels(iris$Species))
  expect_identical(predict(model, newdata = as.matrix(rows)), tibble::tibble(.pred_class = classes))

  expect_identical(predict(model, rows[0, ]), tibble::tibble(.pred_class = classes[0]))
  expect_identical(predict(model, rows[0, ], type = "prob"), probabilities[0, ])
  rows[2, 1] <- NA
  expect_warning(
    expect_identical(predict(model, rows)$.pred_class, replace(classes, 2, NA)), "row 2"
  )

  expect_refused(predict(model, rows, type = "numeric"), '"class", "prob"')
  expect_refused(predict(model, rows[-1]), "`Petal.Width`", "not_found")
  expect_refused(predict(model, rows, predict_keys = "logits"), "only `type`")
  expect_refused(predict(model, iris_input(), type = "prob"), "needs a data frame")
  expect_refused(predict(model), "Give one of")
})

test_that("a predictor agrees with predict() on every form of input, and keeps its weights", {
  model <- trained(iris_model(), iris_input())
  score <- predictor(model)
  data <- iris[rep(1:150, 4), 1:4]
  expected <- unname(as.matrix(predict(model, data, type = "prob")))
  train(model, iris_input())
  for (pass in 1:2) {
    forms <- list(data, as.list(data[4:1]), as.matrix(data[4:1]), unname(as.matrix(data)))
    for (x in forms) expect_close(score(x), expected)
    expect_close(score(as.matrix(data[7, ])), expected[7, , drop = FALSE])
    score <- unserialize(serialize(score, NULL))
  }
  expect_identical(dim(score(data[0, ])), c(0L, 3L))
  data[2, 1] <- Inf
  expect_warning(expect_identical(is.na(score(data[1:2, ])[, 1]), c(FALSE, TRUE)), "row 2")
  expect_refused(score(data[-1]), "`Sepal.Length`", "not_found")
  expect_refused(score(diag(3)), "has 3 columns", "bad_data")
  expect_refused(score(transform(data, Petal.Width = "a")), "`Petal.Width`", "bad_data")
  expect_identical(
    predictor(model, "classes")(data[1, ]), as_rows(predict(model, iris_input())$classes[1])
  )
  expect_refused(predictor(model, "logistic"), "no prediction", "not_found")
})

test_that("a predictor meets new words and longer rows", {
  column <- column_categorical_with_hash_bucket("x", hash_bucket_size = 50)
  data <- data.frame(x = letters, y = 1:26)
  model <- trained(linear_regressor(column), input_fn(y ~ x, data))
  score <- predictor(model)
  for (x in list("a", c("b", NA, "a"), factor("zz"), list(c("a", "c"), "d"), paste(1:3000), "b")) {
    expect_identical(c(score(list(x = x))), predict(model, list(x = x))$.pred)
  }
})

test_that("coef() names each weight, and summary() counts the parameters", {
  data <- data.frame(y = factor(1:3), n = 1:3, kind = factor(c("u", "v", "u")), word = "w")
  data$pair <- diag(3)[, 1:2]
  word <- column_categorical_with_vocabulary_list("word", num_oov_buckets = 1)
  model <- dnn_linear_combined_classifier(
    linear_feature_columns = list(
      column_numeric("pair", shape = 2), column_bucketized(column_numeric("n"), 2), word,
      column_categorical_with_identity("kind", num_buckets = 3), column_crossed(c("n", "word"), 2)
    ),
    dnn_feature_columns = column_embedding(word, 4), dnn_hidden_units = 5, n_classes = 3
  )
  expect_snapshot(summary(model))
  train(model, input_fn(y ~ ., data))
  expect_snapshot({
    dimnames(coef(model))
    summary(model)
  })
  expect_identical(
    unname(coef(model)[2:3, ]), variable_value(model, "linear/linear_model/pair/weights")[[1]]
  )
  expect_null(coef(iris_model()))
})

test_that("load_estimator() rebuilds a canned model from its directory", {
  directory <- withr::local_tempdir()
  data <- transform(airquality, Month = month.name[Month])
  model <- dnn_linear_combined_regressor(directory, dnn_hidden_units = 4, dnn_dropout = 0.1)
  fitted <- fit(model, Temp ~ ., data, epochs = 3, validation = 0)
  loaded <- load_estimator(directory, config = run_config(checkpoints = FALSE))
  expect_identical(class(loaded), class(fitted))
  expect_identical(predict(loaded, data), predict(fitted, data))
  for (each in list(loaded, fitted)) train(each, input_fn(Temp ~ ., data))
  expect_identical(variable_value(loaded), variable_value(fitted))
  expect_refused(load_estimator(directory, units = 1), "`units`")
})

test_that("load_estimator() asks for the functions that a directory can't hold", {
  columns <- column_numeric("wt", normalizer_fn = function(x) x * 2)
  model <- trained(dnn_regressor(3, columns, activation_fn = tf$nn$tanh), cars_input())
  expect_refused(load_estimator(model_dir(model)), "Give `feature_columns` again")
  loaded <- load_estimator(model_dir(model), feature_columns = columns)
  expect_identical(predict(loaded, scaled_cars), predict(model, scaled_cars))

  custom <- trained(echo_model(), cars_input())
  expect_refused(load_estimator(model_dir(custom)), "`model_fn`")
  expect_identical(steps_of(load_estimator(model_dir(custom), model_fn = custom$args$model_fn)), 4)
})

test_that("a fitted model's directory of format version 1 opens", {
  loaded <- load_estimator(test_path("fixtures", "fitted-v1"))
  data <- data.frame(Sepal.Length = c(5, NA), Species = c("setosa", "virginica"))
  expected <- scan(test_path("fixtures", "fitted-v1", "predictions.txt"), quiet = TRUE)
  expect_close(predict(loaded, data)$.pred, expected)
})

test_that("a directory of a later format version is refused", {
  directory <- withr::local_tempdir()
  file.copy(list.files(test_path("fixtures", "from-the-future"), full.names = TRUE), directory)
  expect_refused(load_estimator(directory), "format version 999", "data_loss")
  expect_refused(
    train(cars_model(model_dir = directory), cars_input()), "a newer tenterhook", "data_loss"
  )
})

test_that("a small table is predicted by a kept plan, which follows the weights", {
  model <- linear_classifier(column_numeric(names(iris)[1:4]), n_classes = 3)
  input <- input_fn(Species ~ ., data = iris, batch_size = 10)
  many <- iris[rep(1:150, 4), ]
  for (round in 1:2) {
    train(model, input)
    expect_length(.Call(cpp_weights_cache, weights_of(model)), 0)
    for (type in c("class", "prob")) {
      expected <- predict(model, many, type = type)[c(7, 120), ]
      expect_identical(predict(model, iris[c(7, 120), ], type = type), expected)
    }
    cache <- .Call(cpp_weights_cache, weights_of(model))
    expect_true(.Call(cpp_handle_is_live, cache$probabilities$handle))
  }
  expect_length(.Call(cpp_weights_cache, weights_of(unserialize(serialize(model, NULL)))), 0)
})
