#' Predict with the least delay
#'
#' Returns a function that gives one kind of prediction as a plain matrix. It builds and compiles
#' the model on its first call, so later ones on plain numbers take microseconds. It keeps the
#' weights that the model has now, calls no hooks, and can be saved with `saveRDS()`.
#'
#' @param model A trained estimator.
#' @param key A string: one of the model's [prediction keys][predict.tenterhook_estimator]. `NULL`
#'   takes a classifier's `"probabilities"`, and otherwise the first.
#' @returns A function of a data frame, a named list of columns or a matrix. A matrix is read by its
#'   column names; without them, it holds the model's features side by side, in the order of its
#'   feature columns or of its training input. It needs names if a formula computes any feature.
#' @examples
#' model <- linear_regressor(column_numeric("wt", "qsec"))
#' train(model, input_fn(mpg ~ wt + qsec, data = mtcars, num_epochs = 500))
#' score <- predictor(model, "predictions")
#' score(list(wt = 2.6, qsec = 17))
#' score(cbind(c(2.6, 3.2), c(17, 19)))
#' @export
predictor <- function(model, key = NULL) {
  check_given(model)
  model <- as_loaded_model(model)
  check_estimator(model)
  check_string(key, allow_null = TRUE)
  model <- at_checkpoint(model, NULL)
  response <- state_of(model)$model$response
  key <- key %||% response$main_key
  if (!is.null(response$keys) && !key %in% response$keys) abort_no_prediction(key, response$keys)
  new_predictor(snapshot_of(model), key)
}

# Returns a copy that has the weights as they are now, and no directory to follow.
snapshot_of <- function(object) {
  weights <- weights_of(object)
  copy <- .Call(cpp_weights_revive, NULL)
  .Call(cpp_weights_copy, weights, copy, names(.Call(cpp_weights_shapes, weights)))
  config <- replace(state_of(object)$config, "checkpoints", FALSE)
  copy_estimator(object, weights = copy, config = config, model_dir = NULL, history = NULL)
}

cpp_predictor_run <- function(reader, data) .Call(cpp_predictor_score, reader, data)

# A predictor that was saved keeps this body, so the functions that it calls must keep their names.
new_predictor <- function(object, key) {
  force(object)
  force(key)
  prepared <- new.env(parent = emptyenv())
  score <- function(x) {
    result <- cpp_predictor_run(prepared$plain_reader, x)
    if (!is.null(result)) return(result)
    input <- new_input(table_features(object, name_matrix(object, x), "x"))
    score_encoded(object, key, prepared, input)
  }
  structure(score, class = c("tenterhook_predictor", "function"))
}

#' @export
print.tenterhook_predictor <- function(x, ...) {
  object <- environment(x)$object
  print_summary("predictor", format_settings(list(
    model = describe_model(state_of(object)$model), features = feature_keys(object),
    key = environment(x)$key
  )))
  invisible(x)
}

score_encoded <- function(object, key, prepared, input) {
  if (input$rows > 0) {
    input$features <- lapply(input$features, without_unused_levels)
    result <- if (.Call(cpp_handle_is_live, prepared$handle)) run_encoded(prepared, input)
    if (is.null(result) && !suits_prepared(prepared, input)) {
      prepare_predictor(object, key, prepared, input)
      result <- run_encoded(prepared, input)
    }
    if (!is.null(result)) return(result)
  }
  # Rows with missing values, and tables with no rows, are dealt with as predict() does.
  array <- predict_arrays(object, input, key %||% prepared$key)$arrays[[1]]
  matrix(array, nrow = input$rows, ncol = prod(dim(array)[-1]))
}

# The levels that don't occur would cost time in each call, as they do in droplevels().
without_unused_levels <- function(x) {
  if (!is.factor(x) || nlevels(x) <= length(x)) return(x)
  codes <- `attributes<-`(.subset(x, seq_along(x)), NULL)
  used <- unique(codes[!is.na(codes)])
  structure(match(codes, used), levels = levels(x)[used], class = "factor", dim = dim(x))
}

# Whether preparing again for this input would change nothing.
suits_prepared <- function(prepared, input) {
  .Call(cpp_handle_is_live, prepared$handle) && identical(prepared$kinds, kinds_of(input))
}

