# A response says all that the rest of the package knows of what a model predicts. It is plain data,
# with methods for the generics below. `seen` is always the `labels` of the model's blueprint.

# * `task` ends the names of the canned constructors that take this response.
# * `label` describes the outputs, for printing.
# * `keys` name the predictions that the engine's response gives, and `main_key` the usual one.
# * `types` give the key behind each `type` of predict(), with the default first.
# * `has_classes` is whether the labels fall into a few groups, all of which a split must keep.
# * `scaling` is what fit() has learned of the labels, and `is_precise` whether they are float64.
# * `curvature` is the loss's second derivative for one row, as parsnip's arguments count it.
# * `ranked_metrics` are those that some data leaves undefined.
# * `link_key` is the prediction that is the linear predictor. An offset adds to it, if the response
#   `takes_offset`; and a constant means nothing there unless it `has_intercept`.
# * `inference` is from new_inference(), if the loss is a likelihood or a quasi-likelihood.
# * `mean_link` names the link, if a model that fit() has trained is to predict the right total.
new_response <- function(class, ..., task = NULL, label = NULL, keys = NULL, main_key = NULL,
                         types = NULL, has_classes = FALSE, scaling = NULL, is_precise = FALSE,
                         curvature = 1, ranked_metrics = NULL, link_key = "logits",
                         takes_offset = TRUE, has_intercept = TRUE, inference = NULL,
                         mean_link = NULL) {
  structure(class = c(class, "tenterhook_response"), list(
    task = task, label = label, keys = keys, main_key = main_key,
    types = if (!is.null(types)) c(types, link = link_key), has_classes = has_classes,
    scaling = scaling, is_precise = is_precise, curvature = curvature,
    ranked_metrics = ranked_metrics, takes_offset = takes_offset, has_intercept = has_intercept,
    inference = inference, mean_link = mean_link, ...
  ))
}

# The solver's summed loss is in some `unit`, and the deviance is that sum times a
# `deviance_factor`. Standard errors take their scale from the residuals if the response
# `has_dispersion`.
new_inference <- function(deviance_factor = NULL, has_dispersion = FALSE, unit = 1) {
  list(deviance_factor = deviance_factor, has_dispersion = has_dispersion, unit = unit)
}

# Returns the function that makes the response of each family, with the default first.
response_makers <- function(task) {
  switch(task,
    classifier = list(
      classes = class_response, binomial = class_response, ordinal = ordinal_response,
      multi_label = multi_label_response
    ),
    regressor = list(
      gaussian = numeric_response, poisson = tweedie_response, quasipoisson = tweedie_response,
      Gamma = tweedie_response, tweedie = tweedie_response, binomial = binomial_response,
      quasibinomial = binomial_response, negative_binomial = negative_binomial_response,
      huber = huber_response, quantile = quantile_response, cox = cox_response, aft = aft_response,
      custom = custom_response
    )
  )
}

