# The response of a regressor whose loss the user has written with ops.

custom_response <- function(family, args, ...) {
  new_number_response("tenterhook_own_loss", args, ..., dimension = args$label_dimension)
}

#' @rawNamespace S3method(labels_to_profile, tenterhook_own_loss, no_label_profile)
#' @rawNamespace S3method(with_label_arguments, tenterhook_own_loss, with_label_columns)
with_label_columns <- function(response, args, column, scaling) {
  args$label_dimension <- args$label_dimension %||% NCOL(label_numbers(column))
  args
}

#' @rawNamespace S3method(engine_response, tenterhook_own_loss, own_loss_for_engine)
own_loss_for_engine <- function(response, seen) {
  own <- response$family$settings
  loss <- function(labels, logits) {
    losses <- own$loss(labels, logits)
    if (is_tensor(losses)) return(losses)
    abort_argument("The {.arg loss} of the family must return a tensor, not {describe(losses)}.")
  }
  width <- as.integer(response$dimension)
  list(
    kind = "custom", settings = list(outputs = width, label_width = width), loss = loss,
    inverse_link = if (!is.null(own$inverse_link)) {
      as_tensor_function(own$inverse_link, "inverse_link")
    }
  )
}
