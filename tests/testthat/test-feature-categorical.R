vocabulary <- function(...) column_categorical_with_vocabulary_list("x", ...)

# The logit of each row, under a linear model of `column` that has been trained on `data`.
scorer <- function(column, data) {
  data$y <- seq_len(NROW(data[[1]]))
  model <- trained(linear_regressor(column), input_fn(data, -y, y, num_epochs = 5))
  function(...) predict(model, list(...))$.pred
}

test_that("a vocabulary sees labels, in any container and encoding", {
  column <- vocabulary(vocabulary_list = c("été", "b"))
  latin1 <- iconv("été", "UTF-8", "latin1")
  undeclared <- rawToChar(charToRaw("été"))
  for (x in list(
    c("b", latin1, "z"), factor(c("b", undeclared, "z"), c("z", "unused", undeclared, "b")),
    list("b", latin1, character()), I(list(factor("b"), "été", NULL)), matrix(c("b", latin1, NA)),
    addNA(factor(c("b", latin1, NA)))
  )) {
    expect_identical(ids_of(column, list(x = x)), list(1, 0, numeric()))
  }
  expect_identical(ids_of(vocabulary(vocabulary_list = "only"), list(x = "only")), list(0))
  dates <- as.Date("2020-01-01") + 0:1
  expect_identical(ids_of(vocabulary(vocabulary_list = dates), list(x = rev(dates))), list(1, 0))
  expect_identical(ids_of(vocabulary(vocabulary_list = c(FALSE, TRUE)), list(x = TRUE)), list(1))
})

test_that("whole numbers are one category whatever their type", {
  column <- vocabulary(vocabulary_list = c(1e5, 0, 4))
  for (x in list(c(4L, 100000L, 0L), c(4, 1e5, -0), factor(c(4, 1e5, 0)))) {
    expect_identical(ids_of(column, list(x = x)), list(2, 0, 1))
  }
  identity <- column_categorical_with_identity("x", num_buckets = 3)
  expect_identical(ids_of(identity, list(x = c(TRUE, FALSE, NA))), list(1, 0, numeric()))
  expect_identical(ids_of(identity, list(x = list(c(2, 2), 1))), list(c(2, 2), 1))
})

test_that("a missing category follows the out-of-vocabulary rule", {
  data <- list(x = c(NA, "", "NA"))
  expect_identical(
    ids_of(vocabulary(vocabulary_list = c("NA", "b"), default_value = 1), data),
    list(1, numeric(), 0)
  )
  expect_identical(ids_of(vocabulary(vocabulary_list = "NA", num_oov_buckets = 1), data)[[1]], 1)
  with_default <- column_categorical_with_identity("x", num_buckets = 3, default_value = 2)
  expect_identical(ids_of(with_default, list(x = c(NA, 7, -1))), list(2, 2, numeric()))
})

test_that("a short row of a list column has no padding to cross", {
  cross <- column_crossed(c("x", "y"), 1000)
  ragged <- ids_of(cross, list(x = list(c("a", "b"), "a"), y = list(1, c(1, 2))))
  plain <- ids_of(cross, list(x = c("a", "b", "a"), y = c(1, 1, 2)))
  expect_identical(ragged, list(sort(unlist(plain[1:2])), sort(unlist(plain[c(1, 3)]))))
})

test_that("no arrangement of a factor's levels changes a prediction", {
  species <- levels(iris$Species)
  columns <- list(
    vocabulary(), vocabulary(vocabulary_list = rev(species)),
    column_categorical_with_hash_bucket("x", hash_bucket_size = 100),
    column_categorical_with_identity("x", num_buckets = 3), column_crossed(c("x", "x"), 100)
  )
  for (column in columns) {
    for (x in list(factor(species), species)) {
      if (is.character(x) && column$kind == "identity") next
      score <- scorer(column, list(x = x))
      expected <- score(x = x)
      expect_length(unique(expected), 3)
      expect_identical(score(x = factor("virginica")), expected[[3]])
      expect_identical(score(x = factor(species, c("new", rev(species)))), expected)
      expect_identical(score(x = species), expected)
      with_new <- without_surprises(score(x = factor(c("new", "setosa"))))
      expect_identical(with_new[[2]], expected[[1]])
    }
  }
})

