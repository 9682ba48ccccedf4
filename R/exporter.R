#' Export while training
#'
#' Exporters write a model out while it trains. Give them to [eval_spec()] as `exporters`. Each
#' writes numbered versions into the folder `export/<name>` of the [model_dir()], and deletes its
#' oldest.
#'
#' * `exporter_latest()` exports after each evaluation.
#' * `exporter_best()` exports after each evaluation that is better than that of its newest export,
#'   which may be from an earlier run.
#' * `exporter_final()` exports once, when training has ended and early stopping has brought back
#'   the best weights.
#'
#' @param name A string: the folder's name.
#' @param metric A string: one of the evaluation's metrics.
#' @param mode A string: whether the `"min"` or the `"max"` of the metric is best. `"auto"` goes by
#'   its name, as in [hook_early_stopping()].
#' @param exports_to_keep A whole number, or `NULL` to keep all.
#' @param format A string: `"savedmodel"`, as from [export_savedmodel()], or `"onnx"` for a file
#'   `model.onnx`, as from [export_onnx()].
#' @returns An exporter.
#' @examples
#' model <- linear_regressor(column_numeric("wt"))
#' cars <- function(...) input_fn(mpg ~ wt, data = mtcars, ...)
#' exporters <- list(
#'   exporter_latest(exports_to_keep = 2), exporter_best(exports_to_keep = 1),
#'   exporter_final(format = "onnx")
#' )
#' train_and_evaluate(
#'   model, train_spec(cars(num_epochs = NULL), max_steps = 30),
#'   eval_spec(cars(), every_n_steps = 10, exporters = exporters)
#' )
#' list.files(file.path(model_dir(model), "export"), recursive = TRUE)
#' @export
exporter_latest <- function(name = "latest", exports_to_keep = 5, format = "savedmodel") {
  new_exporter("latest", name, exports_to_keep, format)
}

#' @rdname exporter_latest
#' @export
exporter_best <- function(name = "best", metric = "loss", mode = "auto", exports_to_keep = 5,
                          format = "savedmodel") {
  goal <- hook_best_checkpoint(metric, mode = mode)
  new_exporter("best", name, exports_to_keep, format, metric = goal$metric, mode = goal$mode)
}

#' @rdname exporter_latest
#' @export
exporter_final <- function(name = "final", exports_to_keep = 5, format = "savedmodel") {
  new_exporter("final", name, exports_to_keep, format)
}

new_exporter <- function(when, name, exports_to_keep, format, ...) {
  check_file_name(name)
  check_that(name, !name %in% c(".", ".."), "the name of a folder", "name")
  check_count(exports_to_keep, allow_null = TRUE)
  check_choice(format, c("savedmodel", "onnx"))
  new_settings("exporter", when = when, name = name, keep = exports_to_keep, format = format, ...)
}

as_exporters <- function(exporters) {
  check <- function(x, arg) check_inherits(x, "tenterhook_exporter", "an exporter", arg = arg)
  exporters <- as_list_of(exporters, check, "exporters")
  names <- vapply(exporters, `[[`, "", "name")
  if (anyDuplicated(names)) {
    abort_argument("Two of the {.arg exporters} are called {.val {names[[anyDuplicated(names)]]}}.")
  }
  exporters
}

# Before training, so that hours are not spent to learn that the export can't be made.
check_exporters <- function(exporters, object, metrics) {
  if (length(exporters) > 0 && !state_of(object)$config$checkpoints) {
    abort_argument("{.arg exporters} have nowhere to write, as checkpoints are off.")
  }
  unknown <- setdiff(unlist(lapply(exporters, `[[`, "metric")), metrics)
  if (length(unknown) > 0) abort_no_column(unknown, metrics, "The evaluation has", "metric")
}

# `metrics` are those of an evaluation, or NULL at the end of training.
run_exporters <- function(exporters, object, metrics = NULL) {
  for (exporter in exporters) {
    base <- output_dir(object, "export", exporter$name)
    if (is.null(base) || is.null(metrics) != (exporter$when == "final")) next
    score <- if (exporter$when == "best") metrics[[exporter$metric]]
    if (exporter$when == "best" && !beats_last_export(score, exporter, base)) next
    plan <- plan_export(object, with_export_outputs = exporter$format != "onnx")
    publish_export(next_version(base), function(folder) {
      switch(exporter$format,
        onnx = write_onnx(plan, file.path(folder, "model.onnx")), write_saved_model(plan, folder)
      )
      if (!is.null(score)) write_score(score, exporter, folder)
    })
    versions <- own_versions(base)
    unlink(utils::head(versions, -(exporter$keep %||% length(versions))), TRUE, expand = FALSE)
  }
}

own_versions <- function(base) {
  is_export <- function(folder) {
    any(file.exists(file.path(folder, c(saved_model_files, "model.onnx"))))
  }
  Filter(is_export, file.path(base, export_versions(base)))
}

# Format version 1: the version, the score, and what it measures, on a line each.
score_file <- function(folder) file.path(folder, "assets.extra", "tenterhook_score.txt")

# Only ASCII is escaped, because how encodeString() spells other letters depends on the locale.
score_heading <- function(exporter) {
  letters <- intToUtf8(utf8ToInt(as_utf8(exporter$metric)), multiple = TRUE)
  is_ascii <- nchar(letters, "bytes") == 1
  letters[is_ascii] <- encodeString(letters[is_ascii])
  paste(exporter$mode, paste(letters, collapse = ""))
}

# sprintf() writes the decimal mark of the locale.
with_decimal_point <- function(number) sub("[^0-9e+-]+", ".", number, useBytes = TRUE)

write_score <- function(score, exporter, folder) {
  make_directory(dirname(score_file(folder)))
  lines <- c("1", with_decimal_point(sprintf("%.17g", score)), score_heading(exporter))
  writeLines(lines, score_file(folder), useBytes = TRUE)
}

beats_last_export <- function(score, exporter, base) {
  if (!isTRUE(is.finite(score))) return(FALSE)
  file <- score_file(utils::tail(own_versions(base), 1))
  lines <- if (isTRUE(file.exists(file))) readLines(file, 3, warn = FALSE, encoding = "UTF-8")
  if (!identical(lines[-2], c("1", score_heading(exporter)))) return(TRUE)
  # Release 1.0.0 wrote a decimal comma in some locales.
  best <- suppressWarnings(as.double(sub(",", ".", lines[[2]], fixed = TRUE, useBytes = TRUE)))
  !isTRUE(if (exporter$mode == "max") score <= best else score >= best)
}
