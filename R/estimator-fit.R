#' Fit a model to a data frame
#'
#' The short way to a trained model. Unlike [train()], it leaves its argument as it is, and starts
#' afresh each time, also from a model that it has fitted before.
#' [predict()][predict.tenterhook_estimator] on a data frame then gives tidy results.
#'
#' For a canned estimator it fills in whatever you have not chosen:
#' * Feature columns. Numbers are standardised, and a missing one becomes the mean, with a column
#'   that marks it. Categories get a learned vocabulary and an indicator or, in a network and with
#'   more than 16 values, an embedding; of so many values, those that occur once are left out.
#'   A list column holds categories if it has labels, or whole numbers in rows of unequal length;
#'   otherwise it holds numbers, and an empty row is missing.
#' * The classes, from the response. A numeric response is standardised for training only.
#' * Adam, and the mean loss.
#'
#' It holds out some rows, lowers the learning rate when their loss levels off, stops when that no
#' longer helps, and keeps the best weights. It writes files only if the estimator has a
#' `model_dir`, where it moves any earlier checkpoints into a folder `earlier-<n>`. Open that
#' directory with [load_estimator()]: an estimator that scales its data otherwise refuses it.
#'
#' @param object An estimator.
#' @param formula A formula, as in [input_fn()]: with `.`, `-` and transformations, but no
#'   interactions.
#' @param data A data frame, a named list of columns or a matrix with column names.
#' @param ... Not used.
#' @param epochs A whole number: the most passes over the data. `NULL` suits the data's size.
#' @param batch_size A whole number, or `NULL` to suit the data's size.
#' @param validation A number, at least 0 and below 1: the share of the rows to hold out, in each
#'   class. Or a data frame to use instead. `NULL` holds out 0.15, or none of fewer than 100 rows.
#' @param patience A whole number: after how many evaluations that are no better to stop. There is
#'   one after each epoch or, for small data, after every 50 steps.
#' @inheritParams train
#' @returns A new, trained estimator.
#' @examples
#' set.seed(1)
#' fitted <- fit(dnn_classifier(hidden_units = 16), Species ~ ., data = iris)
#' predict(fitted, iris[c(1, 51, 101), ], type = "prob")
#'
#' coef(fit(linear_regressor(), mpg ~ wt + log(hp), data = mtcars))
#' @export
fit.tenterhook_estimator <- function(object, formula, data, ..., epochs = NULL, batch_size = NULL,
                                     validation = NULL, patience = 12, hooks = NULL,
                                     view_metrics = FALSE) {
  check_dots_unused(...)
  check_that(formula, is_two_sided(formula), "a formula with a response", "formula")
  check_given(data)
  check_count(epochs, allow_null = TRUE)
  check_size(batch_size, allow_null = TRUE)
  if (!is.list(validation)) check_number(validation, min = 0, below = 1, allow_null = TRUE)
  check_count(patience)
  check_flag(view_metrics)
  hooks <- as_hook_list(hooks)
  whole <- fitting_input(object, formula, data)
  fitted <- estimator_to_fit(object, whole)
  parts <- split_for_validation(fitted, whole, validation)

  rows <- parts$training$rows
  batch_size <- batch_size %||% 2^max(5, min(8, floor(log2(rows / 50))))
  steps_in_epoch <- max(1, rows / batch_size)
  input <- parts$training
  input[c("batch_size", "shuffle")] <- list(min(batch_size, rows), TRUE)
  is_validated <- !is.null(parts$validation)
  input$num_epochs <- epochs %||% if (is_validated) {
    max(100, ceiling(20000 / steps_in_epoch))
  } else {
    max(20, ceiling(2000 / steps_in_epoch))
  }
  evaluation <- if (is_validated) {
    interval <- ceiling(max(50, steps_in_epoch))
    eval_spec(as_input_fn(parts$validation), every_n_steps = interval)$args
  }
  if (is_validated) hooks <- c(hooks, stopping_hooks(fitted, patience))
  train_model(
    fitted, as_input_fn(input), hooks, evaluation = evaluation, view_metrics = view_metrics
  )
  fitted
}

#' @importFrom generics fit
#' @export
generics::fit

# All the rows, in order. A weight column joins the features, whatever the formula says.
fitting_input <- function(object, formula, data) {
  input <- input_fn(formula, data = data, shuffle = FALSE, batch_size = 512)(NULL)
  if (input$rows == 0) abort_data("The input has no rows.")
  key <- object$estimator$model[["weight_column"]]$key
  if (is.matrix(data)) data <- matrix_columns(data, "data")
  if (!is.null(key)) input$features[key] <- select_columns(key, as.list(data), "data")
  input
}

estimator_to_fit <- function(object, input) {
  state <- object$estimator
  config <- state$config
  directory <- object$args$model_dir %||% config$model_dir
  if (is.null(directory)) config$checkpoints <- FALSE
  place <- list(
    model_dir = if (!is.null(directory)) state$model_dir, config = config,
    warm_start_from = state$warm_start
  )
  fitted <- if (is_canned(object)) {
    canned_to_fit(state, input, place)
  } else {
    args <- replace(object$args, names(place), place)
    `class<-`(new_estimator(state$model, args, NULL), class(object))
  }
  fitted$estimator$starts_afresh <- TRUE
  fitted
}

# Gives the `training` input, and the `validation` one or NULL.
split_for_validation <- function(fitted, input, validation) {
  # On all the rows, so that an error counts them as the user does.
  run <- prepare_run(fitted, input, "train")
  state <- fitted$estimator
  state$schema <- run$schema
  if (is.list(validation)) {
    take <- function(part) {
      table_columns(names(part), as.list(validation), input$terms, "validation")
    }
    held_out <- new_input(take(input$features), take(input$response))
    return(list(training = input, validation = held_out))
  }
  share <- validation %||% if (input$rows >= 100) 0.15 else 0
  if (share == 0) return(list(training = input))
  labels <- input$response[[1]]
  is_classifier <- is_canned(fitted) && canned_task(fitted$estimator$model) == "classifier"
  seed <- fitted$estimator$config$tf_random_seed %||% draw_seed()
  noise <- with_current_graph(NULL, as.array(op_random_uniform(input$rows, seed = seed)))
  # Every so many rows of a random order within each class.
  ordered <- if (is_classifier) order(match(labels, unique(labels)), noise) else order(noise)
  is_held <- diff(floor(share * (0:input$rows))) > 0
  if (!any(is_held)) abort_argument("{.arg validation} holds out none of the {input$rows} rows.")
  list(
    training = take_rows(input, sort(ordered[!is_held])),
    validation = take_rows(input, sort(ordered[is_held]))
  )
}

take_rows <- function(input, rows) {
  for (part in c("features", "response", "variables")) {
    input[[part]] <- lapply(input[[part]], rows_of, rows)
  }
  input$rows <- length(rows)
  input
}

stopping_hooks <- function(fitted, patience) {
  model <- fitted$estimator$model
  metric <- if (is_canned(fitted)) "average_loss" else "loss"
  rate <- (model[["network"]] %||% model[["linear"]])$optimizer$learning_rate
  hooks <- drop_null(list(
    if (is.numeric(rate)) {
      hook_reduce_lr_on_plateau(
        metric, factor = 0.3, patience = ceiling(patience / 3), min_delta = 0
      )
    },
    hook_early_stopping(metric, patience)
  ))
  lapply(hooks, `[[<-`, "is_ours", TRUE)
}
