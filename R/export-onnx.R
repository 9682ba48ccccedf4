#' Export a model to ONNX
#'
#' `export_onnx()` writes one file, which ONNX Runtime and others run with no R. It has an input for
#' each feature, as in [export_savedmodel()], and an output for each prediction key. It uses
#' operator set 17 and, for vocabularies, `ai.onnx.ml`.
#'
#' ONNX can't hash. So a column that is hashed or crossed, or a vocabulary with buckets for other
#' values, is an int32 input called `<column>_ids`. The export says which those are, and
#' `onnx_inputs()` computes them.
#'
#' @inheritSection export_savedmodel Inputs
#' @inheritParams export_savedmodel
#' @param model A trained estimator.
#' @param path A string: the file to write.
#' @param example An [input_fn()] or a data frame whose features show the types and the widths of
#'   the inputs. `NULL` takes those that the model was trained on.
#' @param overwrite A flag: whether an ONNX file at `path` may be replaced. No other file ever is.
#' @param new_data A data frame, as for [predict()][predict.tenterhook_estimator].
#' @returns `export_onnx()` returns `path`, invisibly. `onnx_inputs()` returns a named list with a
#'   vector or an array for each input of the export.
#' @examples
#' columns <- feature_columns(
#'   column_numeric("Sepal.Width"),
#'   column_categorical_with_hash_bucket("Species", hash_bucket_size = 10)
#' )
#' model <- fit(linear_regressor(columns), Sepal.Length ~ Sepal.Width + Species, data = iris)
#' export_onnx(model, tempfile(fileext = ".onnx"))
#' onnx_inputs(model, iris[c(1, 51), ])
#' @export
export_onnx <- function(model, path, example = NULL, checkpoint_path = NULL, overwrite = TRUE) {
  check_given(model)
  model <- as_loaded_model(model)
  check_estimator(model)
  file <- as_path(path)
  check_flag(overwrite)
  if (file.exists(file) && !(overwrite && is_onnx_file(file))) {
    why <- if (overwrite) "is not an ONNX model" else "{.arg overwrite} is `FALSE`"
    abort_as("io", paste0("{.path {file}} exists, and ", why, "."))
  }
  model <- at_checkpoint(model, checkpoint_path)
  plan <- plan_export(model, export_example(example, model, "example"))
  ids <- write_onnx(plan, file)
  note_computed_inputs(model, plan)
  if (length(ids) > 0) {
    inform_user("ONNX can't hash, so the export takes {.var {ids}}, which {.fn onnx_inputs} gives.")
  }
  invisible(path)
}

# Gives the names of the inputs that are ids.
write_onnx <- function(plan, file) {
  ids <- unique(names(.Call(cpp_hashed_ids, plan$graph, plan$predictions)))
  .Call(cpp_write_onnx, plan, file, if (length(ids) == 0) "" else paste(
    "These inputs are the ids of hashed columns, from tenterhook::onnx_inputs():", toString(ids)
  ))
  ids
}

# A model starts with the version of the format, and then a string.
is_onnx_file <- function(file) {
  start <- if (utils::file_test("-f", file)) as.integer(readBin(file, "raw", 3))
  length(start) == 3 && start[[1]] == 0x08 && start[[2]] < 0x40 && start[[3]] %% 8 == 2
}

#' @rdname export_onnx
#' @export
onnx_inputs <- function(model, new_data, example = NULL) {
  check_given(model)
  model <- as_loaded_model(model)
  check_estimator(model)
  check_given(new_data)
  model <- at_checkpoint(model, NULL)
  plan <- plan_export(model, export_example(example, model, "example"))
  features <- new_input(table_features(model, new_data))$features
  blueprint <- state_of(model)$blueprint
  known <- as.list(blueprint$features)[names(features)]
  features <- Map(conform_feature, features, names(features), known)
  for (name in names(plan$inputs)) {
    features[[name]] <- at_export_width(features[[name]], plan$inputs[[name]])
  }
  wanted <- unique(.Call(cpp_onnx_input_names, plan))
  inputs <- plan$inputs[intersect(wanted, names(plan$inputs))]
  raw <- lapply(inputs, function(input) raw_values(features[[input$name]], input, blueprint))
  c(raw, if (length(wanted) > length(raw)) compute_hashed_ids(model, features))[wanted]
}

at_export_width <- function(x, input) {
  width <- if (is_list_column(x)) max(lengths(x), prod(input$shape)) else prod(dim(x)[-1])
  if (width != prod(input$shape)) {
    abort_data("Column {.var {input$name}} has {width} value{?s} in a row, but the export takes
                {prod(input$shape)}.")
  }
  if (is_list_column(x)) `attr<-`(x, "width", width) else x
}

raw_values <- function(x, input, blueprint) {
  spread <- spread_column(x, input$name)
  values <- spread$values
  shape <- if (length(input$shape) > 0) c(NROW(x), input$shape)
  # Beyond 2^53 a double can't hold every whole number.
  if (input$dtype == "int64" && (inherits(values, "integer64") || holds_labels(values))) {
    text <- integer_text(as.character(values))
    values <- as.double(text)
    if (any(abs(values) >= 2^53, na.rm = TRUE)) {
      text <- spread$arrange(replace(text, is.na(text), "-1"), "-1")
      return(`dim<-`(bit64::as.integer64(c(text)), shape))
    }
  }
  spell <- if (isTRUE(blueprint$respells)) category_text else function(x) as_utf8(as.character(x))
  values <- switch(input$dtype,
    string = replace(spell(values), is.na(values), "NA"),
    bool = as.logical(values),
    int64 = replace(as.double(as.vector(values)), is.na(values), -1),
    as.double(as_numbers(values, input$name))
  )
  values <- spread$arrange(values, switch(input$dtype, string = "", bool = FALSE, int64 = -1, 0))
  `dim<-`(values, shape)
}

compute_hashed_ids <- function(model, features) {
  run <- prepare_run(model, new_input(features), "infer")
  ids <- .Call(cpp_hashed_ids, run$graph, run$spec$predictions)
  ids <- run$spec$predictions <- ids[!duplicated(names(ids))]
  if (run$source$rows == 0) return(lapply(ids, function(x) matrix(0L, 0, dim(x)[[2]])))
  stats::setNames(predict_all(run)$arrays, names(ids))
}
