test_that("each setting is checked", {
  calls <- alist(
    session_config(device = "tpu"), session_config(threads = 0),
    session_config(allow_soft_placement = NA), session_config(log_device_placement = "yes"),
    session_config(allow_growth = 1), session_config(memory_limit = 0),
    session_config(allow_tf32 = NULL), gpu_self_test(quick = NA)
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
