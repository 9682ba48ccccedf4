# What fit() learns from rows that a model was not trained on: how sure its probabilities may be,
# and how far off its numbers are.
#
# Such rows come in parts. A part has its `input`, and what one model gave for it. That is the
# `logits` before the head and the response's `parameters` for a classifier, and otherwise the
# numbers that were `predicted`.

most_held_out_rows <- 20000

is_calibrated <- function(response) "prob" %in% names(response$types)

# Returns the part for some rows, or NULL if the model has nothing to learn from them.
held_out_part <- function(object, input) {
  response <- state_of(object)$model$response
  if (!is_calibrated(response) && is.null(range_of_labels(response))) return(NULL)
  input <- thinned_table(input, most_held_out_rows)
  input$batch_size <- 2048
  fetch <- if (is_calibrated(response)) function(x) list(the$graph$get_tensor_by_name("head/input"))
  result <- suppressWarnings(
    predict_arrays(object, input, response$main_key, split = fetch), "tenterhook_warning"
  )
  if (is.null(fetch)) return(list(input = input, predicted = result$arrays[[1]]))
  parameters <- stored_values(object, "head/parameters")
  list(input = input, logits = result$arrays[[1]], parameters = parameters)
}

# Returns at `most` so many rows from all through a table or a stream.
thinned_table <- function(input, most) {
  if (is_stream(input)) {
    kept <- NULL
    seen <- 0
    stride <- 1
    each_chunk(input$stream$dataset, stream_columns(input), function(chunk) {
      taken <- chunk_rows(chunk, which((seen + seq_len(chunk$rows)) %% stride == 0))
      kept <<- bind_chunks(drop_null(list(kept, if (taken$rows > 0) taken)))
      seen <<- seen + chunk$rows
      while (kept$rows > 2 * most) {
        kept <<- chunk_rows(kept, seq(2, kept$rows, 2))
        stride <<- 2 * stride
      }
    })
    input <- input_on(input, kept)
    input$stream <- NULL
  }
  if (input$rows > most) take_rows(input, spread_places(input$rows, most)) else input
}

without_predictors <- function(input, model) {
  is_kept <- names(input$features) %in% c(model$weight_column$key, model$offsets)
  input[c("features", "variables")] <- list(input$features[is_kept], NULL)
  input
}

# Builds the head of an estimator's model alone. For `parts` with the inputs and shapes of these, it
# gives their mean `loss()`, and the parts `with_predictions()`.
bare_head <- function(object, parts) {
  state <- state_of(object)
  model <- state$model
  model[c("columns", "keys")] <- list(list(), model$offsets)
  model$loss_reduction <- "sum_over_batch_size"
  inputs <- lapply(parts, `[[`, "input")
  rows <- vapply(inputs, `[[`, 0, "rows")
  columns <- lapply(inputs, function(input) {
    apply_blueprint(state$blueprint, value_views(model, input, state$blueprint, "eval"), input)
  })
  names <- paste0("target_", seq_along(columns[[1]]))
  feeds <- Map(columns, rows, f = function(own, rows) {
    stats::setNames(lapply(own, function(x) array(x$values, c(rows, x$shape))), names)
  })
  graph <- new_graph()
  spec <- with_graph(graph, {
    given <- Map(function(x, name) placeholder(x$dtype, c(NA, x$shape), name), columns[[1]], names)
    is_target <- nzchar(names2(given))
    logits <- placeholder("float32", c(NA, ncol(parts[[1]]$logits)), "given_logits")
    .Call(
      cpp_head_spec, current_graph(), with_engine_response(model, state$blueprint), "eval", logits,
      canned_targets(model, given[is_target], given[!is_target])
    )
  })
  on_cpu <- run_config(tf_random_seed = 0, session_config = session_config(device = "cpu"))
  session <- new_session(graph, on_cpu)
  run <- function(parts, fetch) {
    Map(parts, feeds, f = function(part, feed) {
      if (length(part$parameters) > 0) session$assign("head/parameters", array(part$parameters))
      session$run(fetch, c(feed, list(given_logits = part$logits)))
    })
  }
  list(
    loss = function(parts) sum(unlist(run(parts, spec$loss)) * rows) / sum(rows),
    with_predictions = function(parts) {
      Map(`[[<-`, parts, "predicted", run(parts, spec$predictions[[model$response$main_key]]))
    }
  )
}

# `session` is that of the run which is ending.
learn_from_held_out <- function(object, session, parts, head = bare_head(object, parts)) {
  response <- state_of(object)$model$response
  if (is_calibrated(response)) {
    calibrate(object, session, parts, head)
  } else if (!is.null(range_of_labels(response))) {
    keep_residuals(object, parts)
  }
}

# Stretches the logits about their mean. The penalty keeps a few rows that happen to be all right
# from making the model sure, and the stretch must gain more than chance would give one parameter.
calibrate <- function(object, session, parts, head) {
  logits <- do.call(rbind, lapply(parts, `[[`, "logits"))
  if (!all(is.finite(logits))) return(invisible())
  center <- colMeans(logits)
  cost <- function(log_factor) {
    factor <- exp(log_factor)
    stretched <- lapply(parts, function(part) {
      part$logits <- factor * part$logits + rep((1 - factor) * center, each = nrow(part$logits))
      part
    })
    nrow(logits) * head$loss(stretched) + (log_factor / 0.3)^2 / 2
  }
  unchanged <- cost(0)
  if (!is.finite(unchanged)) return(invisible())
  best <- stats::optimize(cost, c(-2, 2), tol = 0.005)
  if (best$objective >= unchanged - 1) return(invisible())
  factor <- exp(best$minimum)
  rescale_logits(state_of(object)$model, object, session, factor, (1 - factor) * center)
}

keep_residuals <- function(object, parts) {
  model <- state_of(object)$model
  pairs <- do.call(cbind, lapply(parts, function(part) {
    own <- observed_values(model$response, response_column(part$input), object)
    counts <- weights_in(model, part$input) * (own$trials %||% 1) > 0
    rbind(c(part$predicted), as.vector(own$observed) - c(part$predicted))[, counts, drop = FALSE]
  }))
  pairs <- pairs[, is.finite(colSums(pairs)), drop = FALSE]
  pairs <- pairs[, spread_places(ncol(pairs), most_held_out_rows), drop = FALSE]
  keep_fitted_values(object, "residuals", pairs[, order(pairs[1, ])])
}
