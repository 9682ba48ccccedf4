tf_optimize_loss <- function(loss, global_step, learning_rate, optimizer,
                             gradient_noise_scale = NULL, gradient_multipliers = NULL,
                             clip_gradients = NULL, learning_rate_decay_fn = NULL,
                             update_ops = NULL, variables = NULL, name = NULL, summaries = NULL,
                             colocate_gradients_with_ops = FALSE, increment_global_step = TRUE) {
  check_tensor(loss)
  check_tensor(global_step, allow_null = TRUE)
  check_unavailable(gradient_noise_scale, "gradient noise")
  check_unavailable(gradient_multipliers, "gradient multipliers")
  check_number(clip_gradients, above = 0, allow_null = TRUE)
  check_string(name, allow_null = TRUE)
  note_no_effect(colocate_gradients_with_ops, FALSE)
  check_unavailable(increment_global_step, "step that goes uncounted", TRUE)
  updates <- as_tensor_list(update_ops %||% get_collection("update_ops"), "update_ops")
  if (!is.null(variables)) variables <- as_tensor_list(variables)

  rate <- decayed_rate(learning_rate, learning_rate_decay_fn, global_step)
  optimizer <- optimizer_with_rate(optimizer, rate)
  if (!is.null(clip_gradients)) optimizer$settings$global_clipnorm <- as.double(clip_gradients)
  watched <- list(loss = loss, learning_rate = optimizer$learning_rate)
  watched <- watched[chosen_summaries(summaries, names(watched))]
  with_name_scope(name %||% "OptimizeLoss", Map(summary_scalar, names(watched), watched))

  step <- tf_minimize(optimizer, loss, global_step, variables)
  if (length(updates) == 0 || is_eager(step)) as_operation(step) else op_group(updates, step)
}

decayed_rate <- function(learning_rate, learning_rate_decay_fn, step) {
  check_given(learning_rate)
  check_function(learning_rate_decay_fn, c("learning_rate", "global_step"), allow_null = TRUE)
  if (is.null(learning_rate_decay_fn)) return(learning_rate)
  if (is.null(learning_rate)) {
    abort_argument("{.arg learning_rate_decay_fn} needs a {.arg learning_rate}.")
  }
  learning_rate_decay_fn(learning_rate, step %||% global_step())
}

# From a name, a function of the rate, or an optimizer, which has a rate of its own.
optimizer_with_rate <- function(optimizer, rate) {
  check_given(optimizer)
  if (is.character(optimizer)) {
    by_name <- list(
      Adagrad = tf_adagrad, Adam = tf_adam, Ftrl = tf_ftrl,
      Momentum = function(rate) tf_momentum(rate, 0.9), RMSProp = tf_rmsprop,
      SGD = tf_gradient_descent
    )
    check_choice(optimizer, names(by_name))
    return(by_name[[optimizer]](rate))
  }
  if (is.function(optimizer)) {
    check_function(optimizer, if (is.null(rate)) character() else "learning_rate")
    optimizer <- if (is.null(rate)) optimizer() else optimizer(rate)
  } else if (!is.null(rate) && inherits(optimizer, "tenterhook_optimizer")) {
    inform_once("own_rate", "{.arg learning_rate} has no effect: {.arg optimizer} has its own.")
  }
  check_inherits(optimizer, "tenterhook_optimizer", "an optimizer, its name or its constructor")
  optimizer
}

chosen_summaries <- function(summaries, known) {
  if (is.null(summaries)) return(known)
  chosen <- unlist(summaries) %||% character()
  check_that(summaries, is.character(chosen), "a character vector", "summaries")
  unknown <- setdiff(chosen, known)
  if (length(unknown) > 0) {
    abort_as("unavailable", "{.arg summaries} can hold {.val {known}}, but not {.val {unknown}}.")
  }
  unique(chosen)
}
