#' Build an estimator from a model function
#'
#' The model function describes the model with tensors. Each call of [train()],
#' [evaluate()] or [predict()][predict.tenterhook_estimator] runs it once, in a new
#' graph, and the engine then runs that graph without it.
#'
#' Its arguments are matched by name, and it may leave any out:
#' * `features`: a named list of tensors, one for each column, with the batch as the
#'   first dimension. Where one tensor is wanted, the list serves as the matrix of
#'   its columns, in the order in which the model was first trained on them.
#' * `labels`: the response as a tensor, or `NULL` when predicting. Factors and
#'   strings arrive as int32 ids, from 0. Several responses are the columns of one float32 matrix,
#'   and `labels$name` gives each by itself, for a model with several tasks.
#' * `mode`: one of [mode_keys()].
#' * `params` and `config`: as given here.
#'
#' An estimator has reference semantics: `train(model, ...)` changes `model`. Its
#' weights live in memory, and travel with it through `saveRDS()` and to parallel
#' workers.
#'
#' @param model_fn A function that returns an [estimator_spec()].
#' @param model_dir A string: the directory for checkpoints and event files. If it has a
#'   checkpoint, the model goes on from that. `NULL` takes that of any active tfruns
#'   run, and otherwise a temporary one.
#' @param warm_start_from A path, [warm_start_settings()] or `NULL`: where an untrained
#'   model takes its first weights from.
#' @param config A [run_config()] or `NULL`.
#' @param params A list to pass on to `model_fn`, or `NULL`.
#' @param class A character vector of classes to put before the estimator's own, or
#'   `NULL`.
#' @returns An estimator.
#' @examples
#' model <- estimator(function(features, labels, mode) {
#'   logits <- features |> layer_dense(16, activation = "relu") |> layer_dense(3)
#'   if (mode == mode_keys()$PREDICT) {
#'     return(estimator_spec(mode, predictions = list(probabilities = op_softmax(logits))))
#'   }
#'   loss <- loss_sparse_categorical_crossentropy(labels, logits, from_logits = TRUE)
#'   estimator_spec(
#'     mode,
#'     loss = loss,
#'     train_op = minimize(optimizer_adam(0.02), loss),
#'     eval_metric_ops = list(accuracy = metric_sparse_categorical_accuracy(labels, logits))
#'   )
#' })
#' train(model, input_fn(Species ~ ., data = iris, batch_size = 16, num_epochs = 50))
#' evaluate(model, input_fn(Species ~ ., data = iris))
#' @export
estimator <- function(model_fn, model_dir = NULL, config = NULL, params = NULL, class = NULL,
                      warm_start_from = NULL) {
  check_function(model_fn)
  check_model_fn_arguments(model_fn)
  check_that(params, is.list(params), "a list", "params", allow_null = TRUE)
  check_that(class, is.character(class), "a character vector", "class", allow_null = TRUE)
  if (length(params) > 0 && !any(c("params", "...") %in% names(formals(model_fn)))) {
    abort_argument("{.arg params} is given, but {.arg model_fn} has no argument of that name.")
  }
  args <- list(
    model_fn = model_fn, model_dir = model_dir, config = config, params = params,
    warm_start_from = warm_start_from
  )
  new_estimator(custom_model(model_fn, params), args, "tf_custom_estimator", user_class = class)
}

new_estimator <- function(model, args, legacy_classes, user_class = NULL) {
  config <- as_run_config(args$config)
  directory <- choose_directory(args$model_dir, config, "model_dir") %||%
    if (config$checkpoints && !is.null(active_run_dir())) as_absolute_path(active_run_dir())
  state <- new_estimator_state(model, config, directory, as_warm_start(args$warm_start_from))
  structure(
    list(estimator = state, args = args),
    class = c(user_class, "tenterhook_estimator", legacy_classes, "tf_estimator")
  )
}

# The state is what saveRDS() stores of an estimator, so any change needs a new `format_version`.
# set_weights() adds the field `given_weights` to that of an untrained model.
new_estimator_state <- function(model, config, model_dir, warm_start) {
  list2env(parent = emptyenv(), list(
    format_version = 2L, model = model, config = config, model_dir = model_dir,
    warm_start = warm_start,
    # Training fills these. Only summary() reads `layers`, and it can do without them.
    weights = NULL, seed = NULL, blueprint = NULL, history = NULL, layers = NULL,
    # A trainer names its own series of checkpoints, and fit() ignores those that exist.
    series = NULL, starts_afresh = FALSE,
    # These are the temporary directory, the last checkpoint that was not worth loading, and the
    # model's origin as a checkpoint holds it.
    scratch = NULL, passed_over = NULL, flat_origin = NULL
  ))
}

