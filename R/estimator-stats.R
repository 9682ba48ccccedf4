#' R's generics for a fitted model
#'
#' These work on a model from [fit()][fit.tenterhook_estimator] as they do on one from `lm()` or
#' `glm()`. Each gives an error that says why, if it has no answer for a model.
#'
#' `vcov()`, `confint()` and `logLik()` need a linear model that was solved exactly, with no
#' penalty, and whose family has a likelihood. The intervals are Wald's, as from
#' `confint.default()`; they use the t distribution if the family has a dispersion. A baseline has a
#' variance of 0, and an aliased column `NA`. The response's own parameters, such as cutpoints, come
#' after the coefficients.
#'
#' A model refers to its data frame for as long as the R session lasts, and never saves it. So
#' `fitted()`, `residuals()`, `weights()`, `formula()` and `update()` refuse a model that was read
#' from a file, trained further, or fitted on a dataset. For such a model, use [augment()][tidiers]
#' or call `fit()` again.
#'
#' @param object,x A trained estimator.
#' @param parm Names or positions of coefficients. By default, all.
#' @param level A number between 0 and 1.
#' @param type A string: `"response"`, `"deviance"` or `"pearson"`. `NULL` takes `"deviance"` where
#'   `glm()` would, and otherwise `"response"`.
#' @param formula. A formula, in which `.` stands for that side of the model's own; or `NULL`.
#' @param y Not used.
#' @param ... For `update()`, arguments of `fit()` to change. For `plot()`, those of
#'   [plot()][training_history] for a history. Otherwise not used.
#' @returns `fitted()` gives what `predict()` does for the rows that were fitted, as a vector or a
#'   matrix; for two classes, the probability of the second. `update()` gives a new estimator.
#'   `plot()` draws the coefficients of a model that was solved, and the history of any other.
#' @examples
#' model <- fit(linear_regressor(family = poisson()), breaks ~ wool + tension, data = warpbreaks)
#' confint(model)
#' c(deviance(model), logLik(model), nobs(model), df.residual(model), sigma(model))
#' formula(model)
#' weights(model)
#' head(cbind(fitted(model), residuals(model)))
#' AIC(model, update(model, . ~ . + wool:tension))
#' sqrt(diag(vcov(model)))
#' plot(model)
#' @name model-generics
#' @importFrom stats confint deviance df.residual fitted formula logLik nobs residuals sigma
#' @importFrom stats update vcov weights
#' @export
vcov.tenterhook_estimator <- function(object, ...) {
  check_dots_unused(...)
  check_has_errors(object)
  found <- estimates_of(object)
  names <- estimate_names(list(output = found$outputs, term = found$terms))
  `dimnames<-`(found$covariance, list(names, names))
}

#' @rdname model-generics
#' @export
confint.tenterhook_estimator <- function(object, parm, level = 0.95, ...) {
  check_dots_unused(...)
  check_has_errors(object)
  table <- tidy(object, conf.int = TRUE, conf.level = level)
  ends <- paste(format(50 + c(-50, 50) * level, trim = TRUE, digits = 3, scientific = FALSE), "%")
  limits <- matrix(c(table$conf.low, table$conf.high), ncol = 2)
  dimnames(limits) <- list(estimate_names(table), ends)
  if (missing(parm)) return(limits)
  is_known <- parm %in% if (is.character(parm)) rownames(limits) else seq_len(nrow(limits))
  check_that(parm, all(is_known), "names or positions of the model's coefficients", "parm")
  limits[parm, , drop = FALSE]
}

#' @rdname model-generics
#' @export
nobs.tenterhook_estimator <- function(object, ...) {
  # stats passes `use.fallback` to every method.
  do.call(check_dots_unused, list(...)[setdiff(...names(), "use.fallback")])
  state_of(object)$model$origin$fitted_on$rows %||%
    abort_as("unavailable", "Only a canned model from {.fn fit} knows its number of rows.")
}

#' @rdname model-generics
#' @export
df.residual.tenterhook_estimator <- function(object, ...) {
  check_dots_unused(...)
  solution <- plain_solution(object)
  solution$rows - sum(solution$is_free) / NCOL(stats::coef(object))
}

