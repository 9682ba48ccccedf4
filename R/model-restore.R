# Moving an estimator's weights, and what it learned of its input, in and out of checkpoints.

# What a checkpoint says of the model besides its variables. `origin` is from stored_origin().
model_metadata <- function(schema, seed, origin = NULL) {
  levels <- lapply(schema$features, `[[`, "levels")
  names(levels) <- paste0("levels/", seq_along(levels), recycle0 = TRUE)
  is_text <- vapply(schema$features, function(feature) isTRUE(feature$is_text), NA)
  time_units <- unlist(lapply(schema$features, function(feature) feature$time_unit %||% ""))
  flatten_vectors(what = "The schema", drop_null(c(
    levels,
    list(
      seed = seed, features = names(schema$features), has_labels = !is.null(schema$labels),
      label_levels = schema$labels$levels, label_vocabulary = schema$labels$vocabulary,
      label_names = schema$labels$names, label_is_logical = schema$labels$is_logical,
      text_features = if (any(is_text)) unname(which(is_text)),
      time_units = if (any(nzchar(time_units))) unname(time_units),
      label_time_unit = schema$labels$time_unit, prototypes = schema$prototypes
    ),
    terms = if (!is.null(schema$terms)) flatten_tree(schema$terms),
    vocabularies = if (!is.null(schema$vocabularies)) flatten_tree(schema$vocabularies),
    origin = origin
  )))
}

# How a canned estimator was made, as flat vectors.
stored_origin <- function(state) {
  if (!is.null(state$origin)) state$flat_origin <- state$flat_origin %||% flatten_tree(state$origin)
  state$flat_origin
}

# Gives the `weights`, `step` and `prefix`; and if we wrote it, the `schema`, `seed` and `origin`.
load_checkpoint <- function(path, series = NULL, arg = caller_arg(path)) {
  place <- as_path(path, arg)
  loaded <- cpp_load_checkpoint(place, dir.exists(place), series %||% "")
  check_not_tensorflow_trees(loaded)
  stored <- restore_vectors(loaded$metadata)
  tree <- function(name) {
    parts <- c("nodes", "numbers", "strings")
    flat <- stats::setNames(stored[paste0(name, ".", parts)], parts)
    if (!is.null(flat$nodes)) restore_tree(flat)
  }
  features <- lapply(seq_along(stored[["features"]]), function(i) {
    unit <- stored[["time_units"]][i]
    c(list(levels = stored[[paste0("levels/", i)]]), drop_null(list(
      is_text = if (i %in% stored[["text_features"]]) TRUE,
      time_unit = if (is_string(unit)) unit
    )))
  })
  labels <- list(
    levels = stored[["label_levels"]], vocabulary = stored[["label_vocabulary"]],
    names = stored[["label_names"]], is_logical = stored[["label_is_logical"]],
    time_unit = stored[["label_time_unit"]]
  )
  list(
    weights = loaded$weights, step = cpp_weights_step(loaded$weights), prefix = loaded$prefix,
    series = loaded$series, seed = stored[["seed"]], origin = tree("origin"),
    schema = if (length(features) > 0) {
      list(
        features = stats::setNames(features, stored[["features"]]),
        prototypes = stored[["prototypes"]],
        labels = if (isTRUE(stored[["has_labels"]])) labels, terms = tree("terms"),
        vocabularies = tree("vocabularies")
      )
    }
  )
}

adopt_checkpoint <- function(object, loaded) {
  check_same_preprocessing(object, loaded)
  state <- object$estimator
  vocabulary <- state$model[["head"]]$vocabulary
  stored <- loaded$schema$labels$levels
  if (!is.null(vocabulary) && !is.null(stored) && !identical(unname(vocabulary), stored)) {
    abort_as("checkpoint_mismatch", c(
      "The checkpoint {.path {loaded$prefix}} has the labels {.val {stored}}.",
      x = "This model's {.arg label_vocabulary} is {.val {vocabulary}}."
    ))
  }
  state$weights <- loaded$weights
  state$schema <- loaded$schema %||% state$schema
  state$seed <- loaded$seed %||% state$seed %||% state$config$tf_random_seed %||% 0L
}

# Loads the model directory's newest intact checkpoint if that is later than the weights in memory.
# A trainer's model, which has its own `series` of checkpoints there, does not.
catch_up <- function(object) {
  state <- object$estimator
  weights <- weights_of(object)
  follows_directory <- !is.null(state$model_dir) && is.null(state$series)
  if (!follows_directory || cpp_weights_in_use(weights)) return(invisible())
  step <- cpp_weights_step(weights)
  if (isTRUE(cpp_directory_step(state$model_dir) <= step)) return(invisible())
  latest <- latest_checkpoint(state$model_dir)
  stamp <- c(latest, format(file.mtime(paste0(latest, ".index")), "%s %OS6"), step)
  if (is.null(latest) || identical(stamp, state$passed_over)) return(invisible())

  loaded <- load_checkpoint(state$model_dir)
  if (loaded$step > step) {
    # The run checks a checkpoint against its graph, but by then the weights in memory are gone.
    if (step > 0) cpp_weights_check_same_model(weights, loaded$weights, loaded$prefix)
    adopt_checkpoint(object, loaded)
    inform_user("Loaded the checkpoint {.path {loaded$prefix}}.")
  }
  # So that a damaged newer checkpoint is warned of once.
  state$passed_over <- c(stamp[1:2], max(step, loaded$step))
}

