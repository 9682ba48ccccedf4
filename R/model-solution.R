# A linear model that fit() solves to its optimum. The engine's linear/solver.h lists what it
# leaves.

#' @rawNamespace S3method(can_be_solved, tenterhook_network_model, linear_can_be_solved)
linear_can_be_solved <- function(model) {
  # An embedding makes the logits a product of weights.
  has_embedding <- any(vapply(model$columns, function(column) !is.null(column[["dimension"]]), NA))
  is_linear(model) && is.null(model$origin$args$optimizer) && !has_embedding &&
    prod(model$weight_column$shape) == 1
}

# The solver reads the rows itself. The run's own batches only give hooks some rows to look at.
plan_solution <- function(model, data) {
  model[c("is_solved", "device")] <- list(TRUE, "cpu")
  list(model = model, batch_size = min(data$training_rows, 128), num_epochs = NULL)
}

#' @rawNamespace S3method(with_driver_input, tenterhook_network_model, with_solver_input)
with_solver_input <- function(model, run) {
  if (!isTRUE(model$is_solved)) return(run)
  width <- sum(vapply(run$columns, function(column) prod(column$shape), 0))
  # Each row of a block has a Hessian among the classes.
  width <- width + (model$response$n_classes %||% 0)^2 / 2
  input <- one_pass(run$source, batch_size = max(16, min(1024, 2e6 %/% width)))
  run$driver_input <- table_of(input, run$columns, run$blueprint, run$mode)
  run
}

# Evaluates `code`, which solves the estimator's model, and then makes that an ordinary model.
while_solving <- function(object, code) {
  state <- state_of(object)
  config <- state$config
  on.exit({
    state$config <- config
    state$model[c("is_solved", "device")] <- list(NULL)
  })
  if (!is.null(config$train_distribute) || identical(config$session_config$device, "gpu")) {
    inform_user(c(
      "The exact solver runs on the CPU of one process.",
      i = "To train on replicas or a GPU, give the model an {.arg optimizer}."
    ))
    # Each rank of a job comes to the same solution, and only the chief writes it.
    state$config$checkpoints <- config$checkpoints && is_chief(config)
    state$config["train_distribute"] <- list(NULL)
  }
  code
}

# Returns NULL unless the weights are as the solver left them.
solution_of <- function(object) {
  values <- fitted_values(object, "solution")
  if (is.null(values)) return(NULL)
  roles <- stored_values(object, "fitted/roles")
  marks_missing <- coefficient_terms(state_of(object)$model, object)$marks_missing
  list(
    has_converged = values[[1]] == 1, ridge_reason = values[[2]], ridge = values[[3]],
    loss = values[[4]], rows = values[[5]], is_free = roles == 0,
    is_aliased = roles == 2 & !marks_missing,
    is_penalized = values[[2]] > 0 || any(unlist(state_of(object)$model$regularizer) > 0)
  )
}

#' @rawNamespace S3method(explain_ending, tenterhook_network_model, explain_solution)
explain_solution <- function(model, object) {
  if (!isTRUE(model$is_solved) || trained_steps(object) == 0) return(invisible())
  solution <- solution_of(object)
  if (any(solution$is_aliased)) {
    names <- coefficient_terms(model, object)$name
    warn_of_aliased(unique(rep_len(names, length(solution$is_aliased))[solution$is_aliased]))
  }
  if (isTRUE(solution$ridge_reason > 0)) inform_user("{describe_ridge(solution)}")
  if (state_of(object)$history$stop_reason == "no progress") {
    warn_user(c(
      "The solver stopped short of the optimum, so the coefficients may be imprecise.",
      i = "A `regularizer` can make the problem easier."
    ))
  }
}

warn_of_aliased <- function(names) {
  warn_user(cli::format_inline(
    "The other columns already explain {.var {names}}, ",
    "so {?its/their} coefficient{?s} {?is/are} `NA`."
  ))
}

describe_ridge <- function(solution) {
  reason <- c("The loss has no finite optimum", "There are over 1,000 coefficients")
  paste0(
    reason[[solution$ridge_reason]], ", so held-out rows chose the penalty regularizer_l2(",
    signif(solution$ridge, 3), ")."
  )
}
