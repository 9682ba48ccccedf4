tf_optimizer_members <- function() {
  list(
    AdadeltaOptimizer = tf_adadelta, AdagradOptimizer = tf_adagrad, AdamOptimizer = tf_adam,
    FtrlOptimizer = tf_ftrl, GradientDescentOptimizer = tf_gradient_descent,
    MomentumOptimizer = tf_momentum, RMSPropOptimizer = tf_rmsprop
  )
}

new_tf_optimizer <- function(optimizer, use_locking, name, default_name) {
  note_no_effect(use_locking, FALSE)
  note_no_effect(name, default_name)
  optimizer <- as_tf1_optimizer(optimizer)
  class(optimizer) <- c("tenterhook_tf_optimizer", class(optimizer))
  optimizer
}

tf_gradient_descent <- function(learning_rate, use_locking = FALSE, name = "GradientDescent") {
  check_given(learning_rate)
  new_tf_optimizer(optimizer_sgd(learning_rate), use_locking, name, "GradientDescent")
}

tf_momentum <- function(learning_rate, momentum, use_locking = FALSE, name = "Momentum",
                        use_nesterov = FALSE) {
  check_given(learning_rate)
  check_decay(momentum)
  check_flag(use_nesterov)
  optimizer <- optimizer_sgd(learning_rate, momentum, use_nesterov && momentum > 0)
  new_tf_optimizer(optimizer, use_locking, name, "Momentum")
}

tf_adagrad <- function(learning_rate, initial_accumulator_value = 0.1, use_locking = FALSE,
                       name = "Adagrad") {
  check_given(learning_rate)
  # With no epsilon, an empty accumulator would divide by zero.
  check_number(initial_accumulator_value, above = 0)
  optimizer <- optimizer_adagrad(learning_rate, initial_accumulator_value)
  new_tf_optimizer(optimizer, use_locking, name, "Adagrad")
}

tf_adam <- function(learning_rate = 0.001, beta1 = 0.9, beta2 = 0.999, epsilon = 1e-8,
                    use_locking = FALSE, name = "Adam") {
  check_decay(beta1)
  check_decay(beta2)
  new_tf_optimizer(optimizer_adam(learning_rate, beta1, beta2, epsilon), use_locking, name, "Adam")
}

tf_rmsprop <- function(learning_rate, decay = 0.9, momentum = 0, epsilon = 1e-10,
                       use_locking = FALSE, centered = FALSE, name = "RMSProp") {
  check_given(learning_rate)
  check_decay(decay)
  optimizer <- optimizer_rmsprop(learning_rate, decay, momentum, epsilon, centered)
  new_tf_optimizer(optimizer, use_locking, name, "RMSProp")
}

tf_adadelta <- function(learning_rate = 0.001, rho = 0.95, epsilon = 1e-8, use_locking = FALSE,
                        name = "Adadelta") {
  new_tf_optimizer(optimizer_adadelta(learning_rate, rho, epsilon), use_locking, name, "Adadelta")
}

tf_ftrl <- function(learning_rate, learning_rate_power = -0.5, initial_accumulator_value = 0.1,
                    l1_regularization_strength = 0, l2_regularization_strength = 0,
                    use_locking = FALSE, name = "Ftrl", accum_name = NULL, linear_name = NULL,
                    l2_shrinkage_regularization_strength = 0, beta = NULL) {
  check_given(learning_rate)
  note_no_effect(accum_name)
  note_no_effect(linear_name)
  optimizer <- optimizer_ftrl(
    learning_rate, learning_rate_power, initial_accumulator_value, l1_regularization_strength,
    l2_regularization_strength, l2_shrinkage_regularization_strength, beta %||% 0
  )
  new_tf_optimizer(optimizer, use_locking, name, "Ftrl")
}

# A method is made when it is asked for, so that the optimizer itself stays plain data.
#' @export
`$.tenterhook_tf_optimizer` <- function(x, name) {
  if (name == "minimize") return(minimize_method(x))
  if (name == "compute_gradients") return(tf_compute_gradients)
  if (name == "apply_gradients") return(apply_gradients_method(x))
  if (!name %in% names(x)) {
    abort_as("not_found", c(
      "An optimizer has no {.code {name}} in tenterhook.",
      i = "Its methods are {.fn $minimize}, {.fn $compute_gradients} and {.fn $apply_gradients}."
    ))
  }
  .subset2(x, name)
}

minimize_method <- function(optimizer) {
  force(optimizer)
  function(loss, global_step = NULL, var_list = NULL, gate_gradients = 1, aggregation_method = NULL,
           colocate_gradients_with_ops = FALSE, name = NULL, grad_loss = NULL) {
    note_no_effect(gate_gradients, 1)
    note_no_effect(aggregation_method)
    note_no_effect(colocate_gradients_with_ops, FALSE)
    check_unavailable(grad_loss, "seeding of gradients")
    as_operation(named(tf_minimize(optimizer, loss, global_step, var_list), name))
  }
}

tf_minimize <- function(optimizer, loss, global_step, var_list) {
  check_tensor(loss)
  # TensorFlow descends on the sum of a loss that has several elements.
  counted_step(
    minimize(optimizer, if (rank_of(loss) > 0) op_sum(loss) else loss, var_list), global_step
  )
}

# `step` is evaluated after the check, because in eager mode it acts at once.
counted_step <- function(step, global_step) {
  is_variable <- is_tensor(global_step) && .Call(cpp_tensor_info, global_step)$op == "Variable"
  check_that(global_step, is_variable, "a variable", "global_step", allow_null = TRUE)
  force(step)
  step <- with_control_inputs(step)
  # The loop advances the global step, but not a counter of the script's own.
  if (is.null(global_step) || is_global_step(global_step)) return(step)
  counted <- op_assign_add(global_step, 1)
  if (is_eager(step)) step else op_group(step, counted)
}

# Returns a pair of a gradient, or NULL, and a variable for each variable.
tf_compute_gradients <- function(loss, var_list = NULL, gate_gradients = 1,
                                 aggregation_method = NULL,
                                 colocate_gradients_with_ops = FALSE, grad_loss = NULL) {
  check_tensor(loss)
  note_no_effect(gate_gradients, 1)
  note_no_effect(aggregation_method)
  note_no_effect(colocate_gradients_with_ops, FALSE)
  check_unavailable(grad_loss, "seeding of gradients")
  variables <- as_tensor_list(
    var_list %||% trainable_variables(if (is_eager(loss)) loss), "var_list"
  )
  Map(list, gradients(loss, variables), variables, USE.NAMES = FALSE)
}

apply_gradients_method <- function(optimizer) {
  force(optimizer)
  function(grads_and_vars, global_step = NULL, name = NULL) {
    check_given(grads_and_vars)
    is_pair <- function(x) is.list(x) && length(x) == 2 && is_tensor(x[[2]])
    is_valid <- is.list(grads_and_vars) && all(vapply(grads_and_vars, is_pair, NA))
    check_that(
      grads_and_vars, is_valid, "a list of pairs of a gradient and a variable", "grads_and_vars"
    )
    part <- function(position) lapply(unname(grads_and_vars), `[[`, position)
    as_operation(
      named(counted_step(apply_gradients(optimizer, part(1), part(2)), global_step), name)
    )
  }
}
