test_that("variable scopes share weights, and name scopes do not get in the way", {
  in_graph({
    tower <- function(x) {
      with(tf$name_scope(paste0("tower", sample(100, 1))), {
        tf$layers$dense(tf$layers$dense(x, 2L), 1L) * tf$get_variable("scale", list())
      })
    }
    x <- constant(diag(2))
    with(tf$variable_scope("net"), tower(x))
    with(tf$variable_scope("net", reuse = TRUE), tower(x))
    with(tf$variable_scope("net", reuse = tf$AUTO_REUSE), tower(x))
    with(tf$name_scope("ops"), tf$Variable(1, name = "own"))
    layers <- paste0("net/dense", c("/kernel", "/bias", "_1/kernel", "_1/bias"))
    expect_named(tf$trainable_variables(), c(layers, "net/scale", "ops/own"))
    expect_refused(with(tf$variable_scope("net"), tower(x)), "is taken")
    expect_refused(with(tf$variable_scope("new", reuse = TRUE), tower(x)), "no layer", "not_found")
  })
})

test_that("pad, tile, cumsum and the windows of tf$nn are TensorFlow's", {
  x <- rbind(1:2, 3:4)
  expect_computes(tf$pad(x, list(list(1L, 0L), list(0L, 1L))), rbind(0, cbind(x, 0)))
  expect_computes(tf$pad(x, tf$constant(rbind(0:1, 0L)), "REFLECT"), x[c(1, 2, 1), ])
  expect_computes(tf$tile(x, list(1L, 2L)), cbind(x, x))
  expect_computes(tf$cumsum(x, 1L, exclusive = TRUE), cbind(0, c(1, 3)))
  image <- array(1:9, c(1, 3, 3, 1))
  sums <- compute(tf$nn$conv2d(image, array(1, c(2, 2, 1, 1)), c(1L, 2L, 2L, 1L), "SAME"))
  expect_close(sums[1, , , 1], rbind(c(12, 15), c(9, 9)))
  expect_close(c(compute(tf$nn$max_pool(image + 0, c(1, 2, 2, 1), 1, "VALID"))), c(5, 6, 8, 9))
})

test_that("the feature columns are the package's own, and embeddings can be shared", {
  make <- tf$feature_column
  expect_identical(make$numeric_column("wt"), column_numeric("wt"))
  ids <- lapply(c("b", "a"), make$categorical_column_with_identity, 3L)
  data <- list(a = 0:2, b = 2:0)
  found <- compute({
    embedded <- make$input_layer(data, make$shared_embedding_columns(ids, 2L))
    expect_length(trainable_variables(), 1)
    list(embedded = embedded, linear = make$linear_model(data, ids, 2L))
  })
  expect_identical(found$embedded[, 1:2], found$embedded[3:1, 3:4])
  expect_identical(found$linear, matrix(0, 3, 2))
  expect_named(make$make_parse_example_spec(ids), c("b", "a"))
  expect_refused(
    make$shared_embedding_columns(
      list(ids[[1]], make$categorical_column_with_identity("c", 4L)), 2L
    ),
    "differ only"
  )
  expect_refused(make$sequence_numeric_column("a"), "no sequence columns", "unavailable")
})

test_that("a script's seed, specs and settings act", {
  model_fn <- function(features, labels, mode) {
    tf$set_random_seed(7L)
    loss <- tf$losses$mean_squared_error(labels, tf$layers$dense(features, 1L))
    tf$estimator$EstimatorSpec(
      mode, loss = loss, train_op = tf$train$AdamOptimizer()$minimize(loss)
    )
  }
  settings <- tf$ConfigProto(list(GPU = 0L), intra_op_parallelism_threads = 1L)
  expect_identical(settings[c("device", "threads")], list(device = "cpu", threads = 1L))
  weights <- replicate(2, simplify = FALSE, {
    model <- estimator(model_fn, config = tf$estimator$RunConfig(session_config = settings))
    suppressMessages(tf$estimator$train_and_evaluate(
      model, tf$estimator$TrainSpec(cars_input(9), 5L), tf$estimator$EvalSpec(cars_input())
    ))
    expect_identical(model$estimator$model_dir, model_dir(model))
    variable_value(model)
  })
  expect_identical(weights[[1]], weights[[2]])
  expect_equal(weights[[1]]$global_step, 5)
  expect_refused(input_fn(mpg ~ wt, data = mtcars, epochs = 2), "Did you mean `num_epochs`?")
  expect_refused(
    train(cars_model(), cars_input(), setps = 2, max_step = 1, hoks = 1), "Unknown argument"
  )
})

