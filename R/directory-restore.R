# Moving an estimator's weights, and what it learned of its input, in and out of checkpoints.

# Returns what a checkpoint says of the model besides its variables. `flat_origin` is the model's
# origin, from flatten_tree(). The engine's `tenterhook/format_version` covers both trees.
model_metadata <- function(seed, blueprint = NULL, flat_origin = flatten_tree(NULL)) {
  c(
    training = flatten_tree(list(seed = seed, blueprint = without_code(blueprint))),
    origin = flat_origin
  )
}

# Returns the `weights`, `step`, `prefix` and `series`; and if tenterhook wrote the checkpoint, its
# `blueprint`, `seed` and `origin`.
load_checkpoint <- function(path, series = NULL, arg = caller_arg(path)) {
  place <- as_path(path, arg)
  loaded <- .Call(cpp_load_checkpoint, place, dir.exists(place), series %||% "")
  check_not_tensorflow_trees(loaded)
  entries <- loaded$metadata
  described <- if ("names" %in% names(entries)) {
    metadata_v1(entries)
  } else {
    c(tree_named("training", entries), list(origin = tree_named("origin", entries)))
  }
  step <- .Call(cpp_weights_step, loaded$weights)
  c(loaded[c("weights", "prefix", "series")], step = step, described)
}

adopt_checkpoint <- function(object, loaded) {
  state <- state_of(object)
  check_same_preprocessing(state$model, loaded)
  state$model <- with_stored_meaning(state$model, loaded)
  vocabulary <- state$model$response$vocabulary
  stored <- loaded$blueprint$labels$levels
  if (!is.null(vocabulary) && !is.null(stored) && !identical(vocabulary, stored)) {
    abort_as("checkpoint_mismatch", c(
      "The checkpoint {.path {loaded$prefix}} has the labels {.val {stored}}.",
      x = "This model's {.arg label_vocabulary} is {.val {vocabulary}}."
    ))
  }
  state$weights <- loaded$weights
  adopt_blueprint(state, loaded$blueprint)
  state$seed <- loaded$seed %||% state$seed %||% state$config$tf_random_seed %||% 0L
}

# Weights mean nothing under another family or without their offsets, which a model may not know of
# until it sees its input.
with_stored_meaning <- function(model, loaded) {
  stored <- loaded$origin
  if (is.null(model$origin) || is.null(stored)) return(model)
  family_of <- function(origin) {
    family <- origin$args$family %||% origin$implied
    if (!is.null(family) && family$name != "gaussian") format(family)
  }
  implied <- if (is.null(model$origin$args$family)) model$origin$implied %||% stored$implied
  offsets <- model$offsets %||% stored$offsets
  adapted <- with_adaptation(model, list(offsets = offsets, implied = implied))
  has_same_family <- identical(family_of(adapted$origin), family_of(stored))
  if (!has_same_family || !identical(offsets, stored$offsets)) {
    abort_as("checkpoint_mismatch", c(
      "The checkpoint {.path {loaded$prefix}} was trained with another family or other offsets.",
      i = "Open the directory with {.fn load_estimator}."
    ))
  }
  if (identical(isTRUE(stored$is_precise), isTRUE(model$origin$is_precise))) return(adapted)
  canned_model(replace(adapted$origin, "is_precise", list(stored$is_precise)))
}

# The estimator keeps the code of its own terms, and takes any others from the stored blueprint.
adopt_blueprint <- function(state, stored) {
  if (is.null(stored)) return(invisible())
  terms <- c(state$blueprint$terms, drop_null(lapply(stored$term_sources, term_of_source)))
  terms <- terms[!duplicated(names(terms))]
  stored["terms"] <- list(if (length(terms) > 0) with_term_settings(terms, stored$term_settings))
  state$blueprint <- stored
}

# Weights mean nothing on another scale, or without the columns that fit() chose for them.
check_same_preprocessing <- function(model, loaded) {
  lacks_columns <- !is.null(loaded$origin) && identical(model$keys, character())
  is_same <- identical(standardisation_of(model$origin), standardisation_of(loaded$origin))
  if (is_same && !lacks_columns) return(invisible())
  abort_as("checkpoint_mismatch", c(
    "The checkpoint {.path {loaded$prefix}} was trained on data that was prepared in another way
     than this model's.",
    i = "{.fn fit} chooses the columns and the scaling from its data.",
    i = if (!is.null(loaded$origin)) "Open the directory with {.fn load_estimator} to get them too."
  ))
}

# Loads the model directory's newest intact checkpoint if that is later than the weights in memory.
# A trainer's model, which has its own `series` of checkpoints there, does not.
load_newer_checkpoint <- function(object) {
  state <- state_of(object)
  weights <- weights_of(object)
  follows_directory <- !is.null(state$model_dir) && is.null(state$series)
  if (!follows_directory || .Call(cpp_weights_in_use, weights)) return(invisible())
  step <- .Call(cpp_weights_step, weights)
  if (isTRUE(.Call(cpp_directory_step, state$model_dir) <= step)) return(invisible())
  latest <- latest_checkpoint(state$model_dir)
  stamp <- c(latest, format(file.mtime(paste0(latest, ".index")), "%s %OS6"), step)
  if (is.null(latest) || identical(stamp, state$passed_over)) return(invisible())

  loaded <- load_checkpoint(state$model_dir)
  if (loaded$step > step) {
    # The run checks a checkpoint against its graph, but by then the weights in memory are gone.
    if (step > 0) .Call(cpp_weights_check_same_model, weights, loaded$weights, loaded$prefix)
    adopt_checkpoint(object, loaded)
    inform_user("Loaded the checkpoint {.path {loaded$prefix}}.")
  }
  # So that a damaged newer checkpoint is warned of once.
  state$passed_over <- c(stamp[1:2], max(step, loaded$step))
}

# The estimator itself, up to date, or a copy of it with the weights of another checkpoint.
at_checkpoint <- function(object, checkpoint_path) {
  if (is.null(checkpoint_path)) {
    if (has_only_given_weights(object)) {
      seed <- state_of(object)$config$tf_random_seed %||% 0L
      return(copy_estimator(
        object, model_dir = model_dir(object), weights = NULL, seed = seed, loads_given = TRUE
      ))
    }
    check_trained(object)
    return(object)
  }
  loaded <- load_checkpoint(checkpoint_path)
  object <- copy_estimator(object, model_dir = model_dir(object))
  adopt_checkpoint(object, loaded)
  object
}

forget_training <- function(object) {
  state <- state_of(object)
  state$weights <- state$blueprint <- state$seed <- NULL
}

# After training has left weights that are not finite.
fall_back <- function(object) {
  directory <- output_dir(object)
  loaded <- if (!is.null(directory)) {
    tryCatch(
      load_checkpoint(directory, state_of(object)$series), tenterhook_not_found = function(e) NULL
    )
  }
  outcome <- if (isTRUE(loaded$step > 0)) {
    adopt_checkpoint(object, loaded)
    paste("goes back to its checkpoint of step", format_count(loaded$step))
  } else {
    forget_training(object)
    "is untrained again"
  }
  warn_user(paste0("Training left weights that are not finite, so the model ", outcome, "."))
}
