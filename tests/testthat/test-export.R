# tools/interop.sh has TensorFlow and ONNX Runtime run the exports.

new_path <- function(...) file.path(withr::local_tempdir(.local_envir = parent.frame()), ...)

bytes_of <- function(...) readBin(file.path(...), "raw", 1e7)

# The name, dtype number and shape of each input and output of each signature, as one line each.
signatures_of <- function(model, ...) {
  directory <- export_savedmodel(model, new_path("export"), as_text = TRUE, ...)
  lines <- readLines(file.path(directory, "saved_model.pbtxt"))
  text <- paste(trimws(lines[-seq_len(grep("signature_def", lines)[[1]] - 1)]), collapse = " ")
  text <- gsub("value \\{ name: \"[^\"]*\"|tensor_shape|dim \\{ size:|value|key:|[{}\"]", "", text)
  starts <- "(signature_def|(in|out)puts [^d]|method_name)"
  trimws(strsplit(gsub(starts, "\n\\1", gsub(" +", " ", text)), "\n")[[1]][-1])
}

town_data <- data.frame(
  town = c("Z\u00fcrich", "a \"b\" {c} 5%", NA), zip = c(10, 20, 30), size = c(1, NA, 3), y = 0:2
)

town_model <- function(...) {
  columns <- feature_columns(
    column_numeric("size", default_value = 0), column_categorical_with_vocabulary_list("zip"),
    column_categorical_with_hash_bucket("town", hash_bucket_size = 7),
    column_crossed(c("town", "zip"), 11)
  )
  trained(linear_classifier(columns, n_classes = 3, ...), input_fn(y ~ ., data = town_data))
}

test_that("a SavedModel takes raw features, and a canned one also examples", {
  expect_snapshot(writeLines(signatures_of(town_model())))
  data <- list(x = matrix(0, 2, 3), kind = factor(1:2), flag = c(TRUE, FALSE), unread = 1:2)
  model <- echo_model(function(features) unclass(features)[c("x", "kind", "flag")])
  expect_snapshot(writeLines(signatures_of(trained(model, input_fn(data, names(data))))))
})

test_that("an export follows from the checkpoint alone, or from an example", {
  directory <- withr::local_tempdir()
  model <- town_model(model_dir = directory)
  first <- export_savedmodel(model, new_path("first"))
  again <- export_savedmodel(load_estimator(directory), new_path("again"))
  expect_identical(bytes_of(again, "saved_model.pb"), bytes_of(first, "saved_model.pb"))
  train(model, input_fn(y ~ ., data = town_data))
  old <- export_savedmodel(
    model, new_path("old"), checkpoint_path = file.path(directory, "model.ckpt-1")
  )
  weights_in_export <- function(folder) read_checkpoint(file.path(folder, "variables", "variables"))
  expect_identical(weights_in_export(old), weights_in_export(first))
  export_savedmodel(model, old)
  expect_false(identical(weights_in_export(old), weights_in_export(first)))

  wider <- list(size = 1, zip = 10, town = list(c("a", "b")))
  expect_true("inputs town dtype: 7 -1 2" %in% signatures_of(model, wider))
})

test_that("only an earlier export is replaced, and it survives a failure", {
  model <- trained_cars_model()
  directory <- withr::local_tempdir()
  notes <- file.path(directory, "notes.txt")
  writeLines("mine", notes)
  export_savedmodel(model, directory, assets_extra = list("docs/a.txt" = notes))
  all_files <- function() dir(directory, recursive = TRUE, all.files = TRUE, include.dirs = TRUE)
  before <- all_files()
  expect_true("assets.extra/docs/a.txt" %in% before)

  noisy <- trained(echo_model(function(features) features$wt + op_random_normal(1)), cars_input())
  expect_refused(export_savedmodel(noisy, directory), "the op RandomNormal", "unavailable")
  expect_refused(
    export_savedmodel(noisy, file.path(directory, "new")), "RandomNormal", "unavailable"
  )
  expect_refused(export_onnx(noisy, file.path(directory, "a.onnx")), "to ONNX", "unavailable")
  expect_refused(
    export_savedmodel(model, directory, overwrite = FALSE, versioned = FALSE), "already"
  )
  expect_refused(export_onnx(model, notes), "not an ONNX model", "io")
  expect_identical(all_files(), before)

  export_savedmodel(model, directory, as_text = TRUE)
  bundle <- paste0("variables/variables.", c("index", "data-00000-of-00001"))
  expect_setequal(all_files(), c("notes.txt", "saved_model.pbtxt", "variables", bundle))
  unlink(file.path(directory, "saved_model.pbtxt"))
  expect_refused(export_savedmodel(model, directory), "not of an export", "io")

  versions <- replicate(2, basename(export_savedmodel(model, directory, overwrite = FALSE)))
  expect_gt(as.double(versions[[2]]), as.double(versions[[1]]))
  path <- export_onnx(model, export_onnx(model, file.path(directory, "a.onnx")))
  expect_refused(export_onnx(model, path, overwrite = FALSE), "exists", "io")
})

