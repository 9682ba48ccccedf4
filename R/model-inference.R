# Standard errors of a linear model that was solved exactly.

# Returns why the model has none, as a sentence; or NULL if it has them.
reason_for_no_errors <- function(object) {
  model <- state_of(object)$model
  solution <- solution_of(object)
  if (is.null(solution)) return("Only a linear model that `fit()` has solved has standard errors.")
  if (!solution$has_converged) return("The solver did not reach the optimum.")
  if (solution$is_penalized) {
    return("A penalty biases the estimates, so they have no standard errors.")
  }
  if (is.null(model$response$inference) || is.null(stored_values(object, "fitted/covariance"))) {
    return(paste0("The family ", format(model$response$family), " gives no standard errors."))
  }
  if (residual_df(object, solution) <= 0) "No degrees of freedom are left for standard errors."
}

# It is infinite for a response with no dispersion to estimate.
residual_df <- function(object, solution) {
  response <- state_of(object)$model$response
  if (!response$inference$has_dispersion) return(Inf)
  solution$rows - sum(solution$is_free) / response$outputs
}

# Returns the `estimates` of the coefficients, output by output, and then of the response's own
# parameters; their `terms` and `outputs`; and if they have one, their `covariance` and its `df`.
estimates_of <- function(object) {
  model <- state_of(object)$model
  weights <- as.matrix(stats::coef(object))
  parameters <- unlist(response_parameters(object))
  outputs <- if (ncol(weights) > 1) colnames(weights)[col(weights)]
  result <- list(
    estimates = unname(c(weights, parameters)), outputs = outputs,
    terms = c(rownames(weights)[row(weights)], names(parameters))
  )
  if (!is.null(reason_for_no_errors(object))) return(result)
  solution <- solution_of(object)
  covariance <- natural_covariance(object, model, solution, ncol(weights))
  is_aliased <- c(solution$is_aliased, logical(length(parameters)))
  covariance[is_aliased, ] <- covariance[, is_aliased] <- NA
  if (isFALSE(model$response$has_intercept)) covariance <- covariance[-1, -1, drop = FALSE]
  c(result, list(covariance = covariance, df = residual_df(object, solution)))
}

# The solver keeps the covariance only of each estimate that `is_free`. That of the others is 0.
solver_covariance <- function(object, is_free) {
  covariance <- matrix(0, length(is_free), length(is_free))
  covariance[is_free, is_free] <- stored_values(object, "fitted/covariance")
  covariance
}

natural_covariance <- function(object, model, solution, outputs) {
  raw <- stored_values(object, "head/parameters")
  covariance <- solver_covariance(object, c(solution$is_free, rep(TRUE, length(raw))))
  terms <- coefficient_terms(model, object)
  width <- length(terms$name)
  inference <- model$response$inference
  if (inference$has_dispersion) {
    pearson <- matrix(stored_values(object, "fitted/pearson"), outputs)
    pearson[lower.tri(pearson)] <- t(pearson)[lower.tri(pearson)]
    first <- seq_len(width)
    covariance <- kronecker(pearson / residual_df(object, solution), covariance[first, first])
  } else {
    covariance <- covariance / (inference$unit * (model$origin$mean_weight %||% 1))
  }
  scales <- rep_len(model$response$scaling$scale %||% 1, outputs)
  slopes <- parameter_slopes(object, raw)
  transform <- function(x) {
    for (k in seq_len(outputs)) {
      own <- (k - 1) * width + seq_len(width)
      x[own, ] <- on_data_scale(x[own, , drop = FALSE], terms) * scales[[k]]
    }
    own <- outputs * width + seq_along(raw)
    if (length(own) > 0) x[own, ] <- slopes %*% x[c(1, own), , drop = FALSE]
    x
  }
  transform(t(transform(covariance)))
}

# Returns the derivatives of the natural parameters by the intercept and by each raw one.
parameter_slopes <- function(object, raw) {
  if (is.null(raw)) return(NULL)
  natural <- function(x) natural_parameters(object, x[-1], x[[1]])
  steps <- diag(1e-5, length(raw) + 1)
  slopes <- apply(
    steps, 2, function(step) (natural(c(0, raw) + step) - natural(c(0, raw) - step)) / 2e-5
  )
  matrix(slopes, length(raw))
}

#' @rawNamespace S3method(tidy_weights, tenterhook_network_model, tidy_network)
tidy_network <- function(model, object, level) {
  if (!is_linear(model)) return(NextMethod())
  found <- estimates_of(object)
  table <- drop_null(list(output = found$outputs, term = found$terms, estimate = found$estimates))
  if (is.null(found$covariance)) return(tibble::as_tibble(table))
  errors <- sqrt(pmax(diag(found$covariance), 0))
  errors[errors == 0 & table$estimate == 0] <- NA
  statistics <- table$estimate / errors
  margins <- if (!is.null(level)) stats::qt((1 + level) / 2, found$df) * errors
  tibble::as_tibble(c(table, drop_null(list(
    std.error = errors, statistic = statistics, p.value = 2 * stats::pt(-abs(statistics), found$df),
    conf.low = if (!is.null(level)) table$estimate - margins,
    conf.high = if (!is.null(level)) table$estimate + margins
  ))))
}

#' @rawNamespace S3method(summarise_weights, tenterhook_network_model, summarise_network)
summarise_network <- function(model, object) {
  summary <- NextMethod()
  solution <- if (trained_steps(object) > 0) solution_of(object)
  if (is.null(solution)) return(summary)
  notes <- c(if (solution$ridge_reason > 0) describe_ridge(solution), reason_for_no_errors(object))
  c(summary, list(coefficients = tidy_network(model, object, NULL), notes = notes))
}

check_has_errors <- function(object) {
  check_trained(object)
  reason <- reason_for_no_errors(object)
  if (!is.null(reason)) abort_as("unavailable", "{reason}")
}

estimate_names <- function(table) {
  if (is.null(table[["output"]])) table$term else paste0(table$output, ":", table$term)
}