test_that("a writer takes a step's trace", {
  writer <- summary_writer(withr::local_tempfile())
  options <- tf$RunOptions(trace_level = tf$RunOptions$FULL_TRACE)
  traced <- NULL
  train(cars_model(), cars_input(), steps = 1, hooks = session_run_hook(
    before_run = function(context) session_run_args(.options = options),
    after_run = function(context, values) {
      writer$add_run_metadata(traced <<- values$run_metadata, "step1", 1)
    }
  ))
  writer$close()
  bytes <- readBin(list.files(writer$logdir, full.names = TRUE), "raw", 1e6)
  for (text in c("step1", traced$node)) expect_length(grepRaw(text, bytes, fixed = TRUE), 1)
  expect_refused(writer$add_run_metadata(NULL, "step2"), "of a traced step")
})

test_that("receivers and export outputs choose a SavedModel's signatures", {
  export <- tf$estimator$export
  model <- estimator(function(features, labels, mode) {
    fitted <- layer_dense(features, 1)
    outputs <- list(
      serving_default = export$RegressionOutput(fitted), twice = export$PredictOutput(2 * fitted)
    )
    if (mode == "infer") return(tf$estimator$EstimatorSpec(mode, fitted, export_outputs = outputs))
    loss <- loss_mean_squared_error(labels, fitted)
    estimator_spec(mode, loss = loss, train_op = minimize(optimizer_sgd(), loss))
  })
  train(model, cars_input())
  keys_in <- function(receiver) {
    folder <- export_savedmodel(model, withr::local_tempfile(), receiver, as_text = TRUE)
    expect_setequal(
      list.files(file.path(folder, "variables")),
      paste0("variables.", c("index", "data-00000-of-00001"))
    )
    gsub(
      ".*key: |\"", "",
      grep("key: ", readLines(file.path(folder, "saved_model.pbtxt")), value = TRUE)
    )
  }
  column <- function() tf$placeholder(tf$float32, list(NULL))
  renaming <- function() {
    given <- list(weight = column(), power = column())
    export$ServingInputReceiver(list(wt = given$weight, hp = given$power), given)
  }
  expect_true(
    all(c("twice", "serving_default", "predict", "weight", "power") %in% keys_in(renaming))
  )
  expect_true(
    "wt" %in% keys_in(
      export$build_raw_serving_input_receiver_fn(list(wt = column(), hp = column()))
    )
  )
  partial <- export$build_parsing_serving_input_receiver_fn(
    tf$feature_column$make_parse_example_spec(column_numeric("wt"))
  )
  expect_refused(keys_in(partial), "reads `hp`", "not_found")
  expect_refused(
    in_graph(export$ServingInputReceiver(column() * 2, column())), "Transform the inputs",
    "unavailable"
  )
})

test_that("what a format or its runtime lacks is refused by name", {
  exported <- function(transform, export = export_onnx) {
    model <- estimator(function(features, mode) {
      estimator_spec(mode, transform(op_cast(features$x, "float64") * variable(1, name = "w")))
    })
    export(set_weights(model, list(w = 1)), withr::local_tempfile(), list(x = array(1, c(1, 2, 2))))
  }
  expect_refused(exported(op_erf), "op Erf", "unavailable")
  expect_refused(exported(op_gelu), "float64", "unavailable")
  expect_type(exported(op_erf, export_savedmodel), "character")
  expect_refused(exported(op_cholesky), "op Cholesky", "unavailable")
  expect_refused(
    exported(function(x) op_while_loop(function(y) sum(y) < 9, exp, x)), "op While", "unavailable"
  )
  expect_refused(
    exported(function(x) op_scan(function(s, y) list(s, y), 0, x)$outputs), "no fixed length"
  )
})
