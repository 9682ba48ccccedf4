test_that("each setting is checked", {
  calls <- alist(
    session_config(device = "tpu"), session_config(threads = 0),
    session_config(allow_soft_placement = NA), session_config(log_device_placement = "yes"),
    session_config(allow_growth = 1), session_config(memory_limit = 0),
    session_config(allow_tf32 = NULL), session_config(precision = "float16"),
    gpu_self_test(quick = NA)
  )
  for (call in calls) expect_refused(eval(call), names(call)[[2]])
  withr::local_options(tenterhook.device = "cuda")
  expect_refused(train(cars_model(), cars_input()), "tenterhook.device")
})

test_that("settings for a GPU say so if the CPU is asked for", {
  withr::local_options(tenterhook.quiet = FALSE)
  expect_message(session_config("cpu", memory_limit = 5, allow_tf32 = TRUE), "are for a GPU")
  expect_silent(session_config("cpu", log_device_placement = TRUE))
  expect_silent(session_config(memory_limit = 5))
})

precise_model <- function(precision, threads = 1) {
  config <- run_config(
    tf_random_seed = 1, session_config = session_config("cpu", threads, precision = precision)
  )
  dnn_classifier(c(200, 200), column_numeric(names(iris)[1:4]), n_classes = 3, config = config)
}

test_that("bfloat16 learns much the same, on any threads, and its weights stay float32", {
  withr::local_envvar(TENTERHOOK_EMULATE_BFLOAT16 = "true")
  input <- input_fn(Species ~ ., data = iris, batch_size = 50, num_epochs = 3)
  plain <- trained(precise_model("float32"), input)
  rounded <- trained(precise_model("bfloat16"), input)
  weights <- variable_value(rounded)
  expect_false(identical(weights, variable_value(plain)))
  expect_identical(variable_value(trained(precise_model("bfloat16", 2), input)), weights)
  kernel <- weights[["dnn/hiddenlayer_1/kernel"]]
  eight_digits <- kernel / 2^(floor(log2(abs(kernel))) - 7)
  expect_gt(mean(eight_digits != round(eight_digits)), 0.99)
  expect_close(evaluate(rounded, input)$loss, evaluate(plain, input)$loss, 0.05)

  chances <- predict(rounded, iris, type = "prob")
  expect_identical(predict(unserialize(serialize(rounded, NULL)), iris, type = "prob"), chances)
  expect_identical(predict(rounded, iris[7, ], type = "prob"), chances[7, ])
})

test_that("bfloat16 either rounds, or says once that it runs in float32", {
  withr::local_options(tenterhook.quiet = FALSE)
  withr::local_envvar(TENTERHOOK_EMULATE_BFLOAT16 = NA)
  settings <- expect_silent(session_config("cpu", precision = "bfloat16"))
  graph <- new_graph()
  product <- with_graph(graph, op_matmul(constant(diag(2) * (1 + 2^-10)), constant(diag(2))))
  corner <- function() new_session(graph, run_config(session_config = settings))$run(product)[[1]]
  said <- capture_messages(found <- corner())
  expect_identical(found > 1, any(grepl("products run in float32", said)))
  expect_silent(corner())
  withr::local_envvar(TENTERHOOK_EMULATE_BFLOAT16 = "yes")
  expect_refused(corner(), "TENTERHOOK_EMULATE_BFLOAT16")
})

test_that("a config from before `precision` runs and prints as float32", {
  config <- run_config(tf_random_seed = 1, session_config = session_config("cpu"))
  older <- config
  older$session_config$precision <- NULL
  expect_identical(capture.output(older$session_config), capture.output(config$session_config))
  new_model <- function(config) dnn_regressor(5, column_numeric("wt"), config = config)
  expect_identical(
    variable_value(trained(new_model(older), cars_input())),
    variable_value(trained(new_model(config), cars_input()))
  )
})

test_that("placements are logged once for each kernel, and a small model stays on the CPU", {
  lines <- placements_of(cars_model, cars_input(3))
  expect_match(lines, "MatMul", all = FALSE)
  expect_match(lines, ": cpu")
  expect_false(anyDuplicated(lines) > 0)
})

test_that("with no usable GPU, asking for one says why, and a large model uses the CPU", {
  info <- engine_info()
  skip_if(length(info$gpus) > 0, "There is a GPU")
  reason <- info$unavailable[[if (info$cuda) "gpus" else "cuda"]]
  expect_match(reason, "CUDA|NVIDIA|library")
  model <- cars_model(config = on_device("gpu"))
  expect_refused(train(model, cars_input()), reason, "unavailable")
  expect_refused(new_session(new_graph(), on_device("gpu")), reason, "unavailable")
  expect_refused(gpu_self_test(), reason, "unavailable")
  withr::with_options(
    list(tenterhook.device = "gpu"),
    expect_refused(train(cars_model(), cars_input()), reason, "unavailable")
  )
  expect_match(placements_of(large_model, iris_input(batch_size = 150)), ": cpu")
})
