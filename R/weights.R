#' Take a model's weights, or give it some
#'
#' `get_weights()` returns the variables of a model by name, without the global step and the state
#' of its optimizers. `set_weights()` replaces those that it is given, and leaves the others.
#'
#' A model that was never trained can then predict, evaluate and be exported, if it has a value for
#' each of its variables. `train()` starts from the values that it has, and initialises the rest,
#' such as a new last layer. Such a model has no graph until it meets data, so that is when the
#' names and the shapes are checked. It also knows no levels of factors, so give it their codes as
#' integers.
#'
#' Checkpoints get the new values when the model next trains. `saveRDS()` keeps them at once.
#'
#' @section From PyTorch:
#' | Layer | From PyTorch's `weight` |
#' |---|---|
#' | [layer_dense()] | `t(weight)` |
#' | [layer_conv_2d()], [layer_conv_2d_transpose()] | `aperm(weight, c(3, 4, 2, 1))` |
#' | [layer_embedding()] | `weight` |
#' | Normalizations | `weight` is `gamma`, and `bias` is `beta` |
#'
#' Channels come last here, so a dense layer after [layer_flatten()] has its rows in another order.
#' The example `fine_tune.R`, in the package's folder `examples`, converts a whole network.
#'
#' @param object An estimator, a [trainer()], or a list of eager variables with distinct names, such
#'   as [trainable_variables()] gives.
#' @param averaged A flag: whether to give the moving averages that an optimizer with `use_ema` has
#'   kept, for the variables that have one.
#' @param weights A named list of numeric or logical arrays or eager tensors, each with its
#'   variable's shape.
#' @returns `get_weights()` returns a named list of arrays. `set_weights()` changes `object`, and
#'   returns it invisibly.
#' @seealso [read_safetensors()], and [warm_start_settings()] for the weights in a checkpoint.
#' @examples
#' model <- estimator(function(features, mode) estimator_spec(mode, layer_dense(features, 1)))
#' set_weights(model, list("dense/kernel" = matrix(-5.3), "dense/bias" = 37.3))
#' predict(model, input_fn(mtcars[1:2, ], "wt"))
#' get_weights(model)
#' @export
get_weights <- function(object, averaged = FALSE) {
  check_given(object)
  check_flag(averaged)
  if (is_bare_list(object)) return(eager_weights(as_eager_variables(object), averaged))
  model <- as_loaded_model(object)
  check_estimator(model, "object")
  if (has_only_given_weights(model) && !averaged) return(state_of(model)$given_weights)
  stored <- variable_names(model)
  own <- sources <- stored[!is_training_state(stored)]
  if (averaged) {
    has_average <- paste0(own, "/average") %in% stored
    check_has_averages(has_average)
    sources[has_average] <- paste0(own[has_average], "/average")
  }
  stats::setNames(variable_value(model, sources), own)
}

#' @rdname get_weights
#' @export
set_weights <- function(object, weights) {
  check_given(object)
  check_named_list(weights)
  if (length(weights) == 0) abort_argument("{.arg weights} is empty.")
  weights <- Map(as_stored_array, weights, paste0("weights$", names(weights)))
  for (name in names(weights)) {
    if (!all(is.finite(weights[[name]]))) {
      abort_data("{.var {name}} has values that are not finite.")
    }
  }
  if (is_bare_list(object)) {
    variables <- as_eager_variables(object)
    weights <- fitted_weights(weights, lapply(variables, dim))
    variables <- variables[names(weights)]
    Map(op_assign, variables, Map(as_tensor, weights, lapply(variables, dtype_of)))
  } else {
    set_model_weights(as_loaded_model(object), weights)
  }
  invisible(object)
}

