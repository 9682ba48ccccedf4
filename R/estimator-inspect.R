#' Look inside a model
#'
#' `coef()` gives the weights of a linear model, or of a combined model's linear part, on the scale
#' of the data even where [fit()][fit.tenterhook_estimator] has standardised it. `summary()` lists
#' the layers and counts their parameters.
#'
#' Weights are named as `wt`, `scores[2]`, `colour=red`, `age=[18,40)` and, for a hash bucket,
#' `city#12`. Every category has a weight, and none is left out as a baseline.
#'
#' @param object An estimator.
#' @param ... Not used.
#' @returns `coef()` returns a named vector or, with several outputs, a matrix with a column for
#'   each; and `NULL` for a model with no linear part. `summary()` returns a list whose `layers` is
#'   a tibble of each `layer`, its `shape` and its `parameters`, once the model is trained.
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
  structure(class = "tenterhook_estimator_summary", list(
    description = c(format(object), weights$lines), layers = weights$layers,
    parameters = sum(weights$layers$parameters)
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
  is_slot | grepl("^(global_step$|beta[12]_power|training/|OptimizeLoss/)", names)
}

layer_table <- function(shapes) {
  shapes <- shapes[!is_training_state(as.character(names(shapes)))]
  layers <- sub("/(kernel|bias|biases|weights|embedding_weights)$", "", as.character(names(shapes)))
  # Embeddings first, and layer 10 after layer 9.
  stems <- sub("_[0-9]+$", "", layers)
  places <- order(!grepl("input_layer", layers), stems, nchar(layers), method = "radix")
  groups <- split(shapes, factor(layers, unique(layers[places])))
  main_shape <- function(group) format_shape(group[[which.max(lengths(group))]])
  tibble::tibble(
    layer = names(groups),
    shape = vapply(groups, main_shape, "", USE.NAMES = FALSE),
    parameters = vapply(groups, function(group) sum(vapply(group, prod, 0)), 0, USE.NAMES = FALSE)
  )
}

#' @export
print.tenterhook_estimator_summary <- function(x, ...) {
  cat(x$description, sep = "\n")
  if (nrow(x$layers) == 0) return(invisible(x))
  shown <- utils::head(x$layers, 40)
  scopes <- "^(dnn/input_from_feature_columns/input_layer|linear/linear_model)/"
  names <- sub(scopes, "", shown$layer)
  is_linear <- startsWith(shown$layer, "linear/")
  cat("", paste(
    format(c("Layer", paste0(ifelse(is_linear, "linear/", ""), names))),
    format(c("Shape", shown$shape)),
    format(c("Parameters", format_count(shown$parameters)), justify = "right"),
    sep = "  "
  ), sep = "\n")
  if (nrow(x$layers) > nrow(shown)) cat("... and", nrow(x$layers) - nrow(shown), "more\n")
  cat("Total parameters: ", format_count(x$parameters), "\n", sep = "")
  invisible(x)
}
