# Prediction intervals. A method has a function to `split` the prediction's tensor into the vectors
# that it needs, and one that gives the `limits` from their values.

predict_intervals <- function(object, data, level, hooks, as_iterable) {
  response <- state_of(object)$model$response
  if (is.null(range_of_labels(response))) {
    abort_as("unavailable", c(
      "Only a canned regressor that predicts one mean has prediction intervals.",
      i = "{.fn family_quantile} predicts quantiles, and a survival model has its curves."
    ))
  }
  method <- exact_intervals(object, level) %||% conformal_intervals(object, level)
  present <- function(arrays, ...) {
    limits <- do.call(method$limits, lapply(unname(arrays), as.double))
    tibble::new_tibble(list(.pred_lower = limits[[1]], .pred_upper = limits[[2]]))
  }
  input <- prediction_input(object, data)
  key <- response$main_key
  if (as_iterable) return(iterate_predictions(object, input, key, hooks, method$split, present))
  present(predict_arrays(object, input, key, hooks, method$split)$arrays)
}

# Returns NULL unless the model is a least-squares fit with standard errors.
exact_intervals <- function(object, level) {
  model <- state_of(object)$model
  if (!has_normal_errors(model$response) || !is.null(reason_for_no_errors(object))) return(NULL)
  solution <- solution_of(object)
  covariance <- solver_covariance(object, solution$is_free)
  df <- residual_df(object, solution)
  # These are of the standardised response, whose square can't overflow.
  dispersion <- stored_values(object, "fitted/pearson") / df
  noise <- solution$loss / df * (model$origin$mean_weight %||% 1)
  reach <- stats::qt((1 + level) / 2, df) * model$response$scaling$scale
  list(
    split = function(x) {
      design <- design_rows(model)
      list(x[, 1], op_sum(op_matmul(design, constant(covariance, "float64")) * design, 2))
    },
    limits = function(mean, leverage) {
      margin <- reach * sqrt(noise + dispersion * leverage)
      list(mean - margin, mean + margin)
    }
  )
}

# Returns the rows of a solved model's design matrix, for the batch of the current graph.
design_rows <- function(model) {
  features <- batch_features(the$graph$.notes$batch, model$keys)
  columns <- lapply(model$linear$columns, function(column) {
    if (column$kind %in% categorical_kinds) column_indicator(column) else as_precise_column(column)
  })
  resolved <- resolve_columns(columns, features)
  parts <- lapply(resolved$columns, function(column) {
    values <- .Call(cpp_input_layer, current_graph(), "design", resolved$tensors, list(column))
    op_cast(values, "float64")
  })
  op_concatenate(c(list(op_ones_like(parts[[1]][, 1, drop = FALSE])), parts), axis = 2)
}

# The held-out rows are cut into groups by their predictions, so that the intervals can widen and
# lean as the errors do. Each group has enough rows that about 10 lie beyond each of its limits.
conformal_intervals <- function(object, level) {
  pairs <- fitted_values(object, "residuals")
  if (is.null(pairs)) {
    abort_as("unavailable", c(
      "This model has no prediction intervals.",
      i = "They need rows that {.fn fit} has held out, or an exact Gaussian fit with no penalty.",
      i = "Fit it with {.arg validation}, or use {.fn auto_regressor}."
    ))
  }
  predicted <- pairs[c(TRUE, FALSE)]
  residuals <- pairs[c(FALSE, TRUE)]
  count <- length(residuals)
  tail <- (1 - level) / 2
  least <- ceiling(1 / tail - 1 - 1e-9)
  if (count < least) {
    abort_as("unavailable", c(
      "A {.arg level} of {level} needs {format_count(least)} held-out rows, but this model had
       {format_count(count)}.",
      i = "Lower it, or hold out more rows. {.fn auto_regressor} holds out each in turn."
    ))
  }
  wanted <- min(max((count * tail) %/% 10, 1), 10)
  # Rows with equal predictions stay together.
  group <- ceiling(match(predicted, predicted) / count * wanted)
  if (any(table(group) < least)) group[] <- 1
  centers <- vapply(split(predicted, group), stats::median, 0)
  # A new residual falls below this type of quantile with just the chance that is asked for.
  ends <- vapply(split(residuals, group), stats::quantile, numeric(2), c(tail, 1 - tail), type = 6)
  margin <- function(mean, side) {
    if (length(centers) == 1) {
      ends[[side]]
    } else {
      stats::approx(centers, ends[side, ], mean, rule = 2)$y
    }
  }
  # Joining the groups' limits by lines changes how many rows they cover, which this puts right.
  beyond <- pmax(margin(predicted, 1) - residuals, residuals - margin(predicted, 2))
  widening <- stats::quantile(beyond, level, names = FALSE, type = 6)
  range <- range_of_labels(state_of(object)$model$response)
  limits <- function(mean) {
    middle <- mean + (margin(mean, 1) + margin(mean, 2)) / 2
    reach <- pmax((margin(mean, 2) - margin(mean, 1)) / 2 + widening, 0)
    lapply(list(middle - reach, middle + reach), function(x) pmin(pmax(x, range[[1]]), range[[2]]))
  }
  list(split = function(x) list(x[, 1]), limits = limits)
}