test_that("a model function's input layer sees labels and exact numbers too", {
  columns <- list(
    column_indicator(vocabulary()),
    column_indicator(column_categorical_with_vocabulary_list("n", vocabulary_list = 2^30 + 0:1))
  )
  model <- echo_model(function(features) list(dense = input_layer(features, columns)))
  train(model, input_fn(data.frame(x = factor(c("b", "a"), c("b", "c", "a")), n = 2^30), c(x, n)))
  expected <- rbind(c(0, 1, 0, 1), c(1, 0, 0, 0))
  new_data <- data.frame(x = c("b", "unseen"), n = 2^30 + 1:0)
  expect_identical(without_surprises(predict(model, new_data))$.pred_dense, expected)
  new_data$x <- factor(new_data$x)
  features <- next_batch(as_iterator(input_fn(new_data, x, shuffle = FALSE)))$features
  expect_identical(ids_of(vocabulary(vocabulary_list = c("a", "b")), features), list(1, numeric()))
})

test_that("a learned vocabulary is stored, and another one is refused", {
  withr::local_options(tenterhook.quiet = TRUE)
  directory <- withr::local_tempdir()
  open <- function(...) linear_regressor(vocabulary(...), directory)
  input <- function(x) input_fn(y ~ x, data = data.frame(x = x, y = seq_along(x)))
  train(open(), input(c(10, 9, 10)))
  model <- without_surprises(trained(open(), input(c(9, 5))))
  expect_named(coef(model), c("(Intercept)", "x=9", "x=10"))
  expect_identical(predict(open(vocabulary_list = 9:10), input(9)), predict(model, input(9)))
  expect_refused(
    predict(open(vocabulary_list = 10:9), input(9)), "another vocabulary", "checkpoint_mismatch"
  )
  expect_refused(input_layer(list(x = "a"), column_indicator(vocabulary())), "`vocabulary_list`")
})

test_that("bad categories are named, with their row", {
  attempt <- function(column, ...) scorer(column, list(...))
  identity <- column_categorical_with_identity("x", num_buckets = 3)
  hash <- column_categorical_with_hash_bucket("x", hash_bucket_size = 5)
  weighted <- column_categorical_weighted(hash, "w")
  bad <- "bad_data"
  expect_refused(attempt(identity, x = c(0, 3)), "`x` has the id 3 in row 2", bad)
  expect_refused(attempt(identity, x = list(0:1, 1, c(0, -2))), "the id -2 in row 3", bad)
  expect_refused(attempt(identity, x = c(1, 1.5)), "row 2 has 1.5", bad)
  expect_refused(attempt(identity, x = "1"), "`x` must hold numbers", bad)
  expect_refused(attempt(vocabulary(vocabulary_list = 1:2), x = c("1", "b")), 'row 2 has "b"', bad)
  expect_refused(attempt(hash, x = 1:2), "dtype = tf$int64", bad)
  expect_refused(attempt(hash, x = list("a", list("b"))), "vector in row 2", bad)
  expect_refused(attempt(hash, z = "a"), "no column `x`", "not_found")
  expect_refused(attempt(vocabulary(), x = c(NA, "")), "no values to learn", bad)
  expect_refused(
    attempt(weighted, x = list("a", "b"), w = list(1, 1:2)), "row 2, `x` has 1 value", bad
  )
  expect_refused(attempt(weighted, x = c("a", "b"), w = c(1, NA)), "first in row 2", bad)
  expect_refused(
    attempt(column_crossed(c("x", "w"), 9), x = "a", w = 0.5), "`w` must hold whole", bad
  )
})

test_that("bad definitions are named", {
  expect_refused(vocabulary(vocabulary_list = c("a", "b", "a")), '"a" in entry 3, which is a dup')
  expect_refused(vocabulary(vocabulary_list = c(1, NA)), "is missing")
  expect_refused(vocabulary(vocabulary_list = 1.5), "not a whole number")
  expect_refused(vocabulary(vocabulary_list = "a", default_value = 1), "`default_value`")
  expect_refused(column_bucketized(column_numeric("x"), c(1, 3, 2)), "2 follows 3")
  expect_refused(column_bucketized(vocabulary(), 1), "a numeric column")
  expect_refused(column_indicator(column_numeric("x")), "a categorical column")
  expect_refused(column_categorical_with_identity("x", num_buckets = 1e10), "at most")
  expect_refused(dnn_regressor(4, vocabulary()), "Wrap it")
  expect_refused(column_embedding(vocabulary(), 2, ckpt_to_load_from = "x"), "or neither")
})

test_that("a table that can't fit in memory is refused before it is made", {
  huge <- column_categorical_with_hash_bucket("x", hash_bucket_size = 2e9)
  input <- input_fn(y ~ x, data = data.frame(x = "a", y = 1))
  for (column in list(column_embedding(huge, 1e4), column_indicator(huge))) {
    expect_refused(train(dnn_regressor(1e4, column), input), "Can't allocate", "resource_exhausted")
  }
})

