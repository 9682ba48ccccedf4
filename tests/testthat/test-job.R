# The functions run in other processes, where fixtures/replicas.R defines `rows` and the models.

test_that("2 and 3 ranks match one process with all their rows, and each other exactly", {
  expected <- replica_models()$train_models()
  for (count in 2:3) {
    values <- values_on_ranks(count, function(folder, rank) {
      size <- run_config(train_distribute = mpi_strategy())$num_worker_replicas
      list(models = train_models(mpi_strategy(), size), moving = normalized(mpi_strategy(), size))
    })
    expect_same_numbers(values[[1]]$models, expected)
    for (other in values[-1]) expect_identical(other, values[[1]])
    own <- seq_len(12 / count)
    expect_close(values[[1]]$moving, c(6.5, mean((own - mean(own))^2)))
  }
})

test_that("whatever ends one rank ends all at that step, with a checkpoint", {
  folder <- withr::local_tempdir()
  values <- values_on_ranks(3, folder = folder, function(folder, rank) {
    on_last <- function(step, action) {
      session_run_hook(after_run = function(context, values) {
        if (rank == 2 && context$global_step == step) action(context)
      })
    }
    attempt <- function(name, hooks = NULL, data = rows, num_epochs = 5) {
      config <- run_config(train_distribute = mpi_strategy(), model_dir = file.path(folder, name))
      model <- estimator(config = config, function(features, labels, mode) {
        loss <- mean((variable(0, name = "w") - log(features$weight))^2)
        estimator_spec(mode, loss = loss, train_op = minimize(optimizer_sgd(0.1), loss))
      })
      input <- input_fn(data, "weight", batch_size = 4, shuffle = FALSE, num_epochs = num_epochs)
      reason <- tryCatch(train(model, input, hooks = hooks)$stop_reason, error = conditionMessage)
      list(reason = reason, weights = tryCatch(variable_value(model), error = function(e) NULL))
    }
    score <- session_run_hook(after_run = function(context, values) {
      context$log_scalar("score", if (rank == 2) 1 else -context$global_step)
    })
    list(
      request = attempt("request", on_last(3, function(context) context$request_stop("enough"))),
      early = attempt(
        "early", list(score, hook_early_stopping("score", patience = 4, mode = "min"))
      ),
      error = attempt("error", on_last(6, function(context) stop("planned"))),
      nan = attempt("nan", data = transform(rows, weight = replace(weight, 58, -1))),
      short = attempt("short", data = rows[seq_len(c(90, 91, 26)[[rank + 1]]), ], num_epochs = 1),
      input = attempt("input", data = transform(rows, weight = weight + if (rank == 2) NA else 0)),
      waiter = attempt("waiter", if (rank == 2) hook_global_step_waiter(1)),
      again = attempt("again", num_epochs = 1)
    )
  })
  steps <- c(request = 3, early = 5, error = 6, nan = 4, short = 7, again = 9)
  for (name in names(steps)) {
    weights <- values[[1]][[name]]$weights
    expect_identical(weights$global_step, steps[[name]], label = name)
    expect_identical(read_checkpoint(file.path(folder, name))[names(weights)], weights)
    for (rank in values[-1]) expect_identical(rank[[name]]$weights, weights, label = name)
  }
  reasons <- c(
    request = "enough", early = "early stopping", error = "planned", nan = "NaN",
    short = "end of input", input = "missing", waiter = "for ever"
  )
  for (name in names(reasons)) {
    for (rank in values) expect_match(rank[[name]]$reason, reasons[[name]])
  }
  expect_match(values[[1]]$error$reason, "rank 2 failed")
})

test_that("only the chief writes, speaks and runs its hooks, and all start from its model", {
  folder <- withr::local_tempdir()
  job <- on_ranks(2, folder = folder, function(folder, rank) {
    own <- file.path(folder, rank)
    config <- run_config(train_distribute = mpi_strategy(), model_dir = own)
    ran <- character()
    note <- function(name) session_run_hook(end = function(session) ran <<- c(ran, name))
    new_model <- function() {
      estimator(config = config, function(features, labels, mode, config) {
        ran <<- c(ran, config$task_type)
        loss <- mean(layer_dense(features, 1)^2)
        estimator_spec(
          mode, loss = loss, train_op = minimize(optimizer_sgd(), loss),
          training_chief_hooks = note("chief's"), training_hooks = note("all")
        )
      })
    }
    input <- input_fn(rows, "x", batch_size = 10)
    hooks <- list(
      hook_csv_logger(paste0(own, ".csv")), hook_logging_tensor("loss", every_n_iter = 9)
    )
    train(new_model(), input, hooks = hooks)
    ran_once <- ran
    model <- new_model()
    history <- train_and_evaluate(model, train_spec(input), eval_spec(input, every_n_steps = 2))
    fitted <- fit(
      linear_regressor(config = config$replace(model_dir = NULL)), y ~ x + word, rows, epochs = 2
    )
    shared <- list(variable_value(model), history$evaluations, evaluate(model, input), coef(fitted))
    list(ran = ran_once, shared = shared, alone = if (rank == 0) evaluate(model, input)$global_step)
  })
  expect_identical(job$status, 0L, info = job$output)
  expect_identical(list.files(folder), c("0", "0.csv"))
  expect_identical(
    lapply(job$values, `[[`, "ran"), list(c("chief", "chief's", "all"), c("worker", "all"))
  )
  expect_identical(job$values[[1]]$shared, job$values[[2]]$shared)
  expect_identical(job$values[[1]]$alone, 10)
  expect_length(gregexpr("loss = ", job$output)[[1]], 1)
})

