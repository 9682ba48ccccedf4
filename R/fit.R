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
#' * For a network or trees, the [calendar parts][calendar_part] of dates and times.
#' * The classes, from the response. A numeric response is standardised for training only.
#' * Adam, and the mean loss. Weights count relative to their mean, and rows of weight 0 are
#'   dropped.
#' * For [boosted trees][boosted_trees_classifier], numbers and categories as they are, and the
#'   settings that their page lists. Trials on a table choose how many to grow on all its rows.
#'
#' A linear model is solved exactly, as the next section says. An [ensemble][auto_classifier], and a
#' [network][dnn_classifier] with no `hidden_units`, train on folds. For any other model, `fit()`
#' holds out some rows, lowers the learning rate when their loss levels off, stops when that no
#' longer helps, and keeps the best weights.
#'
#' A network or an ensemble that predicts one mean then has its bias moved, so that it predicts the
#' observed total. Held-out rows give a regressor its [intervals][predict.tenterhook_estimator].
#' They calibrate a classifier: its logits are stretched about their mean, if that lowers the loss
#' of those rows by more than chance would.
#'
#' Files are kept only if the estimator has a `model_dir`, where `fit()` moves any earlier
#' checkpoints into a folder `earlier-<n>`. Open that directory with [load_estimator()]: an
#' estimator that scales its data otherwise refuses it.
#'
#' @section Exact linear fits:
#' A linear model is solved to its optimum, in float64 and on all the rows, and so equals `lm()`,
#' `glm()`, `coxph()`, `survreg()`, `polr()` or `rq()`. A step is one iteration, so hooks see it. It
#' is trained like a network instead if you state an `optimizer`, a warm start, `epochs`,
#' `batch_size`, `patience`, a `validation` other than 0, an embedding, or a hook that follows an
#' evaluation.
#'
#' * A factor's first level is its baseline. A column that the others explain gets `NA`, with a
#'   warning. Unlike `lm()`, it keeps rows with missing predictors, as above.
#' * A `regularizer` applies to the weights of the standardised features and response, and is added
#'   to the mean loss. Every level then has a weight, and an L1 penalty gives exact zeros.
#' * With no regularizer, if there is no finite optimum or there are over 1,000 coefficients,
#'   held-out rows choose a ridge penalty, and a message says which.
#' * A large dataset is read again for each iteration. Memory then follows the coefficients, and for
#'   a Cox model the distinct times, but not the rows.
#'
#' See [model-generics] for standard errors, residuals and the like.
#'
#' @param object An estimator.
#' @param formula A formula, as in [input_fn()]: with `.`, `-`, transformations, interactions and
#'   offsets.
#' @param data A data frame, a named list of columns, a matrix with column names, a sparse
#'   matrix, whose `.` stays sparse, or a dataset such as [csv_dataset()] makes.
#'   The order of a dataset's rows does not matter: up to four million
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
#' @param weights Numbers, at least 0: a weight for each row. As in `lm()`, they are looked up in
#'   `data` first. They apply to this fit, and not to a later [evaluate()].
#' @param subset Flags, or the numbers of rows: which rows to use. They are looked up likewise.
#' @param x,y In place of `formula` and `data`: the predictors as a data frame, a matrix or a sparse
#'   matrix, and the response as a vector, a factor, a matrix or a `Surv()`.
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
                                     view_metrics = FALSE, weights = NULL, subset = NULL, x = NULL,
                                     y = NULL) {
  started <- seconds_now()
  check_dots_unused(...)
  table <- if (is.null(x) && is.null(y)) {
    check_that(formula, is_formula(formula, lhs = TRUE), "a formula with a response", "formula")
    check_given(data)
    list(formula = formula, data = from_arrow(data))
  } else {
    if (!missing(formula) || !missing(data)) {
      abort_argument("Give {.arg formula} and {.arg data}, or {.arg x} and {.arg y}, not both.")
    }
    table_of_xy(x, y)
  }
  table[c("weights", "subset")] <- list(rlang::enquo(weights), rlang::enquo(subset))
  check_count(epochs, allow_null = TRUE)
  check_size(batch_size, allow_null = TRUE)
  validation <- from_arrow(validation, "validation")
  if (!is.list(validation) && !is_dataset(validation) && !is_sparse(validation)) {
    check_number(validation, min = 0, below = 1, allow_null = TRUE)
  }
  check_count(patience, allow_null = TRUE)
  if (!is.null(patience)) validation <- validation %||% 0.15
  if (!is.null(patience) && is.numeric(validation) && validation == 0) {
    abort_argument("Early stopping, with {.arg patience}, needs a {.arg validation} above 0.")
  }
  check_flag(view_metrics)
  hooks <- as_hook_list(hooks)
  settings <- list(
    epochs = epochs, batch_size = batch_size, validation = validation, patience = patience,
    hooks = hooks, view_metrics = view_metrics
  )
  table <- with_row_values(table)
  fitted <- fit_table(object, table, c(settings, started = started))
  remember_fitting(fitted, c(table, settings))
  fitted
}

