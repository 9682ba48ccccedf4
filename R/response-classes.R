# The response of a classifier: one of several classes, under cross-entropy.

class_response <- function(family, args, ...) {
  n_classes <- args$n_classes
  check_count(n_classes, min = 2, max = if (family$name == "binomial") 2 else 1e7)
  new_class_response(
    NULL, args, ..., takes_offset = n_classes == 2,
    keys = c("logits", if (n_classes == 2) "logistic", "probabilities", "class_ids", "classes"),
    ranked_metrics = if (n_classes == 2) c("auc", "auc_precision_recall")
  )
}

new_class_response <- function(class, args, ...) {
  n_classes <- args$n_classes
  new_response(
    c(class, "tenterhook_classes"), ..., label = paste(n_classes, "classes"),
    main_key = "probabilities", types = c(class = "class_ids", prob = "probabilities"),
    has_classes = TRUE, inference = new_inference(2), n_classes = n_classes,
    vocabulary = as_label_vocabulary(args$label_vocabulary, n_classes)
  )
}

as_label_vocabulary <- function(label_vocabulary, n_classes) {
  if (is.list(label_vocabulary)) label_vocabulary <- unlist(label_vocabulary)
  check_that(
    label_vocabulary,
    is.character(label_vocabulary) && !anyNA(label_vocabulary) && !anyDuplicated(label_vocabulary),
    "distinct strings", "label_vocabulary", allow_null = TRUE
  )
  if (!is.null(label_vocabulary) && length(label_vocabulary) != n_classes) {
    abort_argument("{.arg label_vocabulary} has {length(label_vocabulary)} label{?s}, but
                    {.arg n_classes} is {n_classes}.")
  }
  unname(label_vocabulary)
}

#' @rawNamespace S3method(learn_levels, tenterhook_classes, learn_classes)
learn_classes <- function(response, column) {
  if (inherits(column$values, "Surv")) {
    abort_data("The response {.var {column$name}} is a survival time, which needs a regressor.")
  }
  levels <- response$vocabulary %||% levels(as_labels(column$values))
  is_ordered <- is.ordered(column$values) && identical(levels, levels(column$values))
  if (!is.character(column$values)) return(list(levels = levels, is_ordered = is_ordered))
  if (length(levels) != response$n_classes) {
    abort_data(c(
      "The response {.var {column$name}} has {length(levels)} distinct label{?s}, but
       {.arg n_classes} is {response$n_classes}.",
      i = "Change {.arg n_classes}, or list every class in {.arg label_vocabulary}."
    ))
  }
  list(levels = levels, vocabulary = levels)
}

#' @rawNamespace S3method(encode_labels, tenterhook_classes, encode_classes)
encode_classes <- function(response, column, seen) {
  if (!is.null(response$vocabulary)) {
    seen <- list(levels = response$vocabulary)
    values <- column$values
    if (!holds_labels(values)) {
      # A vocabulary may spell raw labels in hexadecimal, as as.character() does.
      is_hexadecimal <- isTRUE(attr(values, "were_bytes")) &&
        any(grepl("^(0[0-9]|[0-9][a-f]|[a-f][0-9a-f])$", response$vocabulary))
      distinct <- distinct_values(if (is_hexadecimal) as.raw(values) else values)
      column$values <- `dim<-`(category_text(distinct$words)[distinct$codes], dim(values))
    }
  }
  encoded <- encode_response(column, seen, "int32")
  if (prod(encoded$shape) != 1) {
    abort_data("A classifier needs one class for each row, but {.var {column$name}} has
                {prod(encoded$shape)} columns.")
  }
  check_class_ids(encoded, response$n_classes)
  encoded$shape <- NULL
  encoded
}

check_class_ids <- function(column, n_classes) {
  ids <- column$values
  row <- .Call(cpp_first_row_outside, ids, 0, n_classes - 1, TRUE)
  if (is.na(row)) return(invisible())
  if (is.null(column$levels)) {
    abort_data(c(
      "The response {.var {column$name}} has the label {ids[[row]]} in {name_row(row)}.",
      i = "With {n_classes} classes, labels are whole numbers from 0 to {n_classes - 1}."
    ))
  }
  abort_data(c(
    "The response {.var {column$name}} has {length(column$levels)} levels, but {.arg n_classes} is
     {n_classes}.",
    x = "In {name_row(row)} it is {.val {column$levels[[ids[[row]] + 1]]}}, which is level
         {ids[[row]] + 1}.",
    i = "Raise {.arg n_classes}, or drop unused levels with {.fn droplevels}."
  ))
}

#' @rawNamespace S3method(engine_response, tenterhook_classes, classes_for_engine)
classes_for_engine <- function(response, seen) {
  names <- response$vocabulary %||% seen$vocabulary %||% (seq_len(response$n_classes) - 1L)
  list(kind = "classes", settings = list(names = as.character(names)))
}

#' @rawNamespace S3method(with_label_arguments, tenterhook_classes, with_classes)
with_classes <- function(response, args, column, scaling) {
  values <- column$values
  if (NCOL(values) > 1 && !inherits(values, "Surv")) {
    abort_data(c(
      "A classifier needs one class for each row, but {.var {column$name}} has {NCOL(values)}
       columns.",
      i = "Use {.fn family_multi_label}, or a regressor with {.fn binomial} for counts."
    ))
  }
  if (inherits(values, "Surv")) learn_classes(response, column)
  words <- if (is.factor(values)) {
    named_levels(values, column$name)
  } else if (is.character(values)) {
    levels(as_labels(values))
  } else {
    sort(unique(values[!is.na(values)]))
  }
  are_ids <- is.numeric(values) && !is.null(args$n_classes)
  if (is.null(args$label_vocabulary) && !are_ids) {
    if (length(words) < 2) abort_data("The response {.var {column$name}} has only one class.")
    if (is.double(values) && !inherits(values, "integer64") && !are_whole(unclass(words))) {
      abort_data("A classifier needs classes, but {.var {column$name}} holds fractions.")
    }
    args$label_vocabulary <- if (is.character(words)) words else category_text(words)
  }
  args$n_classes <- args$n_classes %||% length(args$label_vocabulary)
  args
}

named_levels <- function(x, name) {
  row <- first_bad_row(!is.na(x) & is.na(levels(x))[x])
  if (!is.na(row)) {
    abort_data(c(
      "The response {.var {name}} has the level `NA`, first in {name_row(row)}.",
      i = "Give that class a name, or drop its rows."
    ))
  }
  setdiff(levels(x), NA)
}

# Any levels of the response that had no class come after those of the classes.
#' @rawNamespace S3method(output_names, tenterhook_classes, class_names)
class_names <- function(response, seen) {
  labels <- response$vocabulary %||% seen$levels %||%
    if (isTRUE(seen$is_logical)) c("FALSE", "TRUE")
  ids <- seq_len(response$n_classes) - 1
  make.unique(c(labels, as.character(ids[ids >= length(labels)])))
}

#' @rawNamespace S3method(split_prediction, tenterhook_classes, split_class_prediction)
split_class_prediction <- function(response, x, type) {
  if (type == "class") list(x[, 1] + 1L) else NextMethod()
}

#' @rawNamespace S3method(name_predictions, tenterhook_classes, name_class_predictions)
name_class_predictions <- function(response, columns, type, seen) {
  if (type != "class") return(NextMethod())
  labels <- class_names(response, seen)
  class <- c(if (isTRUE(seen$is_ordered)) "ordered", "factor")
  list(.pred_class = structure(as.integer(columns[[1]]), levels = labels, class = class))
}

#' @rawNamespace S3method(augmenting_columns, tenterhook_classes, probability_columns)
probability_columns <- function(response, object, data, predicted) {
  # Any warning of missing values has been given with the classes.
  suppressWarnings(stats::predict(object, data, type = "prob"), "tenterhook_warning")
}

#' @rawNamespace S3method(describe_response, tenterhook_classes, describe_classes)
describe_classes <- function(response, seen) {
  labels <- class_names(response, seen)[seq_len(response$n_classes)]
  if (length(labels) > 2) return("Family: multinomial")
  c("Family: binomial", paste0("Event: ", labels[[2]], " (against ", labels[[1]], ")"))
}

#' @rawNamespace S3method(observed_values, tenterhook_classes, observed_events)
observed_events <- function(response, column, object) {
  if (!"logistic" %in% response$keys) return(NULL)
  events <- encode_labels(response, column, state_of(object)$blueprint$labels)$values
  list(observed = as.double(events), model = stats::binomial())
}