# Returns the response of a canned constructor, given all its arguments. `...` are the `scaling`,
# and whether it `is_precise`.
canned_response <- function(task, args, ...) {
  makers <- response_makers(task)
  family <- args$family %||% new_family(names(makers)[[1]])
  if (!isTRUE(family$name %in% names(makers))) {
    abort_argument("A {task} can't have the {.arg family} {format(family)}, which is for a
                    {setdiff(c('classifier', 'regressor'), task)}.")
  }
  response <- makers[[family$name]](family, args, task = task, ...)
  response$family <- family
  response
}

# Returns the family that some values of the response call for, if the user has stated none.
implied_family <- function(values) if (inherits(values, "Surv")) family_cox()

# Returns the constructor's task that suits some values, for a caller that names none.
task_for <- function(values) if (is.numeric(values)) "regressor" else "classifier"

# Returns the `levels` behind the codes of the labels in `column`, and any `vocabulary` of them.
learn_levels <- function(response, column) UseMethod("learn_levels")

# Returns the engine's column for the labels.
encode_labels <- function(response, column, seen) UseMethod("encode_labels")

# Returns the `kind` and the `settings` from which the engine makes its own response.
engine_response <- function(response, seen) UseMethod("engine_response")

# Returns the constructor's `args`, with those added that fit() can tell from the labels.
with_label_arguments <- function(response, args, column, scaling) UseMethod("with_label_arguments")

# Returns the numbers from which fit() learns the `scaling`, or NULL. `offset` is each row's, or 0.
labels_to_profile <- function(response, column, offset) UseMethod("labels_to_profile")

learn_scaling <- function(response, profile, name) UseMethod("learn_scaling")

output_names <- function(response, seen) UseMethod("output_names")

# Returns the response's own `values` that a model has learned, by name and as R's models give them.
# `intercept` is the linear model's.
name_parameters <- function(response, values, intercept, seen) UseMethod("name_parameters")

# Returns a function of the session, to call when some training on `input` ends; or NULL.
finishing_step <- function(response, object, input) UseMethod("finishing_step")

# Returns the labels as `observed` values on the scale of the predictions, with any `trials`; and a
# `model` that has the `variance` and `dev.resids` of a glm() family, if the response has those.
observed_values <- function(response, column, object) UseMethod("observed_values")

# Returns the log-likelihood, given the summed `loss`. `rows` has their `count` and whether the fit
# `is_weighted`; and, each computed only if it is used, the response's `column`, its `observed`
# values, their `trials` and their `weights`.
log_likelihood <- function(response, loss, rows) UseMethod("log_likelihood")

# Returns the least and the greatest label there can be, if the response predicts one mean of labels
# that are observed in full; otherwise NULL.
range_of_labels <- function(response) UseMethod("range_of_labels")

# Whether the loss is the likelihood of errors that are normal, with one variance.
has_normal_errors <- function(response) UseMethod("has_normal_errors")

# Returns the response's own lines in the print of a model that fit() has made.
describe_response <- function(response, seen) UseMethod("describe_response")

# Cuts `x`, the tensor or the matrix behind a `type` of prediction, into a list of vectors.
split_prediction <- function(response, x, type) UseMethod("split_prediction")

# Gives those vectors the names and classes that tidymodels expects.
name_predictions <- function(response, columns, type, seen) UseMethod("name_predictions")

# Does the same for a type that may need more of the estimator `object`, or an `eval_time`.
derive_predictions <- function(response, columns, type, object, eval_time) {
  UseMethod("derive_predictions")
}

# Returns the columns that augment() adds to the default predictions, which are `predicted`.
augmenting_columns <- function(response, object, data, predicted) UseMethod("augmenting_columns")

# The methods below serve a custom model, whose model function takes the labels as they come.

#' @export
learn_levels.default <- function(response, column) {
  list(levels = if (!is_codes(column$values)) levels(as_labels(column$values)))
}

#' @export
encode_labels.default <- function(response, column, seen) encode_response(column, seen)

#' @export
engine_response.default <- function(response, seen) NULL

#' @export
labels_to_profile.default <- function(response, column, offset) NULL

#' @export
name_parameters.default <- function(response, values, intercept, seen) NULL

#' @export
finishing_step.default <- function(response, object, input) NULL

#' @export
observed_values.default <- function(response, column, object) NULL

#' @export
range_of_labels.default <- function(response) NULL

#' @export
has_normal_errors.default <- function(response) FALSE

#' @export
log_likelihood.default <- function(response, loss, rows) -loss

#' @export
describe_response.default <- function(response, seen) paste("Family:", format(response$family))

#' @export
derive_predictions.default <- function(response, columns, type, object, eval_time) {
  name_predictions(response, columns, type, state_of(object)$blueprint$labels)
}

#' @export
split_prediction.default <- function(response, x, type) {
  lapply(seq_len(dim(x)[[2]]), function(j) x[, j])
}

#' @export
name_predictions.default <- function(response, columns, type, seen) {
  suffixes <- if (length(columns) > 1) paste0("_", output_names(response, seen)[seq_along(columns)])
  stats::setNames(
    lapply(columns, as.double), paste0(".pred", if (type == "link") "_link", suffixes)
  )
}

#' @export
augmenting_columns.default <- function(response, object, data, predicted) list()

# Returns the input's response as one column: its `name` and its `values`.
response_column <- function(input) {
  response <- input$response
  if (length(response) == 0) {
    abort_argument("Training and evaluation need a {.arg response} in {.fn input_fn}.")
  }
  if (length(response) == 1) return(list(name = names(response), values = response[[1]]))
  list(
    name = toString(names(response)),
    values = do.call(cbind, Map(as_numbers, response, names(response)))
  )
}

# Refuses the first row of the response that `is_outside` what its family takes.
check_label_range <- function(response, column, is_outside, what) {
  row <- first_bad_row(`dim<-`(is_outside, dim(column$values)))
  if (is.na(row)) return(invisible())
  abort_data(c(
    "The response {.var {column$name}} has
     {.val {unclass(column$values)[which(is_outside)[[1]]]}} in {name_row(row)}.",
    i = "The family {format(response$family)} needs {what}."
  ))
}

# Strings become a factor, with levels in an order that does not depend on the locale.
as_labels <- function(x) {
  if (!is.character(x)) return(x)
  distinct <- distinct_values(x)
  words <- as_utf8(distinct$words)
  levels <- sort(unique(words), method = "radix")
  structure(match(words, levels)[distinct$codes], dim = dim(x), levels = levels, class = "factor")
}

# Encodes numbers as they are, and a factor or strings as codes.
encode_response <- function(column, seen, dtype = NULL) {
  values <- column$values
  if (is.null(seen$levels) && !is_codes(values)) values <- as_labels(values)
  values <- conform_feature(values, column$name, seen)
  encoded <- encode_column(values, column$name, seen, dtype, "labels")
  unknown <- if (!is.null(encoded$levels)) which(is.na(encoded$values) & !is.na(values))
  if (length(unknown) > 0) {
    abort_data(c(
      "The response {.var {column$name}} has the unknown label
       {.val {as.character(values[[unknown[[1]]]])}} in {name_row(unknown[[1]])}.",
      i = "The model's labels are {.val {encoded$levels}}."
    ))
  }
  encoded
}
