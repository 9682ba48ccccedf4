fit_line <- function(formula, data, ...) {
  quietly(fit(linear_regressor(config = run_config(tf_random_seed = 1)), formula, data, ...))
}

test_that("the same table in another representation gives the same predictions", {
  skip_if_not_installed("bit64")
  registerS3method("is.na", "coded", function(x) is.na(unclass(x)) | unclass(x) %in% 999)
  registerS3method("[", "coded", function(x, i) structure(unclass(x)[i], class = "coded"))
  registerS3method("as.double", "halved", function(x, ...) 2 * unclass(x))
  for (round in 1:3) {
    ids <- sample(c(99999, 1e5, 2e5, 3e9), 60, TRUE)
    x <- replace(sample(60), sample(60, 5), NA)
    y <- ids %% 7 + replace(x, is.na(x), 0) + stats::rnorm(60)
    predictions <- function(id, x) {
      data <- list(id = id, x = x, y = y)
      predict(fit_line(y ~ factor(id) + x, data, epochs = 5), data)
    }
    expected <- predictions(ids, x)
    model <- fit_line(y ~ factor(id) + x, list(id = ids, x = x, y = y), epochs = 5)
    spellings <- list(as.character(ids), sprintf("%.0f", ids), factor(ids))
    spellings$wide <- bit64::as.integer64(ids)
    for (id in spellings) expect_identical(predict(model, list(id = id, x = x)), expected)
    coded <- structure(replace(x, is.na(x), 999L), class = "coded")
    halved <- structure(x / 2, class = "halved")
    for (other in list(as.double(x), I(x), stats::ts(x), coded, halved)) {
      expect_equal(predictions(ids, other), expected)
      expect_equal(predict(model, list(id = ids, x = other)), expected)
    }
    expect_equal(coef(fit_line(y ~ sqrt(x), list(x = coded, y = y), epochs = 5)),
                 coef(fit_line(y ~ sqrt(x), list(x = x, y = y), epochs = 5)))
  }
})

test_that("a whole number is one category and one class, however it is spelled", {
  data <- data.frame(id = as.character(c(1e5, 7)), y = c(2e5, 1e5))[rep(1:2, 10), ]
  model <- quietly(fit(linear_classifier(), y ~ id, data, epochs = 300))
  expected <- factor("200000", c("100000", "200000"))
  for (id in list(1e5, 100000L, "100000", "1e+05", factor(1e5))) {
    expect_identical(expect_no_warning(predict(model, list(id = id)))$.pred_class, expected)
  }
  expect_identical(predict(model, csv_of(data))$.pred_class[[1]], expected)
  for (y in list(as.integer(data$y), factor(data$y), as.character(data$y))) {
    input <- input_fn(y ~ id, data = list(id = data$id, y = y))
    expect_identical(evaluate(model, input)$accuracy, 1)
  }
})

test_that("a class with no plain values is refused, as are other units", {
  span <- methods::setClass(
    "Span", slots = c(days = "numeric"), contains = "numeric", where = environment()
  )
  expect_refused(input_fn(list(x = span(1:2, days = 3:4)), x), "`x` is a <Span>", "bad_data")
  registerS3method("units", "units", function(x) attr(x, "units"))
  measured <- function(unit) structure(c(1, 2, 3), units = unit, class = "units")
  model <- fit_line(y ~ x, list(x = measured("m"), y = 1:3), epochs = 1)
  expect_refused(predict(model, list(x = measured("km"))), "`x` is in km", "bad_data")
})

test_that("a matrix column is matched by its names", {
  data <- list(block = as.matrix(mtcars[c("wt", "hp")]), y = mtcars$mpg)
  swapped <- list(block = data$block[, 2:1])
  for (formula in list(y ~ block, y ~ scale(block))) {
    model <- fit_line(formula, data, epochs = 3)
    expect_identical(predict(model, swapped), predict(model, data))
    score <- predictor(model)
    expect_identical(score(data), score(swapped))
  }
  model <- fit_line(y ~ block, data, epochs = 3)
  expect_identical(onnx_inputs(model, swapped), onnx_inputs(model, data))
  renamed <- function(...) list(block = `colnames<-`(data$block, c(...)))
  expect_refused(predict(model, renamed("hp", "x")), 'has the parts "hp" and "x"', "bad_data")
  expect_warning(predict(model, renamed("a", "b")), "taken in order")

  both <- fit_line(cbind(mpg, qsec) ~ wt, mtcars, epochs = 3)
  loss <- function(response) evaluate(both, input_fn(mtcars, "wt", !!response))$loss
  expect_identical(loss(c("qsec", "mpg")), loss(c("mpg", "qsec")))
})

test_that("an ordered response gives ordered classes", {
  y <- ordered(c("top", "low", "mid"), c("low", "mid", "top"))
  directory <- withr::local_tempdir()
  fit(linear_classifier(model_dir = directory), y ~ x, list(x = diag(3), y = y), epochs = 200)
  expect_identical(predict(load_estimator(directory), list(x = diag(3)))$.pred_class, y)
})

test_that("long integers stay exact in a model function and in an export's inputs", {
  skip_if_not_installed("bit64")
  data <- data.frame(id = bit64::as.integer64(c("9007199254740993", "9007199254740992")), y = 0:1)
  model <- echo_model(function(features) list(odd = features$id %% 2L))
  train(model, input_fn(data, id))
  expect_identical(predict(model, data)$.pred_odd, c(1, 0))
  canned <- linear_regressor(column_categorical_with_vocabulary_list("id"))
  train(canned, input_fn(y ~ id, data = data))
  expect_identical(as.character(onnx_inputs(canned, data)$id), as.character(data$id))
})

test_that("text of unknown encoding works in the C locale", {
  skip_on_os("windows")
  result <- in_new_process(env = c(LC_ALL = "C"), function() {
    word <- rawToChar(as.raw(c(0x63, 0xc3, 0xa9)))
    data <- stats::setNames(data.frame(c(word, "a"), c("a", word))[rep(1:2, 10), ], c(word, "y"))
    directory <- file.path(tempfile(), word)
    fit(linear_classifier(model_dir = directory), y ~ ., data, epochs = 200)
    classes <- as.character(predict(load_estimator(directory), data[1:2, ])$.pred_class)
    list(lapply(classes, charToRaw), file.exists(paste0(latest_checkpoint(directory), ".index")))
  })
  expect_identical(result, list(list(charToRaw("a"), as.raw(c(0x63, 0xc3, 0xa9))), TRUE))
})

test_that("one long row among many short ones trains as it would if all were padded", {
  tags <- c(list(paste0("t", 1:1500)), as.list(sample(letters, 799, TRUE)))
  padded <- t(vapply(tags, function(row) c(row, rep("", 1500 - length(row))), character(1500)))
  y <- stats::rnorm(800)
  hashed <- column_categorical_with_hash_bucket("x", hash_bucket_size = 50)
  weights <- function(data, ...) {
    model <- linear_regressor(hashed, config = run_config(tf_random_seed = 1, checkpoints = FALSE))
    coef(trained(model, input_fn(y ~ x, data = data, num_epochs = 2, ...)))
  }
  expect_true(is_ragged(view_words(tags, "x", "string")$values))
  expect_identical(weights(list(x = tags, y = y)), weights(list(x = padded, y = y)))
  streamed <- function(x) quietly(weights(generator_of(list(list(x = x, y = y)))))
  expect_identical(streamed(tags), streamed(padded))
})
