#' Tidy summaries of a model
#'
#' Methods for the generics of broom and tidymodels. They also serve a model that parsnip has
#' fitted with the [engine][parsnip_engines] `"tenterhook"`.
#'
#' @param x A trained estimator or, for `tidy()`, a [history][training_history].
#' @param new_data A data frame.
#' @param ... Not used.
#' @returns A tibble.
#'
#'   `tidy()` gives a linear model's [coefficients][coef.tenterhook_estimator] as `term` and
#'   `estimate`, with the `output` if there are several; the [feature_importances()] of trees; and
#'   the `layer`, `shape` and `parameters` of any other model. For a history it gives the `step`,
#'   `set` (`"training"` or `"validation"`), `metric` and `value` of each record.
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
tidy.tenterhook_estimator <- function(x, ...) {
  check_dots_unused(...)
  check_trained(x)
  model <- x$estimator$model
  if (has_trees(model)) return(feature_importances(x))
  if (!identical(model[["family"]], "linear")) return(summary(x)$layers)
  weights <- as.matrix(coef(x))
  tibble::as_tibble(drop_null(list(
    output = if (ncol(weights) > 1) colnames(weights)[col(weights)],
    term = rownames(weights)[row(weights)], estimate = as.vector(weights)
  )))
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
    parameters = if (has_trees(x$estimator$model)) {
      as.double(cpp_trees_summary(weights_of(x))$leaves)
    } else {
      summary(x)$parameters
    },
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
  if (is_canned_classifier(x)) {
    # Any warning of missing values has just been given.
    chances <- suppressWarnings(stats::predict(x, new_data, type = "prob"), "tenterhook_warning")
    added <- c(added, chances)
  } else if (is_canned(x) && length(added) == 1) {
    response <- observed_response(x, as.list(new_data))
    if (is.numeric(response)) added$.resid <- as.vector(response) - added$.pred
  }
  kept <- as.list(new_data)[!names(new_data) %in% names(added)]
  tibble::new_tibble(c(added, kept), nrow = nrow(new_data))
}

# NULL if `data` has neither the response nor the columns from which the formula computes it.
observed_response <- function(object, data) {
  name <- object$estimator$schema$labels$names
  terms <- object$estimator$terms
  if (length(name) != 1) return(NULL)
  sources <- if (name %in% names(data)) name else terms[[name]]$columns %||% name
  if (all(sources %in% names(data))) table_columns(name, data, terms, "new_data")[[1]]
}
