# What a run computes from all its rows once the weights are final. It does so in a hook, so that
# the last checkpoint has the result.

# Returns a list of at most one hook. Only a model that `is_fitted` gets its total corrected, and
# learns from the parts that `held_out(predicted)` returns. `predicted` is from balance(), or NULL.
finishing_hooks <- function(object, input, is_fitted, held_out) {
  model <- state_of(object)$model
  balances <- is_fitted && !is.null(model$response$mean_link) && isTRUE(model$is_balanced)
  step <- finishing_step(model$response, object, input)
  if (is.null(step) && !is_fitted) return(list())
  end <- function(session) {
    weights <- weights_of(object)
    if (.Call(cpp_weights_step, weights) == 0 || !.Call(cpp_weights_are_finite, weights)) return()
    with_current_graph(NULL, {
      predicted <- if (balances) balance(object, input, session)
      if (!is.null(step)) step(session)
      parts <- held_out(predicted)
      if (length(parts) > 0) learn_from_held_out(object, session, parts)
    })
  }
  list(new_hook("session_run", end = end, is_ours = TRUE))
}

# Early stopping leaves a network's total a little off. Its bias is moved to make that right. For a
# table, this returns the new predictions, which spares the held-out rows a pass of their own.
balance <- function(object, input, session) {
  model <- state_of(object)$model
  link_name <- model$response$mean_link
  inverse <- stats::make.link(link_name)$linkinv
  last_links <- NULL
  # Rows with nearly the same linear predictor are pooled. Under the identity link, all can be.
  sums <- sum_over_rows(object, input, function(link, column, weights) {
    last_links <<- link
    own <- observed_values(model$response, column, object)
    weights <- weights * (own$trials %||% 1)
    pool <- if (link_name == "identity") 0 else round(link, 2)
    cbind(pool, weights, weights * link, weights * as.vector(own$observed))
  })
  sums <- sums[sums[, 2] > 0, , drop = FALSE]
  scale <- model$response$scaling$scale %||% 1
  excess <- function(shift) {
    sum(sums[, 2] * inverse(sums[, 3] / sums[, 2] + shift * scale) - sums[, 4]) / scale
  }
  if (!isTRUE(excess(-3) < 0 && excess(3) > 0)) return(NULL)
  shift <- stats::uniroot(excess, c(-3, 3), tol = 1e-8)$root
  rescale_logits(model, object, session, 1, shift)
  if (!is_stream(input)) inverse(last_links + shift * scale)
}

# `tabulate(link, column, weights)` gives a matrix for some rows of the input, from their linear
# predictor, response and weights. Returns its other columns, summed for each value of the first.
sum_over_rows <- function(object, input, tabulate) {
  model <- state_of(object)$model
  sums <- NULL
  add <- function(piece) {
    piece$stream <- NULL
    piece$batch_size <- 8192
    key <- model$response$types[["link"]]
    link <- suppressWarnings(predict_arrays(object, piece, key)$arrays[[1]], "tenterhook_warning")
    rows <- rbind(sums, tabulate(as.vector(link), response_column(piece), weights_in(model, piece)))
    rows <- rows[stats::complete.cases(rows), , drop = FALSE]
    keys <- sort(unique(rows[, 1]))
    sums <<- unname(cbind(keys, rowsum(rows[, -1, drop = FALSE], match(rows[, 1], keys))))
  }
  if (!is_stream(input)) {
    add(input)
    return(sums)
  }
  # A generator may have no end.
  has_files <- length(input$stream$dataset$.paths) > 0
  left <- if (has_files) Inf else max(1e6, trained_steps(object) * input$batch_size)
  each_chunk(input$stream$dataset, stream_columns(input), function(chunk) {
    add(input_on(input, chunk))
    (left <<- left - chunk$rows) > 0
  })
  sums
}

# Returns the weight of each row of a table, in the user's own scale.
weights_in <- function(model, input) {
  column <- model$weight_column
  values <- if (!is.null(column)) input$features[[column$key]]
  if (is.null(values)) return(rep(1, input$rows))
  values <- as.double(as_numbers(values, column$key))
  if (!is.null(column$default_value)) values[!is.finite(values)] <- column$default_value
  if (is.null(column$normalizer_fn)) return(values)
  with_current_graph(NULL, as.double(column$normalizer_fn(constant(matrix(values), column$dtype))))
}

# Keeps numbers among the weights, where they hold for as long as the model is not trained on.
keep_fitted_values <- function(object, name, values) {
  stamped <- array(c(trained_steps(object), values))
  .Call(cpp_weights_insert, weights_of(object), paste0("fitted/", name), stamped)
}

fitted_values <- function(object, name) {
  stamped <- stored_values(object, paste0("fitted/", name))
  if (isTRUE(stamped[1] == trained_steps(object))) stamped[-1]
}

# Returns a variable as a plain vector, or NULL if there is none.
stored_values <- function(object, name) {
  weights <- weights_of(object)
  if (name %in% names(.Call(cpp_weights_shapes, weights))) {
    as.vector(.Call(cpp_weights_values, weights, name)[[1]])
  }
}