set_model_weights <- function(object, weights) {
  check_estimator(object)
  state <- state_of(object)
  if (inherits(state$model, "tenterhook_tree_model")) {
    abort_as("unavailable", "Boosted trees have no weights that can be set.")
  }
  if (.Call(cpp_weights_in_use, weights_of(object))) {
    abort_argument("A hook can't set its model's weights this way. Use {.code session$assign()}.")
  }
  load_newer_checkpoint(object)
  if (trained_steps(object) > 0) {
    shapes <- .Call(cpp_weights_shapes, weights_of(object))
    weights <- fitted_weights(weights, shapes[names(shapes) != "global_step"])
    .Call(cpp_weights_set, weights_of(object), weights, NULL)
    # These hold only for the weights that training left, and are void with a stamp of no step.
    for (name in intersect(c("fitted/solution", "fitted/baseline"), names(shapes))) {
      .Call(cpp_weights_insert, weights_of(object), name, array(-1))
    }
    return(invisible())
  }
  if (!is.null(state$warm_start)) {
    abort_argument(
      "The model has a {.arg warm_start_from}, which says where its weights come from."
    )
  }
  earlier <- state$given_weights
  state$given_weights <- c(earlier[!names(earlier) %in% names(weights)], weights)
}

as_eager_variables <- function(variables) {
  is_variable <- function(x) is_eager(x) && .Call(cpp_tensor_info, x)$op == "Variable"
  check_that(
    variables, all(vapply(variables, is_variable, NA)), "a model or a list of eager variables",
    "object"
  )
  if (is.null(names(variables))) variables <- with_variable_names(variables)
  check_named_list(variables, arg = "object")
  variables
}

eager_weights <- function(variables, averaged) {
  if (averaged) {
    averages <- lapply(variables, function(x) .Call(cpp_eager_slot, x, "/average"))
    check_has_averages(!vapply(averages, is.null, NA))
    variables <- Map(`%||%`, averages, variables)
  }
  lapply(variables, as_stored_array, "object")
}

check_has_averages <- function(has_average) {
  if (any(has_average)) return(invisible())
  abort_as("not_found", c(
    "No variable has a moving average.",
    i = "Train with an optimizer that has {.code use_ema = TRUE}."
  ))
}

# Checks `weights` against the variables' `shapes`, and gives a single number its variable's rank.
fitted_weights <- function(weights, shapes) {
  unknown <- setdiff(names(weights), names(shapes))
  if (length(unknown) > 0) abort_no_column(unknown[[1]], names(shapes), "The model has", "variable")
  Map(function(x, shape, name) {
    given <- dim(x) %||% length(x)
    if (length(x) == 1 && prod(shape) == 1) {
      return(if (length(shape) == 0) c(x) else array(x, shape))
    }
    if (identical(as.double(given), as.double(shape))) return(x)
    abort_as("checkpoint_mismatch", c(
      "{.var {name}} has shape {format_shape(shape)}, but its values have {format_shape(given)}.",
      i = if (identical(as.double(rev(given)), as.double(shape))) "Transpose them."
    ))
  }, weights, shapes[names(weights)], names(weights))
}

# Until a model is trained, the weights that it was given wait in its state, because only a graph
# says which dtypes they should have.
has_only_given_weights <- function(object) {
  if (is.null(state_of(object)$given_weights)) return(FALSE)
  load_newer_checkpoint(object)
  trained_steps(object) == 0
}

# Puts the `given` weights into the `store` of a run whose `graph` is built. Training initialises
# whatever is missing, and its graph has every variable, so only there is a spare name a mistake.
load_given_weights <- function(given, store, graph, is_training) {
  variables <- graph$get_collection("variables")
  shapes <- lapply(variables, dim)
  if (!is_training) {
    is_state <- is_training_state(names(variables))
    absent <- setdiff(names(variables)[!is_state], names(given))
    spare <- setdiff(names(given), names(variables))
    if (length(absent) > 0) {
      abort_as("checkpoint_mismatch", c(
        "The model is untrained, and {.fn set_weights} gave it no {.var {absent}}.",
        i = if (length(spare) > 0) "It has no use for {.var {spare}}."
      ))
    }
    zeros <- lapply(
      shapes[is_state], function(shape) if (length(shape) == 0) 0 else array(0, shape)
    )
    given <- c(given[names(variables)[!is_state]], zeros)
  }
  given <- fitted_weights(
    given, if (is_training) shapes[names(shapes) != "global_step"] else shapes
  )
  .Call(cpp_weights_set, store, given, vapply(variables[names(given)], dtype_of, ""))
}

# Codes taken from the levels of each new input would silently change their meaning.
check_needs_no_levels <- function(columns) {
  for (column in columns) {
    if (is.null(column$levels)) next
    abort_data(c(
      "The model is untrained, so it has no codes for the levels of {.var {column$name}}.",
      i = "Give the codes as integers from 0."
    ))
  }
}
