skip_if_not_installed("jsonlite")

release <- test_path("fixtures", "release-1.0.0")
expected <- jsonlite::read_json(file.path(release, "expected.json"), simplifyVector = TRUE)

for (kind in c(grep("^auto", canned_constructors, value = TRUE, invert = TRUE), "estimator")) {
  test_that(paste0("release 1.0.0's ", kind, "() opens, predicts and trains on as it did"), {
    directory <- withr::local_tempdir()
    file.copy(list.files(file.path(release, release_folder(kind)), full.names = TRUE), directory)
    loaded <- if (kind == "estimator") {
      load_estimator(directory, model_fn = release_model_fn)
    } else {
      load_estimator(directory)
    }
    saved <- readRDS(file.path(release, paste0(kind, ".rds")))
    # A saved model function finds its layers on the search path.
    withr::local_package("tenterhook")
    expect_identical(training_history(saved)$steps_run, 12)
    for (model in list(loaded, saved)) {
      expect_close(release_scores(model), expected[[kind]]$scores, 1e-5)
      quietly(train(model, release_input(expected[[kind]]$response, num_epochs = 4)))
      expect_close(release_scores(model), expected[[kind]]$trained_on, 1e-3)
    }
  })
}

test_that("release 1.0.0's result of fit() keeps its formula and its scaling", {
  fitted <- readRDS(file.path(release, "fitted.rds"))
  expect_close(augment(fitted, release_data())$.pred[1:3], expected$fitted$scores, 1e-5)
})

test_that("a saved estimator of a later format version is refused", {
  model <- readRDS(file.path(release, "linear_regressor.rds"))
  model$estimator$format_version <- 999L
  expect_refused(release_scores(model), "a newer tenterhook", "data_loss")
  expect_refused(train(model, release_input("petal")), "a newer tenterhook", "data_loss")
})

test_that("whatever was released keeps its name, its arguments in order, and their defaults", {
  released <- readLines(test_path("fixtures", "released-signatures.txt"))
  current <- current_signatures()
  name_of <- function(lines) sub("(.)[(].*", "\\1", lines)
  arguments_of <- function(line) {
    if (line == name_of(line)) return(list())
    header <- paste0("function", substring(line, nchar(name_of(line)) + 1), " NULL")
    lapply(str2lang(header)[[2]], deparse1)
  }
  expect_identical(setdiff(name_of(released), name_of(current)), character())
  # Add a line for anything new, once you are sure that it will stay.
  expect_identical(setdiff(name_of(current), name_of(released)), character())
  for (line in setdiff(released, current)) {
    old <- arguments_of(line)
    new <- arguments_of(current[name_of(current) == name_of(line)])
    expect_identical(names(new)[seq_along(old)], as.character(names(old)), label = line)
    has_default <- names(old)[nzchar(old)]
    expect_identical(new[has_default], old[has_default], label = line)
    expect_true(all(nzchar(new[setdiff(names(new), c(names(old), "..."))])), label = line)
  }
})

for (version in 1:2) {
  stored <- test_path("fixtures", paste0("stored-v", version))

  test_that(paste("an unfinished run of format version", version, "resumes exactly"), {
    directory <- withr::local_tempdir()
    file.copy(list.files(file.path(stored, "unfinished"), full.names = TRUE), directory)
    resumed <- quietly(release_run(directory))
    whole <- release_run(withr::local_tempdir())
    expect_identical(resumed$steps_run, whole$steps_run - 5)
    expect_identical(resumed$seen, whole$seen)
    expect_close(resumed$weights, whole$weights)
  })

  test_that(paste("models, predictors and hooks of format version", version, "work"), {
    saved <- readRDS(file.path(stored, "objects.rds"))
    data <- release_data()
    expect_close(saved$predictor(data), saved$scores)
    expect_close(unname(as.matrix(predict(saved$trees, data, type = "prob"))), saved$scores)
    expect_identical(state_of(saved$trees)$model$settings$n_batches_per_layer, 3)
    expect_close(predict(load_estimator(file.path(stored, "fitted")), data), saved$fitted_scores)
    history <- quietly(train(cars_model(), cars_input(), hooks = saved$hooks))
    expect_identical(history$step, c(1, 2, 3))
    expect_identical(lapply(saved$hooks, traits_of)[[3]], traits_of(hook_step_counter()))
  })
}
