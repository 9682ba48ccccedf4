# A response says all that the rest of the package knows of what a model predicts. It is plain data,
# with methods for the generics below. `seen` is always the `labels` of the model's blueprint.

# * `task` ends the names of the canned constructors that take this response.
# * `label` describes the outputs, for printing.
# * `keys` name the predictions that the engine's response gives, and `main_key` the usual one.
# * `types` give the key behind each `type` of predict(), with the default first.
# * `has_classes` is whether the labels fall into a few groups, all of which a split must keep.
# * `is_standardised` is whether fit() learns a `scaling` for the labels.
# * `curvature` is the loss's second derivative for one row, as parsnip's arguments count it.
new_response <- function(class, ..., task = NULL, label = NULL, keys = NULL, main_key = NULL,
                         types = NULL, has_classes = FALSE, is_standardised = FALSE, scaling = NULL,
                         curvature = 1) {
  structure(class = c(class, "tenterhook_response"), list(
    task = task, label = label, keys = keys, main_key = main_key, types = types,
    has_classes = has_classes, is_standardised = is_standardised, scaling = scaling,
    curvature = curvature, ...
  ))
}

# Returns the response of a canned constructor, given all its arguments.
canned_response <- function(task, args, scaling) {
  switch(task,
    classifier = class_response(args$n_classes, args$label_vocabulary),
    regressor = numeric_response(args$label_dimension, scaling)
  )
}

# Returns a response of the kind that suits some values, for a caller that names no task.
response_for <- function(values) if (is.numeric(values)) numeric_response() else class_response()

# Returns the `levels` behind the codes of the labels in `column`, and any `vocabulary` of them.
learn_levels <- function(response, column) UseMethod("learn_levels")

# Returns the engine's column for the labels.
encode_labels <- function(response, column, seen) UseMethod("encode_labels")

# Returns the `kind` and the `settings` from which the engine makes its own response.
engine_response <- function(response, seen) UseMethod("engine_response")

# Returns the constructor's `args`, with those added that fit() can tell from the labels.
with_label_arguments <- function(response, args, column, scaling) UseMethod("with_label_arguments")

output_names <- function(response, seen) UseMethod("output_names")

# Cuts `x`, the tensor or the matrix behind a `type` of prediction, into a list of vectors.
split_prediction <- function(response, x, type) UseMethod("split_prediction")

# Gives those vectors the names and classes that tidymodels expects.
name_predictions <- function(response, columns, type, seen) UseMethod("name_predictions")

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
split_prediction.default <- function(response, x, type) {
  lapply(seq_len(dim(x)[[2]]), function(j) x[, j])
}

#' @export
name_predictions.default <- function(response, columns, type, seen) {
  suffixes <- if (length(columns) > 1) paste0("_", output_names(response, seen)[seq_along(columns)])
  stats::setNames(lapply(columns, as.double), paste0(".pred", suffixes))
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
