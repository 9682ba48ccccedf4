# The coefficients of a model's linear part, on the scale of the data.

#' @rawNamespace S3method(coefficients_of, tenterhook_network_model, linear_coefficients)
linear_coefficients <- function(model, object) {
  if (is.null(model$linear)) return(NULL)
  weights <- coefficient_matrix(model, object)
  weights[solution_of(object)$is_aliased] <- NA
  if (isFALSE(model$response$has_intercept)) weights <- weights[-1, , drop = FALSE]
  if (ncol(weights) == 1) stats::setNames(weights[, 1], rownames(weights)) else weights
}

# Returns a column for each output, and a row for the intercept and for each weight.
coefficient_matrix <- function(model, object) {
  names <- c("bias_weights", paste0(vapply(model$linear$columns, `[[`, "", "name"), "/weights"))
  values <- unname(variable_value(object, paste0("linear/linear_model/", names)))
  values[[1]] <- matrix(values[[1]], 1)
  terms <- coefficient_terms(model, object)
  weights <- on_data_scale(do.call(rbind, values), terms)
  scaling <- model$response$scaling
  weights <- weights * rep(scaling$scale %||% 1, each = nrow(weights))
  weights[1, ] <- weights[1, ] + (scaling$center %||% 0)
  outputs <- if (ncol(weights) > 1) output_names(model$response, state_of(object)$blueprint$labels)
  `dimnames<-`(weights, list(terms$name, outputs[seq_len(ncol(weights))]))
}

# Returns the `name`, `center` and `scale` of each row of that matrix, and whether it
# `marks_missing` values.
coefficient_terms <- function(model, object) {
  columns <- unclass(model$linear$columns)
  shapes <- .Call(cpp_weights_shapes, weights_of(object))
  names <- paste0("linear/linear_model/", vapply(columns, `[[`, "", "name"), "/weights")
  counts <- vapply(shapes[names], `[[`, 0, 1)
  each <- function(describe) unlist(Map(describe, columns, counts), use.names = FALSE)
  blueprint <- state_of(object)$blueprint
  list(
    name = c("(Intercept)", each(function(column, count) weight_names(column, count, blueprint))),
    center = c(0, each(function(column, count) rep_len(column[["center"]] %||% 0, count))),
    scale = c(1, each(function(column, count) rep_len(column[["scale"]] %||% 1, count))),
    marks_missing = c(FALSE, each(function(column, count) {
      rep(column$kind %in% c("missing", "absence"), count)
    }))
  )
}

# Undoes the standardising of the features, for each column of `weights`.
on_data_scale <- function(weights, terms) {
  weights <- weights / terms$scale
  weights[1, ] <- weights[1, ] - colSums(weights * terms$center)
  weights
}

intercept_of <- function(object) {
  model <- state_of(object)$model
  if (is.null(model$linear) || !is_linear(model)) 0 else coefficient_matrix(model, object)[[1]]
}

# Returns the response's own parameters as a named list, which is empty if it learns none.
response_parameters <- function(object) {
  as.list(
    natural_parameters(object, stored_values(object, "head/parameters"), intercept_of(object))
  )
}

natural_parameters <- function(object, values, intercept) {
  if (is.null(values)) return(NULL)
  state <- state_of(object)
  seen <- state$blueprint$labels
  recipe <- engine_response(state$model$response, seen)
  values <- .Call(cpp_natural_parameters, recipe, array(values))
  name_parameters(state$model$response, values, intercept, seen)
}

weight_names <- function(column, count, blueprint) {
  numbered <- function(name, count) if (count == 1) name else paste0(name, "[", seq_len(count), "]")
  hashed <- function(ids) paste0(column$name, "#", ids - 1L, recycle0 = TRUE)
  switch(column$kind,
    indicator = , weighted = if (identical(column[["key"]], sparse_key)) {
      blueprint$features[[sparse_key]]$names
    } else {
      weight_names(column$column, count, blueprint)
    },
    hash = , crossed = hashed(seq_len(count)),
    vocabulary = {
      words <- column$vocabulary %||% blueprint$vocabularies[[column$key]]
      c(paste0(column$key, "=", words, recycle0 = TRUE), hashed(seq_len(count - length(words))))
    },
    identity = {
      levels <- blueprint$features[[column$key]]$levels[seq_len(count)] %||% NA
      paste0(column$key, "=", ifelse(rep_len(is.na(levels), count), seq_len(count) - 1L, levels))
    },
    bucketized = {
      intervals <- paste0("[", c(-Inf, column$boundaries), ",", c(column$boundaries, Inf), ")")
      sources <- numbered(column$column$key, count / length(intervals))
      paste0(rep(sources, each = length(intervals)), "=", intervals)
    },
    interaction_names(column, blueprint) %||% numbered(column$name, count)
  )
}

interaction_names <- function(column, blueprint) {
  key <- column[["key"]]
  if (is.null(key) || is.null(blueprint$term_settings[[key]]$parts)) return(NULL)
  paste0(blueprint$features[[key]]$names %||% key, if (column$kind == "missing") " is missing")
}