# The estimator itself, up to date, or a copy of it with the weights of another checkpoint.
at_checkpoint <- function(object, checkpoint_path) {
  if (is.null(checkpoint_path)) {
    check_trained(object)
    return(object)
  }
  loaded <- load_checkpoint(checkpoint_path)
  directory <- model_dir(object)
  object$estimator <- clone_environment(object$estimator)
  object$estimator$model_dir <- directory
  adopt_checkpoint(object, loaded)
  object
}

forget_training <- function(object) {
  state <- object$estimator
  state$weights <- state$schema <- state$seed <- state$terms <- NULL
}

# After training has left weights that are not finite.
fall_back <- function(object) {
  directory <- output_dir(object)
  loaded <- if (!is.null(directory)) {
    tryCatch(
      load_checkpoint(directory, object$estimator$series), tenterhook_not_found = function(e) NULL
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

#' Start from another model's weights
#'
#' Give this, or just a path, to an estimator as `warm_start_from`. It applies only to a
#' model that has not trained yet. The global step and the optimizer start afresh.
#'
#' Weights are copied as they are. You get a warning if they were trained on levels in another
#' order, or on another scale: [fit()] standardises by its own data, and [train()] does not.
#'
#' @param path A string: a model directory or a checkpoint's prefix.
#' @param vars A character vector of regular expressions. The trainable variables whose
#'   names match any are copied, and must be in the checkpoint with the same shape.
#' @returns The settings.
#' @examples
#' input <- input_fn(mpg ~ wt, data = mtcars, num_epochs = 50)
#' first <- dnn_regressor(c(8, 4), column_numeric("wt"))
#' train(first, input)
#' second <- dnn_regressor(
#'   c(8, 6), column_numeric("wt"),
#'   warm_start_from = warm_start_settings(model_dir(first), vars = "hiddenlayer_0")
#' )
#' train(second, input)
#' @export
warm_start_settings <- function(path, vars = ".*") {
  is_pattern <- function(x) !inherits(try(suppressWarnings(grepl(x, "")), TRUE), "try-error")
  are_strings <- is.character(vars) && length(vars) > 0 && !anyNA(vars)
  check_that(vars, are_strings && all(vapply(vars, is_pattern, NA)), "regular expressions", "vars")
  new_settings("warm_start_settings", path = as_absolute_path(path), vars = vars)
}

as_warm_start <- function(warm_start_from) {
  if (is_string(warm_start_from)) return(warm_start_settings(warm_start_from))
  check_inherits(
    warm_start_from, "tenterhook_warm_start_settings", "a path or `warm_start_settings()`",
    allow_null = TRUE
  )
  warm_start_from
}

warm_start <- function(run, state) {
  settings <- state$warm_start
  source <- load_checkpoint(settings$path)
  trainable <- vapply(run$graph_object$get_collection("trainable_variables"), tensor_name, "")
  chosen <- trainable[Reduce(`|`, lapply(settings$vars, grepl, trainable))]
  if (length(chosen) == 0) {
    abort_as("not_found", "No trainable variable matches {.val {settings$vars}}.")
  }
  stored <- names(cpp_weights_shapes(source$weights))
  absent <- setdiff(chosen, stored)
  if (length(absent) > 0) {
    abort_as("checkpoint_mismatch", "The checkpoint {.path {source$prefix}} lacks {.var {absent}}.")
  }
  # Of a forest, only the bias is in the graph.
  if (has_trees(state$model)) chosen <- stored[startsWith(stored, "boosted_trees/")]
  warn_of_reordered_levels(source, run$schema)
  if (!identical(standardisation_of(state$origin), standardisation_of(source$origin))) {
    warn_user(paste(
      "The weights of", source$prefix, "are for data on another scale than this model's,",
      "as `fit()` standardises by its own data. The model won't start with the same predictions."
    ))
  }
  cpp_weights_copy(source$weights, run$weights, chosen)
  inform_user("Took {length(chosen)} variable{?s} from {.path {source$prefix}}.")
}

warn_of_reordered_levels <- function(source, schema) {
  differs <- function(a, b) setequal(a$levels, b$levels) && !identical(a$levels, b$levels)
  is_reordered <- function(name) differs(source$schema$features[[name]], schema$features[[name]])
  reordered <- c(
    if (differs(source$schema$labels, schema$labels)) "the labels",
    sprintf("`%s`", Filter(is_reordered, names(schema$features)))
  )
  if (length(reordered) == 0) return(invisible())
  warn_user(paste0(
    "The checkpoint ", source$prefix, " has the levels of ", toString(reordered),
    " in another order, so the weights that belong to a level are misplaced."
  ))
}
