#' Export a model for TensorFlow
#'
#' `export_savedmodel()` writes a SavedModel, which TensorFlow and TensorFlow Serving run with no R.
#' Vocabularies, hashes, crosses and any scaling are inside it. `vignette("deployment")` shows how
#' to call it.
#'
#' The signature `predict` has an input for each feature, under its name, and an output for each
#' prediction key. For a canned model, `serving_default` takes serialized `tf.train.Example`s as
#' `inputs`, and gives a classifier's `classes` and `scores` or a regressor's `outputs`. For a
#' custom model it is the same as `predict`. A receiver from [`tf$estimator$export`][tf] says
#' whether `serving_default` takes raw inputs or examples, and a spec's `export_outputs` are
#' signatures too.
#'
#' An op that can't be exported, such as a random one, a loss or CTC decoding, is an error that
#' names it. The weights are in the folder `variables`. Trees and vocabularies are part of the
#' graph, which can hold 2 GB.
#'
#' @section Inputs:
#' | Feature | Input |
#' |---|---|
#' | Factor or strings | string |
#' | Integers, or numbers that are categories | int64 |
#' | Other numbers, dates and times | float32, or float64 if the feature column says so |
#' | Logical | bool, or float32 in a canned model's numeric column |
#'
#' The first dimension is the batch. A list column is as wide as its longest row in training, and is
#' filled out with `""`, -1 or a weight of 0. A missing number is `NaN`, and gives no warning where
#' the model has no default for it. A missing string is `"NA"`. A formula's transformations are not
#' exported: the caller computes `log(x)`, and passes it as the input of that name.
#'
#' @param object A trained estimator.
#' @param export_dir_base A string: the directory to write to.
#' @param serving_input_receiver_fn An [input_fn()] or a data frame whose features show the types
#'   and the widths of the inputs. `NULL` takes those that the model was trained on. It can also be
#'   a function that returns a receiver from [`tf$estimator$export`][tf].
#' @param assets_extra A named list of files to copy into the export's folder `assets.extra`, each
#'   under its name in the list, or `NULL`.
#' @param as_text A flag: whether to write `saved_model.pbtxt` in place of `saved_model.pb`.
#' @param checkpoint_path A string: a checkpoint's prefix, or a directory whose newest checkpoint is
#'   exported. `NULL` exports the model's own weights.
#' @param overwrite A flag: whether an earlier export in the directory may be replaced. No other
#'   file ever is, and the earlier export stays if this one fails.
#' @param versioned A flag: whether to write into a new folder, named by the time, as TensorFlow
#'   Serving expects.
#' @param ... Not used.
#' @returns The directory of the export, invisibly.
#' @seealso [export_onnx()], and [exporter_latest()] to export while training.
#' @examples
#' model <- fit(linear_classifier(), Species ~ ., data = iris)
#' directory <- export_savedmodel(model, tempfile())
#' list.files(directory)
#' @export
export_savedmodel <- function(object, export_dir_base, ...) UseMethod("export_savedmodel")

#' @export
export_savedmodel.default <- function(object, export_dir_base, ...) check_estimator(object)

#' @rdname export_savedmodel
#' @rawNamespace S3method(tensorflow::export_savedmodel, tenterhook_estimator)
#' @export
export_savedmodel.tenterhook_estimator <- function(object, export_dir_base,
                                                   serving_input_receiver_fn = NULL,
                                                   assets_extra = NULL, as_text = FALSE,
                                                   checkpoint_path = NULL, overwrite = TRUE,
                                                   versioned = !overwrite, ...) {
  check_dots_unused(...)
  directory <- as_absolute_path(export_dir_base)
  assets <- as_assets(assets_extra)
  check_flag(as_text)
  check_flag(overwrite)
  check_flag(versioned)
  object <- at_checkpoint(object, checkpoint_path)
  plan <- plan_saved_model(object, serving_input_receiver_fn)
  if (versioned) directory <- next_version(directory)
  if (!overwrite && holds_saved_model(directory)) {
    abort_argument("{.path {directory}} has an export already, and {.arg overwrite} is `FALSE`.")
  }
  publish_export(directory, function(folder) write_saved_model(plan, folder, assets, as_text))
  note_computed_inputs(object, plan)
  invisible(directory)
}

as_assets <- function(assets_extra) {
  assets <- if (is.character(assets_extra)) as.list(assets_extra) else assets_extra
  check_named_list(assets, allow_null = TRUE, arg = "assets_extra")
  for (name in names(assets)) {
    parts <- strsplit(name, "[/\\\\]")[[1]]
    if (any(parts %in% c("", ".", "..")) || grepl(":", name, fixed = TRUE)) {
      abort_argument("In {.arg assets_extra}, {.val {name}} must be a path inside the export.")
    }
    path <- assets[[name]] <- as_absolute_path(assets[[name]], paste0("assets_extra$", name))
    if (!utils::file_test("-f", path)) abort_as("not_found", "There is no file {.path {path}}.")
  }
  assets
}

write_saved_model <- function(plan, folder, assets = NULL, as_text = FALSE) {
  file <- if (as_text) "saved_model.pbtxt" else "saved_model.pb"
  make_directory(file.path(folder, "variables"))
  .Call(
    cpp_write_saved_model, plan, saved_model_signatures(plan), file.path(folder, file),
    file.path(folder, "variables", "variables"), as_text
  )
  for (name in names(assets)) {
    copy <- file.path(folder, "assets.extra", name)
    make_directory(dirname(copy))
    if (!suppressWarnings(file.copy(assets[[name]], copy))) {
      abort_as("io", "Can't copy {.path {assets[[name]]}} into the export.")
    }
  }
}
