#' Fit a model to a data frame
#'
#' The short way to a trained model. Unlike [train()], it leaves its argument as it is, and starts
#' afresh each time, also from a model that it has fitted before.
#' [predict()][predict.tenterhook_estimator] on a data frame then gives tidy results.
#'
#' For a canned estimator it fills in whatever you have not chosen:
#' * Feature columns. Numbers are standardised, and a missing one becomes the mean, with a column
#'   that marks it. So does a lone value that is so far out that it would flatten the rest, with a
#'   warning. Categories get a learned vocabulary and an indicator or, in a network and with
#'   more than 16 values, an embedding; of so many values, those that occur once are left out.
#'   A list column holds categories if it has labels, or whole numbers in rows of unequal length;
#'   otherwise it holds numbers, and an empty row is missing.
#' * The classes, from the response. A numeric response is standardised for training only.
#' * Adam, and the mean loss. Weights count relative to their mean, and rows of weight 0 are
#'   dropped.
#' * For [boosted trees][boosted_trees_classifier], numbers and categories as they are; an
#'   `l2_regularization` and a `min_node_weight` of about one example; and 500 trees at most, or 100
#'   with no validation.
#'
#' It holds out some rows, lowers the learning rate when their loss levels off, stops when that no
#' longer helps, and keeps the best weights. It keeps files only if the estimator has a
#' `model_dir`, where it moves any earlier checkpoints into a folder `earlier-<n>`. Open that
#' directory with [load_estimator()]: an estimator that scales its data otherwise refuses it.
#'
#' @param object An estimator.
#' @param formula A formula, as in [input_fn()]: with `.`, `-` and transformations, but no
#'   interactions.
#' @param data A data frame, a named list of columns, a matrix with column names, or a dataset such
#'   as [csv_dataset()] makes. The order of a dataset's rows does not matter: up to four million
#'   values are read into memory, and more are shuffled into files in [tempdir()], which needs room
#'   for them.
#' @param ... Not used.
#' @param epochs A whole number: the most passes over the data. `NULL` suits the data's size.
#'   A pass grows only one layer of one tree, so limit trees with `n_trees` instead.
#' @param batch_size A whole number, or `NULL` to suit the data's size.
#' @param validation A number, at least 0 and below 1: the share of the rows to hold out, in each
#'   class of a table or at random from a large dataset. Or a data frame or a dataset to use
#'   instead. `NULL` holds out 0.15, but none of fewer than 100 rows unless you give `patience`.
#' @param patience A whole number: after how many evaluations that are no better to stop, or
#'   `NULL` for 12. There is one after each epoch or, for small data, after every 50 steps; for
#'   trees, after every five trees.
#' @inheritParams train
#' @returns A new, trained estimator.
#' @examples
#' set.seed(1)
#' fitted <- fit(dnn_classifier(hidden_units = 16), Species ~ ., data = iris)
#' predict(fitted, iris[c(1, 51, 101), ], type = "prob")
#'
#' coef(fit(linear_regressor(), mpg ~ wt + log(hp), data = mtcars))
#' @aliases fit
#' @importFrom generics fit
#' @rawNamespace export(fit)
#' @export
fit.tenterhook_estimator <- function(object, formula, data, ..., epochs = NULL, batch_size = NULL,
                                     validation = NULL, patience = NULL, hooks = NULL,
                                     view_metrics = FALSE) {
  check_dots_unused(...)
  check_that(formula, is_formula(formula, lhs = TRUE), "a formula with a response", "formula")
  check_given(data)
  check_count(epochs, allow_null = TRUE)
  check_size(batch_size, allow_null = TRUE)
  if (!is.list(validation) && !is_dataset(validation)) {
    check_number(validation, min = 0, below = 1, allow_null = TRUE)
  }
  check_count(patience, allow_null = TRUE)
  if (!is.null(patience)) validation <- validation %||% 0.15
  if (!is.null(patience) && is.numeric(validation) && validation == 0) {
    abort_argument("Early stopping, with {.arg patience}, needs a {.arg validation} above 0.")
  }
  check_flag(view_metrics)
  hooks <- as_hook_list(hooks)
  state <- state_of(object)
  model <- without_choices(state$model)
  # The seed is drawn only if rows are held out or shuffled on disk.
  delayedAssign("seed", fitting_seed(state$config))
  whole <- fitting_input(model, formula, data, validation, state$config, seed)
  profiles <- with_input_rows(whole, profile_input(whole, model))
  parts <- split_for_validation(model, whole, validation, seed)
  described <- describe_fitting(whole, profiles, parts, state$config)
  plan <- with_input_rows(whole, plan_fit(model, described, batch_size, epochs))
  fitted <- estimator_to_fit(object, plan$model, whole)

  input <- parts$training
  input[c("batch_size", "num_epochs")] <- plan[c("batch_size", "num_epochs")]
  input$shuffle <- TRUE
  evaluation <- NULL
  if (described$is_validated) {
    evaluation <- eval_spec(as_input_fn(parts$validation), every_n_steps = plan$interval)$args
    stopping <- stopping_hooks(plan$model, patience %||% 12)
    hooks <- c(hooks, lapply(stopping, with_traits, is_ours = TRUE))
  }
  train_model(
    fitted, as_input_fn(input), hooks, evaluation = evaluation, view_metrics = view_metrics
  )
  fitted
}

# Returns what a model knows of the data when it plans its fit.
describe_fitting <- function(input, profiles, parts, config) {
  list(
    input = input, profiles = profiles, training_rows = parts$rows,
    is_validated = !is.null(parts$validation), replicas = count_replicas(config, job_of(config))
  )
}

# Returns an untrained estimator like `object`, with another model. Its blueprint comes from all the
# rows, so that it knows every label, and so that an error counts the rows as the user does.
estimator_to_fit <- function(object, model, input) {
  old <- state_of(object)
  has_directory <- !is.null(object$args$model_dir %||% old$config$model_dir)
  config <- old$config
  config$checkpoints <- config$checkpoints && has_directory
  place <- list(
    model_dir = if (has_directory) old$model_dir, config = config, warm_start_from = old$warm_start
  )
  args <- c(model$origin$args, place)
  fitted <- new_estimator(model, replace(object$args, names(args), args), NULL)
  class(fitted) <- class(object)
  state <- state_of(fitted)
  state$starts_afresh <- TRUE
  state$blueprint <- checked_blueprint(model, fitted, input)
  fitted
}
