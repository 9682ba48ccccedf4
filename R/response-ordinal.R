# The response of a classifier whose classes have an order, under proportional odds.

ordinal_response <- function(family, args, ...) {
  check_count(args$n_classes, min = 2, max = 200, arg = "n_classes")
  new_class_response(
    "tenterhook_ordinal", args, ..., has_intercept = FALSE,
    keys = c("logits", "probabilities", "class_ids", "classes")
  )
}

#' @rawNamespace S3method(learn_levels, tenterhook_ordinal, learn_ordered_classes)
learn_ordered_classes <- function(response, column) {
  check_has_order(column, response$vocabulary)
  replace(NextMethod(), "is_ordered", TRUE)
}

# Sorting strings would invent an order.
check_has_order <- function(column, vocabulary) {
  if (!is.null(vocabulary) || !is.character(column$values)) return(invisible())
  abort_data(c(
    "The response {.var {column$name}} holds strings, which have no order.",
    i = "Make it a factor with its levels in order, or give {.arg label_vocabulary}."
  ))
}

#' @rawNamespace S3method(with_label_arguments, tenterhook_ordinal, with_ordered_classes)
with_ordered_classes <- function(response, args, column, scaling) {
  check_has_order(column, args$label_vocabulary)
  NextMethod()
}

#' @rawNamespace S3method(describe_response, tenterhook_ordinal, describe_order)
describe_order <- function(response, seen) {
  labels <- class_names(response, seen)[seq_len(response$n_classes)]
  paste("Family: ordinal,", toString(paste(labels, collapse = " < "), width = 70))
}

#' @rawNamespace S3method(name_parameters, tenterhook_ordinal, name_cutpoints)
name_cutpoints <- function(response, values, intercept, seen) {
  labels <- class_names(response, seen)
  places <- seq_along(values)
  stats::setNames(values - intercept, paste0(labels[places], "|", labels[places + 1]))
}

# A linear model's intercept moves into the cutpoints, so that its linear predictor is polr()'s.
#' @rawNamespace S3method(finishing_step, tenterhook_ordinal, cutpoint_step)
cutpoint_step <- function(response, object, input) {
  function(session) {
    intercept <- intercept_of(object)
    if (intercept == 0) return(invisible())
    for (name in c(state_of(object)$model$bias, "head/parameters")) {
      values <- session$run(name)
      session$assign(name, replace(values, 1, values[[1]] - intercept))
    }
  }
}

#' @rawNamespace S3method(engine_response, tenterhook_ordinal, ordinal_for_engine)
ordinal_for_engine <- function(response, seen) replace(NextMethod(), "kind", "ordinal")