test_that("an embedding can be frozen, and can start from values or from a checkpoint", {
  words <- vocabulary(vocabulary_list = c("a", "b"))
  name <- "dnn/input_from_feature_columns/input_layer/x_embedding/embedding_weights"
  input <- input_fn(y ~ x, data = data.frame(x = c("a", "b"), y = 1:2))
  vectors <- function(model) variable_value(trained(model, input), name)[[1]]
  network <- function(...) dnn_regressor(numeric(), column_embedding(words, 2, ...))
  first <- network(initializer = diag(2), trainable = FALSE)
  expect_identical(vectors(first), diag(2))

  second <- network(ckpt_to_load_from = model_dir(first), tensor_name_in_ckpt = name)
  expect_lt(max(abs(vectors(second) - diag(2))), 0.1)
  expect_false(identical(vectors(second), diag(2)))
  absent <- network(ckpt_to_load_from = model_dir(first), tensor_name_in_ckpt = "nothing")
  expect_refused(train(absent, input), "no variable `nothing`", "not_found")
  expect_refused(train(network(initializer = diag(3)), input), "(3, 3)", "checkpoint_mismatch")
  unlink(model_dir(first), recursive = TRUE)
  expect_identical(nrow(predict(second, input)), 2L)
})

test_that("an input layer shares its embeddings, and adds them to collections", {
  column <- column_embedding(vocabulary(vocabulary_list = "a"), 3)
  layer <- input_layer(feature_columns = column)
  expect_identical(as.array(layer(list(x = "a"))), as.array(layer(list(x = "a"))))
  names <- in_graph({
    input_layer(list(x = "a"), column)
    input_layer(list(x = "a"), column, weight_collections = "mine", trainable = FALSE)
    list(sapply(get_collection("mine"), tensor_name), names(trainable_variables()))
  })
  expect_identical(
    names, as.list(paste0("input_layer", c("_1", ""), "/x_embedding/embedding_weights"))
  )
})

test_that("columns have tfestimators' names, and print", {
  a <- column_categorical_with_identity("a", num_buckets = 3)
  bucketized <- column_bucketized(column_numeric("n"), 1)
  expect_snapshot(feature_columns(
    a, bucketized, column_indicator(a), column_embedding(vocabulary(), 4),
    column_crossed(list("z", bucketized, a), 1000), column_categorical_weighted(a, "w")
  ))
})

test_that("column names can be set for a call, a function or a session", {
  petals <- function() vapply(column_numeric(starts_with("Petal")), `[[`, "", "name")
  expect_identical(with_columns(iris, petals()), names(iris)[3:4])
  expect_identical((function() c(scoped_columns(names(iris)), petals()))(), names(iris)[3:4])
  expect_refused(petals(), "Can't read")
  withr::defer(set_columns(NULL))
  set_columns(iris)
  expect_identical(column_categorical_with_identity(Species, num_buckets = 3)$name, "Species")
  expect_identical(set_columns(mtcars), iris)
})

test_that("an example spec lists each feature, the weight and the label", {
  columns <- list(
    column_bucketized(column_numeric("n", shape = 2, default_value = 0), 1),
    column_crossed(c("word", "id"), 9), column_categorical_with_identity("id", num_buckets = 3)
  )
  spec <- regressor_parse_example_spec(columns, "y", label_dimension = 3, weight_column = "w")
  expect_identical(
    vapply(spec, function(x) paste(c(x$dtype, x$shape, x$default_value), collapse = " "), ""),
    c(n = "float32 2 0", word = "string", id = "int64", w = "float32 1", y = "float32 3")
  )
  expect_identical(classifier_parse_example_spec(columns, "y")$y$dtype, "int64")
  expect_refused(classifier_parse_example_spec(columns, "n"), "is a feature")
  expect_refused(
    classifier_parse_example_spec(columns, "y", label_default = "a"), "`label_default`"
  )
})

test_that("training warns once if the vocabulary has none of the values", {
  data <- data.frame(x = factor(mtcars$cyl), y = mtcars$mpg)
  codes <- vocabulary(vocabulary_list = 0:2)
  model <- dnn_linear_combined_regressor(
    linear_feature_columns = codes, dnn_feature_columns = column_indicator(codes),
    dnn_hidden_units = 2
  )
  warnings <- capture_warnings(for (pass in 1:2) train(model, input_fn(y ~ x, data)))
  expect_length(warnings, 1)
  expect_match(warnings, "No value of `x` is in its vocabulary")
  expect_length(capture_warnings(fit(model, y ~ x, data, epochs = 1)), 1)
  expect_no_warning(scorer(vocabulary(vocabulary_list = 0:4), data["x"]))
})
