# The response of a classifier that says of each of several labels whether a row has it.

multi_label_response <- function(family, args, ...) {
  count <- args$n_classes
  check_count(count, min = 2, max = 1e7, arg = "n_classes")
  new_response(
    "tenterhook_multi_label", ..., label = paste(count, "labels"),
    keys = c("logits", "class_ids", "probabilities"), main_key = "probabilities",
    types = c(class = "class_ids", prob = "probabilities"), inference = new_inference(2),
    ranked_metrics = c("auc", "auc_precision_recall"), dimension = count,
    label_names = as_label_vocabulary(args$label_vocabulary, count)
  )
}

label_flags <- function(response, column) {
  values <- column$values
  if (holds_labels(values) || NCOL(values) < 2 || inherits(values, "Surv")) {
    abort_data("{.fn family_multi_label} needs a column of 0 and 1 for each label, as in
                {.code cbind(a, b)}, which {.var {column$name}} is not.")
  }
  values <- as_numbers(values, column$name)
  check_label_range(response, column, values != 0 & values != 1, "0 or 1, or `FALSE` or `TRUE`")
  values
}

#' @rawNamespace S3method(encode_labels, tenterhook_multi_label, encode_flags)
encode_flags <- function(response, column, seen) {
  column$values <- conform_feature(column$values, column$name, seen)
  flags <- label_flags(response, column)
  if (ncol(flags) != response$dimension) {
    abort_data("The response {.var {column$name}} has {ncol(flags)} columns, but {.arg n_classes} is
                {response$dimension}.")
  }
  new_column(column$name, flags, "float32", "labels")
}

#' @rawNamespace S3method(engine_response, tenterhook_multi_label, multi_label_for_engine)
multi_label_for_engine <- function(response, seen) {
  list(kind = "multi_label", settings = list(outputs = as.integer(response$dimension)))
}

#' @rawNamespace S3method(with_label_arguments, tenterhook_multi_label, with_label_count)
with_label_count <- function(response, args, column, scaling) {
  args$n_classes <- args$n_classes %||% ncol(label_flags(response, column))
  args
}

#' @rawNamespace S3method(output_names, tenterhook_multi_label, flag_names)
flag_names <- function(response, seen) response$label_names %||% number_names(response, seen)

#' @rawNamespace S3method(name_predictions, tenterhook_multi_label, name_flag_predictions)
name_flag_predictions <- function(response, columns, type, seen) {
  if (type != "class") return(NextMethod())
  stats::setNames(lapply(columns, as.logical), paste0(".pred_class_", flag_names(response, seen)))
}

#' @rawNamespace S3method(augmenting_columns, tenterhook_multi_label, probability_columns)
#' @rawNamespace S3method(observed_values, tenterhook_multi_label, observed_flags)
observed_flags <- function(response, column, object) {
  list(observed = label_flags(response, column) + 0, model = stats::binomial())
}