fit_table <- function(object, table, settings) {
  state <- state_of(object)
  model <- with_fit_weights(without_choices(state$model), table$weights)
  is_solved <- can_be_solved(model) && is.null(state$warm_start) && suits_solver(settings)
  validation <- if (is_solved) 0 else settings$validation
  # The seed is drawn only if rows are held out or shuffled on disk.
  delayedAssign("seed", fitting_seed(state$config))
  whole <- fitting_input(model, table, validation, state$config, seed)
  model <- with_fit_weights(adapted_model(without_choices(state$model), whole), table$weights)
  check_offsets(model, whole)
  has_folds <- takes_folds(model, obstacle_to_folds(state, settings, whole))
  profiles <- with_input_rows(whole, profile_input(whole, model))
  if (has_folds) {
    described <- describe_fitting(whole, profiles, list(), state$config, table, is_solved = FALSE)
    return(with_input_rows(whole, fit_ensemble(object, model, described, settings, seed)))
  }
  has_trials <- isTRUE(model$has_trials) && is.null(state$warm_start) && is.null(validation) &&
    suits_solver(settings) && !is_stream(whole) && validation_share(NULL, whole$rows) > 0
  if (has_trials) validation <- 0
  parts <- split_for_validation(model, whole, validation, seed, table$weights)
  described <- describe_fitting(whole, profiles, parts, state$config, table, is_solved)
  plan <- with_input_rows(whole, if (has_trials) {
    plan_by_trials(model, object, described, seed)
  } else {
    plan_fit(model, described, settings$batch_size, settings$epochs)
  })
  fitted <- estimator_to_fit(object, plan$model, whole)
  train_by_plan(fitted, plan, described, parts, settings)
  if (has_trials) fitted$estimator$history <- plan$complete_history(training_history(fitted))
  fitted
}

# `data` is from describe_fitting(), and `parts` from split_for_validation().
train_by_plan <- function(fitted, plan, data, parts, settings) {
  input <- parts$training
  input[c("batch_size", "num_epochs")] <- plan[c("batch_size", "num_epochs")]
  input$shuffle <- !data$is_solved
  hooks <- settings$hooks
  evaluation <- NULL
  if (data$is_validated) {
    evaluation <- eval_spec(as_input_fn(parts$validation), every_n_steps = plan$interval)$args
    stopping <- stopping_hooks(plan$model, settings$patience %||% 12)
    hooks <- c(hooks, lapply(stopping, with_traits, is_ours = TRUE))
  }
  held_out <- function(predicted) {
    if (!data$is_validated) return(drop_null(plan$held_out))
    if (is.null(predicted) || is.null(parts$held_rows)) {
      return(drop_null(list(held_out_part(fitted, parts$validation))))
    }
    list(list(input = parts$validation, predicted = predicted[parts$held_rows]))
  }
  train <- function(hooks) {
    train_model(
      fitted, as_input_fn(input), hooks, evaluation = evaluation,
      view_metrics = settings$view_metrics, all_rows = data$input, held_out = held_out
    )
  }
  if (!data$is_solved) return(train(hooks))
  hooks <- hooks_of_rank(hooks, state_of(fitted)$config)
  while_solving(fitted, train(hooks))
}

# Whether the user has asked for nothing that only training in batches has.
suits_solver <- function(settings) {
  follows_evaluation <- function(hook) !is.null(hook[["metric"]] %||% hook[["after_evaluate"]])
  holds_none_out <- is.null(settings$validation) ||
    (is.numeric(settings$validation) && settings$validation == 0)
  is.null(c(settings$epochs, settings$batch_size, settings$patience)) && holds_none_out &&
    !any(vapply(settings$hooks, follows_evaluation, NA))
}

# Returns what a model knows of the data when it plans its fit.
describe_fitting <- function(input, profiles, parts, config, table, is_solved) {
  list(
    input = input, profiles = profiles, training_rows = parts$rows, is_solved = is_solved,
    is_validated = !is.null(parts$validation), replicas = count_replicas(config, job_of(config)),
    fitted_on = list(
      formula = toString(deparse(table$formula, 500, nlines = 1), width = 200),
      rows = profiles$rows, unnamed_columns = table$unnamed_columns
    )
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
