# tools/check-cuda-install.sh also runs these on the simulated GPU.

test_that("the self-test passes, and has a row for each check", {
  skip_without_gpu()
  checks <- quietly(gpu_self_test(quick = TRUE))
  expect_named(
    checks, c("check", "dtype", "libraries", "difference", "tolerance", "passed", "error")
  )
  expect_true(all(c("Gelu", "CtcLoss", "optimizer, Adam") %in% checks$check))
  expect_true(all(checks$passed & is.na(checks$error) & checks$difference <= checks$tolerance))
})

test_that("a model with categories and hooks gives the CPU's results", {
  skip_without_gpu()
  cars <- transform(scaled_cars, make = sub(" .*", "", rownames(mtcars)), cyl = mtcars$cyl)
  cars$cyl <- as.integer(cars$cyl)
  input <- function(...) input_fn(am ~ wt + make + cyl, data = cars, batch_size = 8, ...)
  run_on <- function(device) {
    make <- column_categorical_with_hash_bucket("make", hash_bucket_size = 50)
    cyl <- column_categorical_with_hash_bucket("cyl", hash_bucket_size = 7, dtype = "int32")
    model <- dnn_linear_combined_classifier(
      linear_feature_columns = list(cyl, column_crossed(c("make", "cyl"), 30)),
      dnn_feature_columns = list(column_numeric("wt"), column_embedding(make, 3)),
      dnn_hidden_units = 8, dnn_dropout = 0.1, config = on_device(device)
    )
    losses <- recorder("loss", every_n_steps = 7)
    history <- train(model, input(num_epochs = 10), hooks = losses$hook)
    list(
      history$losses, losses$results(), variable_value(model), evaluate(model, input()),
      predict(model, input()), predictor(model)(cars)
    )
  }
  expect_equal(run_on("gpu"), run_on("cpu"), tolerance = 1e-3)
})

test_that("a run that failed on one device resumes on the other", {
  skip_without_gpu()
  input <- iris_input(batch_size = 10, num_epochs = 2)
  on <- function(device, code) withr::with_options(list(tenterhook.device = device), quietly(code))
  unbroken <- on("gpu", variable_value(trained(noisy_model(), input)))
  for (device in c("gpu", "cpu")) {
    directory <- withr::local_tempdir()
    expect_error(on("gpu", train(noisy_model(directory), input, hooks = fail_at(17))), "planned")
    resumed <- on(device, variable_value(trained(noisy_model(directory), input)))
    expect_equal(resumed, unbroken, tolerance = if (device == "gpu") 0 else 1e-3)
  }
})

test_that("only a large model is moved to the GPU", {
  skip_without_gpu()
  input <- iris_input(batch_size = 150)
  expect_match(placements_of(large_model, input), ": gpu")
  expect_match(placements_of(iris_model, input), ": cpu")
  expect_match(placements_of(iris_model, input, "gpu"), "cuBLASLt", all = FALSE)
})

test_that("the settings reach the GPU", {
  skip_without_gpu()
  model <- large_model(config = on_device("gpu", memory_limit = 0.5))
  expect_refused(train(model, iris_input()), "`memory_limit` is 0.5 MB", "resource_exhausted")
  graph <- new_graph()
  counts <- with_graph(graph, {
    x <- placeholder("int32", c(NA, 1), name = "x")
    hashed <- column_categorical_with_hash_bucket("x", hash_bucket_size = 7, dtype = "int32")
    input_layer(list(x = x + 1L), column_indicator(hashed))
  })
  run <- function(...) new_session(graph, on_device(...))$run(counts, list(x = 1:4))
  expect_identical(run("gpu"), run("cpu"))
  expect_refused(run("gpu", allow_soft_placement = FALSE), "allow_soft_placement", "unavailable")
})

test_that("a forked worker can't use the GPU, but can use the CPU", {
  skip_without_gpu()
  skip_on_os("windows")
  model <- trained_cars_model(config = on_device("gpu"))
  job <- parallel::mcparallel(list(
    tryCatch(train(model, cars_input()), error = identity), steps_of(trained_cars_model())
  ))
  results <- parallel::mccollect(job, wait = FALSE, timeout = 60)[[1]]
  expect_s3_class(results[[1]], "tenterhook_unavailable")
  expect_match(conditionMessage(results[[1]]), "forked")
  expect_equal(results[[2]], 4)
})

test_that("weights on a GPU that can't be reached give R an error, and keep their length", {
  skip_without_gpu()
  skip_on_os("windows")
  model <- trained_cars_model(config = on_device("gpu"))
  size <- length(weights_of(model))
  # A forked process is cut off from the GPU, as any process is after a fault.
  results <- NULL
  in_a_fork <- session_run_hook(after_run = function(context, values) {
    job <- parallel::mcparallel(list(
      length(model$estimator$weights), tryCatch(serialize(model, NULL), error = identity)
    ))
    results <<- parallel::mccollect(job, wait = FALSE, timeout = 60)[[1]]
  })
  train(model, cars_input(), steps = 1, hooks = in_a_fork)
  expect_identical(results[[1]], size)
  expect_s3_class(results[[2]], "tenterhook_unavailable")
})

test_that("the self-test takes the name of a GPU", {
  expect_refused(gpu_self_test(device = "cpu"), "the name of a GPU")
  skip_without_gpu()
  expect_refused(gpu_self_test(device = "gpu:99"), "no `gpu:99`", "unavailable")
})
