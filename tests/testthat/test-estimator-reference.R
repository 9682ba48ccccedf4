models <- withr::local_tempdir()
utils::untar(test_path("fixtures", "tf-models.tar.gz"), exdir = models, tar = "internal")

expect_state <- function(model, input, expected, label) {
  predictions <- predict(model, input)
  for (key in names(predictions)) {
    cells <- as_rows(predictions[[key]])
    reference <- reference_array(expected$predictions[[key]])
    if (key == "classes") {
      expect_identical(cells, reference)
    } else {
      expect_matches_reference(cells, reference, paste(label, key))
    }
  }
  if (!endsWith(label, "_v1")) return()
  metrics <- evaluate(model, input)
  expect_named(metrics, names(expected$metrics))
  # TensorFlow's areas are only estimates from 200 thresholds.
  same <- !startsWith(names(metrics), "auc")
  expect_matches_reference(
    unlist(metrics[same]), unlist(expected$metrics[same]), paste(label, "metrics")
  )
  expect_identical(variable_names(model), vapply(expected$variables, `[[`, "", "name"))
  for (variable in expected$variables) {
    value <- variable_value(model, variable$name)[[1]]
    expect_matches_reference(value, reference_array(variable), paste(label, variable$name))
  }
}

for (name in list.files(models)) {
  test_that(paste("TensorFlow's", name, "opens, predicts the same and trains on"), {
    withr::local_options(tenterhook.quiet = TRUE)
    spec <- read_fixture(file.path(models, name, "spec.json"))
    expected <- read_fixture(file.path(models, name, "expected.json"))
    data <- utils::read.csv(
      file.path(models, name, "data.csv"), colClasses = unlist(spec$data$col_classes)
    )
    input <- function(...) {
      input_fn(data, !!spec$data$features, y, batch_size = spec$batch_size, shuffle = FALSE, ...)
    }
    model <- do.call(spec$estimator, c(
      lapply(spec$columns, lapply, reference_column), spec$arguments,
      model_dir = file.path(models, name, "start")
    ))
    expect_state(model, input(), expected$start, name)

    withr::local_options(tenterhook.quiet = FALSE)
    messages <- capture_messages(history <- train(
      model, input(num_epochs = NULL), spec$train_steps, hook_history_saver(1)
    ))
    expect_identical(any(grepl("starts afresh", messages)), spec$api == "v2")
    expect_identical(steps_of(model), as.double(expected$end$global_step))
    if (spec$api == "v2") return()
    expect_matches_reference(history$losses$total_losses, expected$losses, paste(name, "losses"))
    expect_state(model, input(), expected$end, name)
  })
}
