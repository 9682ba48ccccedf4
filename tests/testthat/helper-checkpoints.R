saved_steps <- function(directory) as.double(sub(".*-", "", list_checkpoints(directory)))

every_steps <- function(steps, ...) run_config(save_checkpoints_steps = steps, ...)

# A network with dropout, so that resuming has random streams to get right.
noisy_model <- function(directory = NULL, save_steps = 7, ...) {
  iris_model(
    model_dir = directory, dropout = 0.2, optimizer = optimizer_adam(0.01),
    config = every_steps(save_steps, tf_random_seed = 3), ...
  )
}

fail_at <- function(step) at_step(step, function(context) stop("planned failure"))

# Logs the next of `scores` as the scalar "score" after each step.
scoring <- function(scores) {
  session_run_hook(after_run = function(context, values) {
    context$log_scalar("score", scores[[context$global_step]])
  })
}

quietly <- function(code) withr::with_options(list(tenterhook.quiet = TRUE), code)