# Returns an estimator's state, in the current format.
state_of <- function(object) {
  state <- .subset2(object, "estimator")
  if (state$format_version == 1) upgrade_state_v1(state)
  if (state$format_version > 2) {
    abort_as("data_loss", c(
      "This estimator has format version {state$format_version}, and this package reads up to 2.",
      i = "It was saved by a newer tenterhook."
    ))
  }
  state
}

# Returns the estimator with a state of its own, in which `...` replace some fields.
copy_estimator <- function(object, ...) {
  object$estimator <- list2env(list(...), env_clone(state_of(object)))
  object
}

check_estimator <- function(x, arg = caller_arg(x)) {
  check_inherits(x, "tenterhook_estimator", "an estimator", arg = arg)
}

# Returns the weights, revived if the estimator was saved or came from another process.
weights_of <- function(object) {
  state <- state_of(object)
  state$weights <- .Call(cpp_weights_revive, state$weights)
  state$weights
}

trained_steps <- function(object) .Call(cpp_weights_step, weights_of(object))

check_trained <- function(object) {
  load_newer_checkpoint(object)
  if (trained_steps(object) == 0) {
    abort_as("not_found", c("This model has no trained weights.", i = "Call {.fn train} first."))
  }
}

#' @export
format.tenterhook_estimator <- function(x, ...) {
  directory <- state_of(x)$model_dir
  saved <- if (!is.null(directory)) .Call(cpp_directory_step, directory)
  steps <- max(trained_steps(x), saved, na.rm = TRUE)
  c(
    describe_model(state_of(x)$model), describe_fit(state_of(x)$model, state_of(x)$blueprint),
    if (!is.null(directory)) paste("Model Directory:", directory),
    if (steps == 0 && !is.null(state_of(x)$given_weights)) {
      "Model has been given weights, but not yet been trained."
    } else if (steps == 0) {
      "Model has not yet been trained."
    } else {
      describe_progress(state_of(x)$model, x, steps)
    }
  )
}

describe_fit <- function(model, blueprint) {
  fitted_on <- model$origin$fitted_on
  states_family <- !is.null(model$origin$args$family %||% model$origin$implied)
  c(
    if (!is.null(fitted_on)) {
      c(paste("Formula:", fitted_on$formula), paste("Rows:", format_count(fitted_on$rows)))
    },
    if (!is.null(fitted_on) || states_family) describe_response(model$response, blueprint$labels)
  )
}

#' @export
print.tenterhook_estimator <- function(x, ...) {
  cat(format(x), sep = "\n")
  invisible(x)
}

#' @importFrom utils str
#' @export
str.tenterhook_estimator <- function(object, ...) {
  lines <- format(object)
  print_structure(c("<estimator>", paste0("  ", lines)), ...)
  invisible(paste(lines, collapse = "\n"))
}

#' An estimator's variables
#'
#' @param object A trained estimator or [trainer()].
#' @param variable A character vector of names, or `NULL` for all.
#' @returns `variable_names()` returns the sorted names, which include the
#'   optimizer's slots and `global_step`. `variable_value()` returns a named list of
#'   arrays, even for one name. A kernel has a row for each input and a column for
#'   each output.
#' @examples
#' model <- linear_regressor(column_numeric("wt"))
#' train(model, input_fn(mpg ~ wt, data = mtcars))
#' variable_names(model)
#' variable_value(model, "linear/linear_model/wt/weights")
#' @export
variable_names <- function(object) {
  object <- as_model(object)
  check_estimator(object)
  check_trained(object)
  names(.Call(cpp_weights_shapes, weights_of(object)))
}

#' @rdname variable_names
#' @export
variable_value <- function(object, variable = NULL) {
  check_that(
    variable, is.character(variable) && !anyNA(variable), "names of variables", "variable",
    allow_null = TRUE
  )
  all_names <- variable_names(object)
  object <- as_model(object)
  values <- .Call(cpp_weights_values, weights_of(object), variable %||% all_names)
  shapes <- .Call(cpp_weights_shapes, weights_of(object))[names(values)]
  Map(keep_one_dimension, values, lengths(shapes))
}