plain_solution <- function(object) {
  check_trained(object)
  solution <- solution_of(object)
  if (isTRUE(solution$has_converged) && !solution$is_penalized) return(solution)
  abort_as("unavailable", "Only a linear model that {.fn fit} has solved with no penalty has known
                           degrees of freedom.")
}

#' @rdname model-generics
#' @export
sigma.tenterhook_estimator <- function(object, ...) {
  check_dots_unused(...)
  if (NCOL(stats::coef(object)) > 1) abort_as("unavailable", "This model has several outputs.")
  sqrt(deviance(object) / df.residual(object))
}

#' @rdname model-generics
#' @export
formula.tenterhook_estimator <- function(x, ...) {
  check_dots_unused(...)
  fitting_arguments(x, "formula")$formula
}

#' @rdname model-generics
#' @export
weights.tenterhook_estimator <- function(object, ...) {
  check_dots_unused(...)
  weights_in(state_of(object)$model, fitted_rows(object, "weights"))
}

#' @rdname model-generics
#' @export
fitted.tenterhook_estimator <- function(object, ...) {
  check_dots_unused(...)
  fitted_means(object, fitted_rows(object, "fitted"))
}

fitted_means <- function(object, input) {
  response <- state_of(object)$model$response
  key <- if ("logistic" %in% response$keys) "logistic" else response$main_key
  input$batch_size <- 8192
  values <- suppressWarnings(predict_arrays(object, input, key), "tenterhook_unknown_values")
  values <- drop_single_column(values$arrays[[key]])
  if (!is.matrix(values)) return(values)
  names <- output_names(response, state_of(object)$blueprint$labels)
  `colnames<-`(values, names[seq_len(ncol(values))])
}

#' @rdname model-generics
#' @export
residuals.tenterhook_estimator <- function(object, type = NULL, ...) {
  check_dots_unused(...)
  input <- fitted_rows(object, "residuals")
  model <- state_of(object)$model
  own <- observed_values(model$response, response_column(input), object)
  if (is.null(own)) {
    abort_as("unavailable", "A model of this response has no residuals. Use {.fn predict}.")
  }
  types <- c("response", if (!is.null(own$model)) c("deviance", "pearson"))
  type <- type %||% own$usual_type %||% types[[min(2, length(types))]]
  check_choice(type, types)
  means <- fitted_means(object, input)
  observed <- as.vector(own$observed)
  errors <- observed - means
  weights <- rep_len(weights_in(model, input) * (own$trials %||% 1), length(means))
  switch(type,
    response = errors,
    pearson = errors * sqrt(weights / own$model$variance(as.vector(means))),
    deviance = sign(errors) * sqrt(
      pmax(own$model$dev.resids(observed, as.vector(means), weights), 0)
    )
  )
}

# Returns the solver's summed loss in the response's own units, or NULL if that has no single unit.
solved_loss <- function(object, solution) {
  model <- state_of(object)$model
  unit <- model$response$inference$unit
  if (length(unit) == 1) solution$loss * unit * (model$origin$mean_weight %||% 1)
}

#' @rdname model-generics
#' @export
deviance.tenterhook_estimator <- function(object, ...) {
  check_dots_unused(...)
  check_trained(object)
  model <- state_of(object)$model
  factor <- model$response$inference$deviance_factor
  solution <- solution_of(object)
  loss <- if (isTRUE(solution$has_converged)) solved_loss(object, solution)
  if (!is.null(factor) && !is.null(loss)) return(factor * loss)
  if (is.null(factor) && is.null(model$response$mean_link)) {
    abort_as("unavailable", "This model has no deviance. Use {.fn evaluate} for its loss.")
  }
  input <- fitted_rows(object, "deviance")
  metrics <- evaluate(
    copy_estimator(object, model_dir = NULL), as_input_fn(input), simplify = FALSE
  )
  mean <- metrics[["deviance"]] %||%
    (factor * metrics$average_loss * (model$response$dimension %||% 1))
  as.vector(mean) * sum(weights_in(model, input))
}

#' @rdname model-generics
#' @export
logLik.tenterhook_estimator <- function(object, ...) {
  check_dots_unused(...)
  solution <- plain_solution(object)
  model <- state_of(object)$model
  rows <- list2env(list(count = solution$rows, is_weighted = !is.null(model$weight_column)))
  delayedAssign("input", fitted_rows(object, "logLik"))
  delayedAssign("column", response_column(input), assign.env = rows)
  delayedAssign("own", observed_values(model$response, rows$column, object))
  delayedAssign("weights", weights_in(model, input), assign.env = rows)
  delayedAssign("observed", own$observed, assign.env = rows)
  delayedAssign("trials", own$trials, assign.env = rows)
  loss <- solved_loss(object, solution)
  value <- if (!is.null(loss)) log_likelihood(model$response, loss, rows)
  if (is.null(value)) abort_as("unavailable", "The family of this model has no log-likelihood.")
  df <- sum(
    solution$is_free, length(response_parameters(object)), model$response$inference$has_dispersion
  )
  structure(value, df = df, nobs = solution$rows, class = "logLik")
}

#' @rdname model-generics
#' @export
update.tenterhook_estimator <- function(object, formula. = NULL, ...) { # nolint.
  check_that(formula., is_formula(formula.), "a formula", "formula.", allow_null = TRUE)
  arguments <- fitting_arguments(object, "update")
  arguments[c("values", "unnamed_columns")] <- NULL
  changes <- rlang::enquos(...)
  check_named_list(changes, arg = "...")
  for (name in names(changes)) {
    is_lazy <- name %in% c("weights", "subset")
    arguments[name] <- list(if (is_lazy) changes[[name]] else rlang::eval_tidy(changes[[name]]))
  }
  if (!is.null(formula.)) arguments$formula <- updated_formula(arguments$formula, formula.)
  rlang::inject(fit(object, !!!arguments))
}

updated_formula <- function(old, new) {
  fill <- function(code, side) do.call(substitute, list(code, list(. = side)))
  left <- if (length(new) == 3) fill(new[[2]], old[[2]]) else old[[2]]
  rlang::new_formula(left, fill(new[[length(new)]], old[[3]]), environment(old))
}

#' @rdname model-generics
#' @export
plot.tenterhook_estimator <- function(x, y, ...) {
  if (!missing(y)) check_dots_unused(y = y)
  check_trained(x)
  if (is.null(solution_of(x))) return(plot(history_to_plot(x), ...))
  check_dots_unused(...)
  plot_coefficients(tidy_weights(state_of(x)$model, x, 0.95))
  invisible(x)
}

history_to_plot <- function(object) {
  training_history(object) %||% abort_as("not_found", c(
    "This model has no history to plot.",
    i = "A model that was opened from its directory has one once it is trained on."
  ))
}

# Draws the 30 largest, in their own order.
plot_coefficients <- function(table) {
  table <- table[table$term != "(Intercept)" & !is.na(table$estimate), ]
  table <- table[sort(utils::head(order(-abs(table$estimate)), 30), decreasing = TRUE), ]
  labels <- estimate_names(table)
  places <- seq_along(labels)
  inches <- min(max(graphics::strwidth(labels, "inches"), 0), graphics::par("fin")[[1]] / 2)
  old <- graphics::par(mai = c(0.9, inches + 0.4, 0.3, 0.3))
  on.exit(graphics::par(old))
  has_limits <- "conf.low" %in% names(table)
  plot(
    table$estimate, places, pch = 19, col = "steelblue", yaxt = "n", ylab = "",
    xlab = if (has_limits) "Coefficient, with its 95% interval" else "Coefficient",
    xlim = range(0, table$estimate, table[["conf.low"]], table[["conf.high"]], finite = TRUE),
    ylim = c(0.5, length(places) + 0.5)
  )
  graphics::axis(2, places, labels, las = 1)
  graphics::abline(v = 0, col = "grey60", lty = 2)
  if (has_limits) graphics::segments(table$conf.low, places, table$conf.high, col = "steelblue")
}