test_that("what can't be exported is refused", {
  file <- file_of("a file")
  expect_refused(export_savedmodel(cars_model(), new_path("a")), "no trained weights", "not_found")
  expect_refused(export_onnx(cars_model(), new_path("a")), "no trained weights", "not_found")
  expect_refused(
    export_savedmodel(trained_cars_model(), file.path(file, "a")), basename(file), "io"
  )
  expect_refused(export_onnx(trained_cars_model(), file.path(file, "a")), basename(file), "io")
  expect_refused(export_savedmodel(1, "a"), "an estimator")
  expect_refused(
    export_savedmodel(trained_cars_model(), new_path("a"), assets_extra = list("../a" = file)),
    "inside"
  )
})

test_that("ONNX takes the ids of hashed columns, which R computes", {
  model <- town_model()
  expect_message(export_onnx(model, new_path("a.onnx")), "town_ids")
  inputs <- onnx_inputs(model, town_data)
  expect_setequal(names(inputs), c("size", "zip", "town_ids", "town_X_zip_ids"))
  expect_identical(inputs[c("size", "zip")], as.list(town_data[c("size", "zip")]))
  town <- column_categorical_with_hash_bucket("town", hash_bucket_size = 7)
  expect_equal(c(inputs$town_ids), unlist(ids_of(town, town_data)))
  expect_identical(lengths(onnx_inputs(model, town_data[0, ])), lengths(inputs) * 0L)
  expect_refused(
    onnx_inputs(model, list(size = 1, zip = 10, town = list(1:2))), "takes 1", "bad_data"
  )

  fitted <- fit(linear_regressor(), mpg ~ log(wt), mtcars)
  expect_message(export_onnx(fitted, new_path("b.onnx")), "must compute `log(wt)`", fixed = TRUE)
  expect_identical(onnx_inputs(fitted, mtcars), list("log(wt)" = log(mtcars$wt)))
})

test_that("exporters keep the latest, the best and the final model", {
  directory <- withr::local_tempdir()
  run <- function(rate, exporters, ...) {
    model <- cars_model(optimizer_sgd(rate), model_dir = directory)
    quietly(train_and_evaluate(
      model, train_spec(cars_input(4), ...),
      eval_spec(cars_input(), every_n_steps = 4, exporters = exporters)
    ))
    model
  }
  versions <- function(name) list.files(file.path(directory, "export", name), full.names = TRUE)
  exporters <- list(
    exporter_latest(exports_to_keep = 2), exporter_best(exports_to_keep = NULL),
    exporter_final(format = "onnx")
  )
  model <- run(0.002, exporters)
  expect_identical(lengths(lapply(c("latest", "best", "final"), versions)), c(2L, 4L, 1L))
  own <- export_savedmodel(model, new_path("own"))
  expect_identical(
    bytes_of(versions("latest")[[2]], "saved_model.pb"), bytes_of(own, "saved_model.pb")
  )
  expect_identical(
    bytes_of(versions("final"), "model.onnx"), bytes_of(export_onnx(model, new_path("a")))
  )

  score <- readLines(file.path(versions("best")[[4]], "assets.extra", "tenterhook_score.txt"))
  expect_identical(score, c("1", sprintf("%.17g", evaluate(model, cars_input())$loss), "min loss"))

  # This rate is too high, so the loss only grows.
  run(0.2, exporters)
  expect_identical(lengths(lapply(c("latest", "best", "final"), versions)), c(2L, 4L, 2L))
  expect_refused(run(0.1, exporter_best(metric = "acuracy")), "no metric", "not_found")
  expect_refused(run(0.1, list(exporter_best("a"), exporter_final("a"))), "Two of")
  expect_refused(exporter_final("../a"), "name")
})
