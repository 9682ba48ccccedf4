test_that("TENTERHOOK_ISA caps the instruction set, and every path learns the same", {
  fit <- function() {
    config <- run_config(tf_random_seed = 1)
    model <- dnn_regressor(c(33, 17), column_numeric("wt", "drat"), config = config)
    train(model, input_fn(mpg ~ wt + drat, data = mtcars, batch_size = 13, num_epochs = 3))
    list(isa = engine_info()$isa, weights = variable_value(model))
  }
  here <- fit()
  ladder <- c("baseline", if (here$isa == "neon") "neon" else c("avx2", "avx512"))
  for (cap in ladder[seq_len(match(here$isa, ladder))]) {
    there <- in_new_process(fit, env = c(TENTERHOOK_ISA = cap), timeout = 60)
    expect_identical(there$isa, cap)
    expect_close(there$weights, here$weights, 1e-4)
  }
  misspelt <- in_new_process(
    function() tryCatch(engine_info(), error = identity),
    env = c(TENTERHOOK_ISA = "avx3"), timeout = 60
  )
  expect_refused(stop(misspelt), "TENTERHOOK_ISA")
})

test_that("Ctrl-C stops an endless run and keeps the weights and history", {
  skip_without_interrupts()
  started <- withr::local_tempfile()
  child <- in_new_process(start = callr::r_bg, args = list(started), function(started) {
    model <- linear_regressor(column_numeric("wt"))
    # Due only on the first step, so the signal finds the loop in the engine.
    announce <- session_run_hook(every_n_steps = 1e15, after_run = function(context, values) {
      file.create(started)
    })
    endless <- input_fn(mpg ~ wt, data = mtcars, num_epochs = NULL)
    history <- tryCatch(
      train(model, endless, hooks = announce),
      interrupt = function(condition) training_history(model)
    )
    train(model, endless, steps = 5)
    list(history = history, step = variable_value(model, "global_step")[[1]])
  })
  withr::defer(child$kill())
  deadline <- Sys.time() + 60
  while (!file.exists(started) && child$is_alive() && Sys.time() < deadline) Sys.sleep(0.05)
  Sys.sleep(0.2)
  child$interrupt()
  child$wait(30000)

  result <- child$get_result()
  expect_identical(result$history$stop_reason, "interrupted")
  expect_gt(result$history$steps_run, 1)
  expect_equal(max(result$history$step), result$history$steps_run)
  expect_equal(result$step, result$history$steps_run + 5)
})

test_that("forked workers train after the parent has used threads", {
  skip_on_os("windows")
  results <- in_new_process(timeout = 120, function() {
    options(tenterhook.threads = 2)
    input <- input_fn(list(x = matrix(sin(1:200704), 256), y = 1:256 %% 10), "x", "y")
    fit <- function(...) {
      model <- dnn_classifier(
        256, column_numeric("x", shape = 784), n_classes = 10,
        config = run_config(tf_random_seed = 1)
      )
      train(model, input)
      model
    }
    models <- c(list(fit()), parallel::mclapply(1:2, fit, mc.cores = 2), list(fit()))
    lapply(models, variable_value, "dnn/logits/kernel")
  })
  expect_identical(results, rep(results[1], 4))
})

test_that("a run gives the same results under constant garbage collection", {
  skip_on_cran()
  results <- in_new_process(timeout = 300, function() {
    data <- list(x = c(-1, 1), y = c("a", "b"))
    input <- input_fn(data, "x", "y", batch_size = 1)
    run <- function(torture) {
      seen <- list()
      # Every allocation collects while the engine runs. Building the graph in R would take minutes.
      hook <- session_run_hook(
        begin = function() gctorture(torture),
        before_run = function(context) session_run_args(a = list("loss", b = "classes")),
        after_run = function(context, values) seen <<- list(seen, values$results),
        end = function(session) gctorture(FALSE)
      )
      model <- linear_classifier(column_numeric("x"), config = run_config(tf_random_seed = 1))
      history <- train(model, input, hooks = hook)
      gctorture2(if (torture) 500 else 0)
      on.exit(gctorture2(0))
      list(seen, history, evaluate(model, input), predict(model, input), variable_value(model))
    }
    list(run(FALSE), run(TRUE))
  })
  expect_identical(results[[2]], results[[1]])
})

test_that("training and serving load neither tibble nor vctrs, which are slow to load", {
  script <- withr::local_tempfile(lines = c(
    "library(tenterhook)",
    "keys <- c('wt', 'hp')",
    "model <- dnn_regressor(4, feature_columns(column_numeric(keys)), optimizer = 'Adam')",
    "train(model, input_fn(mpg ~ wt + hp, data = mtcars, batch_size = 8))",
    "train(model, input_fn(mtcars, keys, mpg))",
    "stopifnot(is.finite(predictor(model)(mtcars)))",
    "cat(c('loaded:', intersect(c('tibble', 'vctrs'), loadedNamespaces())))"
  ))
  expect_identical(callr::rscript(script, show = FALSE)$stdout, "loaded:")
})
