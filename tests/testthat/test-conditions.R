test_that("odd column names stay text in messages", {
  for (name in c("{stop('run')}", "100%s %n", "caf\u00e9", "a}b")) {
    if (!identical(enc2native(name), name)) next
    input <- function(x) input_fn(setNames(list(x, c(0, 1)), c(name, "y")), !!name, "y")
    model <- linear_regressor(column_numeric(!!name))
    expect_refused(input_fn(mtcars, !!name), name, "not_found")
    expect_refused(train(model, cars_input()), name, "not_found")
    expect_refused(train(model, input(c(1, NA))), name, "bad_data")
    expect_error(train(model, input(diag(2))), name, fixed = TRUE, class = "tenterhook_error")
    train(model, input(1:2))
    expect_true(paste0("linear/linear_model/", name, "/weights") %in% variable_names(model))
    expect_warning(predict(model, input(c(1, NA))), name, fixed = TRUE)
    expect_refused(variable_value(model, name), name, "not_found")
    expect_refused(train(model, input(1:2), steps = name), name)
  }
})

test_that("an error is blamed on the function that the user called", {
  call_of <- function(code) rlang::call_name(conditionCall(rlang::catch_cnd(code, "error")))
  expect_identical(call_of(optimizer_adam_w(beta_1 = 2)), "optimizer_adam_w")
  expect_identical(call_of(in_graph(op_matmul(diag(2), diag(3)))), "op_matmul")
  expect_identical(call_of(train(cars_model(), cars_input(), steps = 0)), "train")
})

test_that("an argument that was left out is named", {
  expect_refused(train(cars_model()), "`input_fn` must be given")
  expect_refused(layer_dense(), "`units` must be given")
  expect_refused(layer_dropout(), "`rate` must be given")
  expect_refused(estimator(), "`model_fn` must be given")
  expect_refused(new_session(), "`graph` must be given")
  expect_refused(hook_nan_tensor(), "`loss_tensor` must be given")
  expect_refused(hook_logging_tensor(every_n_iter = 1), "`tensors` must be given")
})

test_that("values are described briefly", {
  values <- list(NULL, sum, factor(1), list(), 1:9, character(), c(a = 1, b = 2), "x", NA)
  expect_snapshot(writeLines(vapply(values, describe, character(1))))
})

test_that("arguments of absent features are refused, never ignored", {
  expect_refused(tf$estimator$EstimatorSpec("infer", scaffold = 1), "scaffold", "unavailable")
})

test_that("TensorFlow's tuning arguments say once that they have no effect", {
  said <- the$said_once
  withr::defer(the$said_once <- said)
  the$said_once <- character()
  expect_message(input_fn(mtcars, wt, num_threads = 4), "`num_threads`")
  expect_silent(input_fn(mtcars, wt, num_threads = 4))
  expect_message(input_fn(mtcars, wt, queue_capacity = 4), "`queue_capacity`")
  expect_message(cars_model(partitioner = identity), "`partitioner`")
})

test_that("a shape error at run time names the user's call and its line", {
  code <- c(
    "function(features, labels, mode) {",
    "  fitted <- layer_dense(features, 1)",
    "  shifted <- fitted + matrix(1:8 / 2)",
    "  loss <- mean(shifted)",
    "  estimator_spec(mode, loss = loss, train_op = minimize(optimizer_sgd(), loss))",
    "}"
  )
  model_fn <- eval(parse(text = code, srcfile = srcfilecopy("model.R", code)))
  # The test's own environment counts as the package's.
  environment(model_fn) <- list2env(as.list(asNamespace("tenterhook")), parent = globalenv())
  expect_refused(
    train(estimator(model_fn), cars_input(batch_size = 5)),
    "which comes from `fitted + matrix(1:8/2)` at model.R:3."
  )
})