test_that("ranks share out a stream by rows or by uneven files", {
  folder <- withr::local_tempdir()
  shared <- replica_models()
  parts <- split(shared$rows, rep(1:3, c(30, 45, 25)))
  for (i in 1:3) write.csv(parts[[i]], file.path(folder, paste0(i, ".csv")))
  values <- values_on_ranks(2, folder = folder, function(folder, rank) {
    run <- function(shard, files = "*.csv") {
      seen <- NULL
      hook <- session_run_hook(fetches = "labels", after_run = function(context, values) {
        seen <<- c(seen, values$results)
      })
      model <- models$sum.sparse(
        run_config(tf_random_seed = 1, train_distribute = mpi_strategy(shard))
      )
      data <- csv_dataset(file.path(folder, files))
      input <- input_fn(y ~ ., data = data, batch_size = 5, shuffle = FALSE)
      train(model, input, hooks = hook)
      list(weights = variable_value(model), seen = seen, mean = evaluate(model, input)$`label/mean`)
    }
    list(
      rows = run("rows"), files = run("files"),
      few = tryCatch(run("files", "1.csv"), error = conditionMessage)
    )
  })
  input <- input_fn(y ~ ., data = shared$rows, batch_size = 10, shuffle = FALSE)
  expected <- variable_value(trained(shared$models$sum.sparse(seeded()), input))
  expect_same_numbers(values[[2]]$rows$weights, expected)
  expect_equal(values[[1]]$files$seen, c(parts[[1]]$y, parts[[3]]$y)[1:45])
  expect_equal(values[[2]]$files$seen, parts[[2]]$y)
  expect_identical(values[[1]]$files$weights, values[[2]]$files$weights)
  expect_close(values[[2]]$files$mean, mean(shared$rows$y))
  expect_match(values[[1]]$few, "a file for each")
})

test_that("a killed rank ends the job, and a restart resumes it", {
  run <- function(folder, rank) {
    dies <- session_run_hook(after_run = function(context, values) {
      is_doomed <- rank == 1 && context$global_step == 12 && file.exists(file.path(folder, "doom"))
      if (is_doomed) tools::pskill(Sys.getpid(), tools::SIGKILL)
    })
    config <- run_config(
      tf_random_seed = 1, train_distribute = mpi_strategy(), save_checkpoints_steps = 5
    )
    model <- dnn_regressor(
      4, column_numeric("x"), dropout = 0.2, model_dir = folder, config = config
    )
    history <- train(
      model, input_fn(y ~ x, data = rows, batch_size = 5, num_epochs = 2), hooks = dies
    )
    list(steps = history$steps_run, weights = variable_value(model))
  }
  folder <- withr::local_tempdir()
  file.create(file.path(folder, "doom"))
  expect_false(on_ranks(2, run, folder)$status == 0)
  expect_identical(max(saved_steps(folder)), 10)
  unlink(file.path(folder, "doom"))
  copy <- withr::local_tempdir()
  file.copy(list.files(folder, full.names = TRUE), copy, recursive = TRUE)

  resumed <- values_on_ranks(2, run, folder)[[2]]
  expect_identical(resumed, list(steps = 10, weights = values_on_ranks(2, run)[[1]]$weights))
  expect_identical(values_on_ranks(3, run, copy)[[3]]$weights$global_step, 24)
})

test_that("a rank whose script fails, or that does something else, ends the job", {
  job <- on_ranks(2, function(folder, rank) {
    model <- models$sum.dense(run_config(train_distribute = mpi_strategy()))
    input <- input_fn(y ~ ., data = rows)
    train(model, input)
    try((if (rank == 0) train else evaluate)(model, input))
    factors <- transform(rows, word = if (rank == 0) word else "other")
    try(train(models$sum.sparse(model$args$config), input_fn(y ~ ., data = factors)))
    if (rank == 1) stop("planned")
    train(model, input)
  })
  expect_false(job$status == 0)
  expect_match(job$output, "not doing the same thing")
  expect_match(job$output, "inputs differ in their columns")
  expect_match(job$output, "rank 1 has ended")
})
