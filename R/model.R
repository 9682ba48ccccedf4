# A model is the part of an estimator that says what to compute. It is plain data, and everything
# that differs between kinds of model is one of its fields or a method for the generics below.

# * `columns` are its feature columns, and `keys` the input's columns that those read. `keys` is
#   NULL for a model that tells what it reads only while its graph is built.
# * `origin` is from new_origin(), for a model that can be made again from plain arguments.
# * `is_whole` is whether its graph has all its layers in every mode.
# * `device` is the only device on which it can run, or NULL.
# * `offsets` are the keys of the features that it adds to its linear predictor.
# * A model that `reads_rows_itself` has a driver, and its steps need only the targets.
# * A model that `is_balanced` is shifted after fit(), so that it predicts the observed total.
# * `fold_keys` name the columns of the data that say which rows may be held out together.
# * `bias` names the variable that shifts its logits, if it has one.
new_model <- function(class, ..., response = new_response(NULL), columns = list(), keys = NULL,
                      weight_column = NULL, origin = NULL, is_whole = FALSE, device = NULL,
                      offsets = NULL, bias = NULL) {
  structure(class = c(class, "tenterhook_model"), list(
    response = response, columns = columns, keys = keys, weight_column = weight_column,
    origin = origin, is_whole = is_whole, device = device, offsets = offsets, bias = bias, ...
  ))
}

describe_model <- function(model) UseMethod("describe_model")

# Returns the views of the features that the model reads as numbers or codes, and of its targets.
value_views <- function(model, input, blueprint, mode) UseMethod("value_views")

# Builds the model in the current graph, on the tensors of a `batch`, and returns its spec.
build_spec <- function(model, batch, config) UseMethod("build_spec")

# Returns the untrained model as it is for the formula and the response of an `input`.
adapted_model <- function(model, input) UseMethod("adapted_model")

# Whether fit() can solve the model to its optimum.
can_be_solved <- function(model) UseMethod("can_be_solved")

# Returns the blueprint for training on any part of `input`, all of which it checks.
checked_blueprint <- function(model, object, input) UseMethod("checked_blueprint")

# Returns the `model` that fit() trains, with its `batch_size`, `num_epochs`, and `interval` in
# steps between evaluations. `data` is from describe_fitting().
plan_fit <- function(model, data, batch_size, epochs) UseMethod("plan_fit")

# Returns such a plan for all the rows of a table, after trials on parts of them, with a function to
# `complete_history()`. Only a model that `has_trials` has a method.
plan_by_trials <- function(model, object, data, seed) UseMethod("plan_by_trials")

# Whether fit() trains the model as an ensemble, given any `obstacle` to that.
takes_folds <- function(model, obstacle) UseMethod("takes_folds")

# Returns the logits of an ensemble's members that are this model, which is in the form that the
# engine reads. Each has its variables among the `weights`, under one of the `prefixes`.
member_logits <- function(model, features, prefixes, weights) UseMethod("member_logits")

# Changes the weights so that the logits are multiplied by `factor`, and `shift` is then added.
# `session` is that of the run which is ending.
rescale_logits <- function(model, object, session, factor, shift) UseMethod("rescale_logits")

# Returns the printed line that says how far the estimator has been trained.
describe_progress <- function(model, object, steps) UseMethod("describe_progress")

# Returns the hooks with which fit() follows the validation loss.
stopping_hooks <- function(model, patience) UseMethod("stopping_hooks")

# Brings the estimator `object` to the weights from which its training starts.
take_up_weights <- function(model, object) UseMethod("take_up_weights")

# Returns the training run with whatever the spec's step driver needs.
with_driver_input <- function(model, run) UseMethod("with_driver_input")

# Returns which of the `stored` variables a warm start copies, given those `chosen` in the graph.
variables_to_copy <- function(model, chosen, stored) UseMethod("variables_to_copy")

# Tells the user if training has left the model unfinished.
explain_ending <- function(model, object) UseMethod("explain_ending")

# Returns the `layers`, any further `lines` of description, and the `size` that glance() reports.
summarise_weights <- function(model, object) UseMethod("summarise_weights")

# `level` is that of any confidence intervals.
tidy_weights <- function(model, object, level) UseMethod("tidy_weights")

coefficients_of <- function(model, object) UseMethod("coefficients_of")

#' @export
adapted_model.default <- function(model, input) model

#' @export
describe_progress.default <- function(model, object, steps) {
  paste0("Model has been trained for ", format_steps(steps), ".")
}

#' @export
can_be_solved.default <- function(model) FALSE

#' @export
takes_folds.default <- function(model, obstacle) FALSE

#' @export
plan_fit.default <- function(model, data, batch_size, epochs) {
  rows <- data$training_rows
  batch_size <- batch_size %||% 2^max(5, min(8, floor(log2(rows / 50))))
  steps_in_epoch <- max(1, rows / batch_size / data$replicas)
  epochs <- epochs %||% if (data$is_validated) {
    max(100, ceiling(20000 / steps_in_epoch))
  } else {
    max(20, ceiling(2000 / steps_in_epoch))
  }
  list(
    model = model, batch_size = min(batch_size, rows), num_epochs = epochs,
    interval = ceiling(max(50, steps_in_epoch))
  )
}

#' @export
stopping_hooks.default <- function(model, patience) list(hook_early_stopping("loss", patience))

#' @export
take_up_weights.default <- function(model, object) {
  state <- state_of(object)
  if (!state$starts_afresh) return(load_newer_checkpoint(object))
  state$starts_afresh <- FALSE
  if (!is.null(output_dir(object))) set_checkpoints_aside(output_dir(object), default_series, 0)
}

#' @export
with_driver_input.default <- function(model, run) run

#' @export
variables_to_copy.default <- function(model, chosen, stored) chosen

#' @export
explain_ending.default <- function(model, object) invisible()

#' @export
summarise_weights.default <- function(model, object) {
  layers <- layer_table(.Call(cpp_weights_shapes, weights_of(object)), state_of(object)$layers)
  list(layers = layers, size = sum(layers$parameters))
}

#' @export
tidy_weights.default <- function(model, object, level) summarise_weights(model, object)$layers

#' @export
coefficients_of.default <- function(model, object) NULL

check_has_columns <- function(model) {
  if (!identical(model$keys, character())) return(invisible())
  abort_argument(c(
    "This model has no {.arg feature_columns}.", i = "Give it some, or let {.fn fit} choose them."
  ))
}
