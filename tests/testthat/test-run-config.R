test_that("replace() changes a copy and keeps the rest", {
  config <- run_config(tf_random_seed = 1, session_config = session_config(threads = 3))
  changed <- config$replace(tf_random_seed = 2)
  threads <- device_settings(changed)$threads
  expect_equal(c(config$tf_random_seed, changed$tf_random_seed, threads), 1:3)
  expect_null(changed$replace(tf_random_seed = NULL)$tf_random_seed)
  expect_identical(run_config()$replace(tf_random_seed = 1L)$tf_random_seed, 1L)
  expect_refused(config$replace(seed = 1), "`seed`")
  expect_refused(config$replace(tf_random_seed = "a"), "`tf_random_seed`")
})

test_that("a config's seed leaves R's generator alone", {
  set.seed(1)
  before <- .Random.seed
  train(iris_model(config = run_config(tf_random_seed = 1)), iris_input())
  expect_identical(.Random.seed, before)
})

test_that("options give the defaults, and are checked", {
  withr::local_options(tenterhook.threads = 3)
  expect_identical(engine_info()$threads, 3L)
  expect_equal(device_settings(run_config())$threads, 3)
  withr::local_options(tenterhook.threads = 0)
  expect_refused(train(cars_model(), cars_input()), "tenterhook.threads")
})

test_that("engine_info() says what is missing and why", {
  info <- engine_info()
  expect_named(info, c("isa", "threads", "cuda", "cudnn", "nccl", "mpi", "gpus", "unavailable"))
  missing <- c("cuda", "cudnn", "nccl", "mpi")[!unlist(info[c("cuda", "cudnn", "nccl", "mpi")])]
  expect_identical(setdiff(names(info$unavailable), "gpus"), missing)
  info[c("isa", "gpus", "mpi", "unavailable")] <- list("avx2", c("A", "B"), FALSE, c(mpi = "Why."))
  expect_snapshot(info)
})

test_that("configs print", {
  expect_snapshot({
    run_config()
    run_config(tf_random_seed = 1, session_config = session_config(threads = 2))
    session_config("cpu")
    session_config(memory_limit = 500, allow_tf32 = TRUE)
  })
})
