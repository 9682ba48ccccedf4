#' Look inside a model
#'
#' `coef()` gives the weights of a linear model, or of a combined model's linear part, on the scale
#' of the data even where [fit()][fit.tenterhook_estimator] has standardised it. `summary()` lists
#' the layers in the order in which they are built, with the shape of their output, and counts their
#' parameters. It marks a layer as frozen if the last training run had no way to change its weights.
#' The order, the outputs and the marks come from that run, so a model that has only been opened
#' from its directory lists its layers by name.
#'
#' Weights are named as `wt`, `scores[2]`, `colour=red`, `age=[18,40)` and, for a hash bucket,
#' `city#12`. Every category has a weight. In a model that `fit()` solved with no penalty, that of a
#' factor's first level is 0, an aliased column's is `NA`, and `summary()` shows the coefficients
#' with their standard errors. A Cox or an ordinal model has no intercept.
#'
#' @param object An estimator.
#' @param ... Not used.
#' @returns `coef()` returns a named vector or, with several outputs, a matrix with a column for
#'   each; and `NULL` for a model with no linear part. `summary()` returns a list whose `layers` is
#'   a tibble, once the model is trained. It has each `layer`, the `shape` of its main weight, its
#'   `parameters`, the shape of its `output` and whether it is `frozen`. For a solved model,
#'   its `coefficients` are those of [tidy()][tidiers].
#' @examples
#' fitted <- fit(linear_regressor(), Sepal.Length ~ Petal.Length + Species, data = iris)
#' coef(fitted)
#' summary(fitted)
#' @importFrom stats coef
#' @export
coef.tenterhook_estimator <- function(object, ...) {
  check_dots_unused(...)
  coefficients_of(state_of(object)$model, object)
}

#' @rdname coef.tenterhook_estimator
#' @export
summary.tenterhook_estimator <- function(object, ...) {
  check_dots_unused(...)
  load_newer_checkpoint(object)
  weights <- summarise_weights(state_of(object)$model, object)
  own <- if (is.null(weights$coefficients) && trained_steps(object) > 0) response_parameters(object)
  learned <- paste0(names(own), ": ", signif(as.double(own), 4), recycle0 = TRUE)
  structure(class = "tenterhook_estimator_summary", list(
    description = c(format(object), weights$lines, learned), layers = weights$layers,
    parameters = sum(weights$layers$parameters), coefficients = weights$coefficients,
    notes = weights$notes
  ))
}

#' @export
summary.tenterhook_trainer <- function(object, ...) summary(as_model(object), ...)

#' @export
summary.tenterhook_object <- function(object, ...) {
  abort_argument("There is no summary of {describe(object)}. Print it instead.")
}

# Tells which of all the `names` of a model's variables are the step count or an optimizer's state.
is_training_state <- function(names) {
  # A slot's name goes on from its variable's, past at most a partition's.
  is_slot <- dirname(names) %in% names | dirname(dirname(names)) %in% names
  is_slot | grepl("^(global_step$|beta[12]_power|training/|OptimizeLoss/|fitted/)", names)
}

#' @export
print.tenterhook_estimator_summary <- function(x, ...) {
  cat(x$description, sep = "\n")
  if (!is.null(x$coefficients)) print_coefficients(x$coefficients, x$notes)
  if (nrow(x$layers) == 0 || !is.null(x$coefficients)) return(invisible(x))
  print_layers(x$layers)
  invisible(x)
}

print_coefficients <- function(table, notes) {
  shown <- utils::head(table, 100)
  headings <- c(
    estimate = "Estimate", std.error = "Std. Error", statistic = "Statistic", p.value = "p-value"
  )
  headings <- headings[names(headings) %in% names(shown)]
  numbers <- as.matrix(shown[names(headings)])
  dimnames(numbers) <- list(estimate_names(shown), headings)
  cat("\n")
  if (ncol(numbers) == 1) {
    print(numbers, digits = 4)
  } else {
    stats::printCoefmat(numbers, signif.stars = FALSE, has.Pvalue = TRUE, na.print = "")
  }
  if (nrow(table) > nrow(shown)) cat("... and", format_count(nrow(table) - nrow(shown)), "more\n")
  if (length(notes) > 0) cat("", strwrap(notes), sep = "\n")
}
