#' Tidy summaries of a model
#'
#' These are methods for the generics of broom and tidymodels. They also serve a model that parsnip
#' has fitted with the [engine][parsnip_engines] `"tenterhook"`.
#'
#' @param x A trained estimator or, for `tidy()`, a [history][training_history].
#' @param new_data A data frame.
#' @param ... Not used.
#' @param conf.int A flag: whether to add confidence intervals, which need standard errors.
#' @param conf.level A number between 0 and 1.
#' @returns A tibble.
#'
#'   `tidy()` gives a linear model's [coefficients][coef.tenterhook_estimator] as `term` and
#'   `estimate`, with the `output` if there are several, and the `std.error`, `statistic` and
#'   `p.value` [where they are valid][model-generics]; the [feature_importances()] of trees; each
#'   `member` of an ensemble with its held-out `loss` and its `weight`; and the
#'   [table of layers][coef.tenterhook_estimator] of any other model. For a history it gives the
#'   `step`, `set` (`"training"` or `"validation"`), `metric` and `value` of each record.
#'
#'   `glance()` gives one row: the `steps` trained; the number of `parameters`, which for trees are
#'   their leaves; and, of the last run, the `stop_reason` and the lowest `validation_loss` for each
#'   example. What is not known is `NA`.
#'
#'   `augment()` gives the predictions of every type, and then the columns of `new_data`. A
#'   regressor with one output adds `.resid`, if `new_data` has the response.
#' @examples
#' set.seed(1)
#' fitted <- fit(linear_regressor(), Sepal.Length ~ Petal.Length + Species, data = iris)
#' tidy(fitted)
#' glance(fitted)
#' augment(fitted, iris[c(1, 51, 101), ])
#' @name tidiers
#' @aliases tidy glance augment
#' @importFrom generics tidy glance augment
#' @rawNamespace export(tidy, glance, augment)
#' @export
tidy.tenterhook_estimator <- function(x, ..., conf.int = FALSE, conf.level = 0.95) { # nolint.
  check_dots_unused(...)
  check_flag(conf.int)
  check_number(conf.level, above = 0, below = 1)
  check_trained(x)
  if (conf.int) check_has_errors(x)
  tidy_weights(state_of(x)$model, x, if (conf.int) conf.level)
}

#' @rdname tidiers
#' @export
tidy.tenterhook_history <- function(x, ...) {
  check_dots_unused(...)
  training <- as.data.frame(x)
  scores <- as.list(x$evaluations)
  scores$global_step <- NULL
  steps <- as.double(x$evaluations$global_step)
  tibble::tibble(
    step = c(training$step, rep(steps, length(scores))),
    set = rep(c("training", "validation"), c(nrow(training), length(steps) * length(scores))),
    metric = c(training$metric, rep(names(scores), each = length(steps))),
    value = c(training$value, unlist(scores, use.names = FALSE))
  )
}

#' @rdname tidiers
#' @export
glance.tenterhook_estimator <- function(x, ...) {
  check_dots_unused(...)
  check_trained(x)
  history <- training_history(x)
  losses <- history$evaluation_metrics$mean_losses
  tibble::tibble(
    steps = trained_steps(x),
    parameters = summarise_weights(state_of(x)$model, x)$size,
    stop_reason = history$stop_reason %||% NA_character_,
    validation_loss = if (any(!is.na(losses))) min(losses, na.rm = TRUE) else NA_real_
  )
}

#' @rdname tidiers
#' @export
augment.tenterhook_estimator <- function(x, new_data, ...) {
  check_dots_unused(...)
  check_that(new_data, is.data.frame(new_data), "a data frame", "new_data")
  added <- as.list(stats::predict(x, new_data))
  added <- c(added, augmenting_columns(state_of(x)$model$response, x, new_data, added))
  kept <- as.list(new_data)[!names(new_data) %in% names(added)]
  tibble::new_tibble(c(added, kept), nrow = nrow(new_data))
}