kinds_of <- function(input) lapply(input$features, function(x) list(prototype_of(x), class(x)))

name_matrix <- function(object, x) {
  x <- with_positional_names(x, state_of(object)$model$origin$fitted_on$unnamed_columns, "x")
  if (!is.matrix(x) || !is.null(colnames(x)) || computes_features(object)) return(x)
  keys <- feature_keys(object)
  if (length(keys) < 2) return(x)
  widths <- stats::setNames(rep(1, length(keys)), keys)
  for (column in numeric_leaves(state_of(object)$model$columns)) {
    widths[[column$key]] <- prod(column$shape)
  }
  if (ncol(x) != sum(widths)) {
    abort_data("{.arg x} has {ncol(x)} column{?s}, but the model's features have {sum(widths)}.")
  }
  positions <- split(seq_len(ncol(x)), rep(seq_along(keys), widths))
  parts <- lapply(positions, function(j) x[, j, drop = FALSE])
  stats::setNames(lapply(parts, drop_single_column), keys)
}

prepare_predictor <- function(object, key, prepared, input) {
  # The input is read again when it is scored, and any warning is given then.
  run <- suppressWarnings(prepare_run(object, input, "infer"), "tenterhook_unknown_values")
  run <- with_prediction_seed(run, object)
  available <- names(run$spec$predictions)
  prepared$key <- key %||% available[1]
  if (!isTRUE(prepared$key %in% available)) abort_no_prediction(prepared$key, available)
  prepared$handle <- .Call(cpp_predictor_new, run, run$spec$predictions[prepared$key])
  prepared$kinds <- kinds_of(input)
  prepared$blueprint <- run$blueprint
  prepared$blueprint$features <- lapply(run$blueprint$features, function(known) {
    c(known, if (!is.null(known$levels)) list(index = .Call(cpp_word_index, known$levels)))
  })
  columns <- prepared$columns <- lapply(run$columns, `[[<-`, "values", NULL)
  keys <- vapply(columns, `[[`, "", "name", USE.NAMES = FALSE)
  is_plain <- vapply(columns, function(column) {
    isTRUE(column$is_plain) && all(column$view$declared_dtypes %in% float_dtypes) &&
      length(column$view$limits) == 0
  }, NA)
  has_names <- vapply(run$blueprint$features, function(known) length(known$names) > 1, NA)
  # With this reader, the engine takes the columns as they come.
  prepared$plain_reader <- if (all(is_plain, !has_names) && identical(keys, feature_keys(object))) {
    list(prepared$handle, keys, computes_features(object))
  }
}

# Returns NULL if the input needs all that predict() does.
run_encoded <- function(prepared, input) {
  columns <- apply_blueprint(prepared$blueprint, lapply(prepared$columns, `[[`, "view"), input)
  surprises <- list()
  data <- lapply(seq_along(columns), function(i) {
    known <- prepared$columns[[i]]
    column <- columns[[i]]
    same <- c("dtype", "holds_integers")
    if (!identical(column[same], known[same]) || is.object(column$values)) return(NULL)
    for (dtype in column$view$declared_dtypes) check_whole(column, dtype)
    column$listed <- known$listed
    surprise <- if (is.null(known$listed)) values_taken_as_missing else unknown_words
    surprises <<- c(surprises, drop_null(list(surprise(column))))
    if (column$dtype == "string") recode_words(prepared, i, column) else column$values
  })
  result <- cpp_predictor_run(list(prepared$handle, NULL, FALSE), data)
  if (!is.null(result)) warn_of_surprises(surprises)
  result
}

# A plan holds for one dictionary, so each column keeps the words that it has met, up to a limit.
recode_words <- function(prepared, position, column) {
  max_words <- 2000
  words <- prepared$columns[[position]]$dictionary
  is_oversized <- length(words) > 2 * max(max_words, length(column$dictionary))
  if (is_oversized || !all(column$dictionary %in% words)) {
    words <- union(if (length(words) < max_words) words, column$dictionary)
    .Call(cpp_predictor_set_dictionary, prepared$handle, position, words)
    prepared$columns[[position]]$dictionary <- words
  }
  column$values[] <- c(-2L, -1L, match(column$dictionary, words) - 1L)[column$values + 3L]
  column$values
}
