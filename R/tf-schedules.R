# The global step, and the rates that follow it.
tf_schedule_members <- function() {
  natural_exp_decay <- function(learning_rate, decay_steps, decay_rate, staircase) {
    check_number(decay_rate)
    learning_rate_schedule_exponential_decay(
      learning_rate, decay_steps, exp(-decay_rate), staircase
    )
  }
  list(
    cosine_decay = tf_cosine_decay, cosine_decay_restarts = tf_cosine_decay_restarts,
    exponential_decay = tf_stepped_decay(learning_rate_schedule_exponential_decay),
    get_global_step = tf_global_step, get_or_create_global_step = tf_global_step,
    inverse_time_decay = tf_stepped_decay(learning_rate_schedule_inverse_time_decay),
    natural_exp_decay = tf_stepped_decay(natural_exp_decay),
    piecewise_constant = tf_piecewise_constant, piecewise_constant_decay = tf_piecewise_constant,
    polynomial_decay = tf_polynomial_decay
  )
}

tf_global_step <- function(graph = NULL) {
  if (is.null(graph)) global_step() else with_graph(graph, global_step())
}

is_global_step <- function(x) {
  if (!is_tensor(x)) return(FALSE)
  steps <- if (is_eager(x)) {
    list(with_current_graph(NULL, global_step()))
  } else {
    .Call(cpp_graph_collection, .Call(cpp_tensor_graph, x), "global_step")
  }
  tensor_name(x) %in% vapply(steps, tensor_name, character(1))
}

check_global_step <- function(x, arg = caller_arg(x)) {
  check_that(x, is_global_step(x), "the result of `tf$train$get_global_step()`", arg)
}

check_decay_arguments <- function(learning_rate, global_step, name) {
  check_number(learning_rate, min = 0)
  check_global_step(global_step)
  note_no_effect(name)
}

tf_stepped_decay <- function(schedule) {
  force(schedule)
  function(learning_rate, global_step, decay_steps, decay_rate, staircase = FALSE, name = NULL) {
    check_decay_arguments(learning_rate, global_step, name)
    schedule(learning_rate, decay_steps, decay_rate, staircase)
  }
}

tf_polynomial_decay <- function(learning_rate, global_step, decay_steps, end_learning_rate = 1e-4,
                                power = 1, cycle = FALSE, name = NULL) {
  check_decay_arguments(learning_rate, global_step, name)
  learning_rate_schedule_polynomial_decay(
    learning_rate, decay_steps, end_learning_rate, power, cycle
  )
}

tf_cosine_decay <- function(learning_rate, global_step, decay_steps, alpha = 0, name = NULL) {
  check_decay_arguments(learning_rate, global_step, name)
  learning_rate_schedule_cosine_decay(learning_rate, decay_steps, alpha)
}

tf_cosine_decay_restarts <- function(learning_rate, global_step, first_decay_steps, t_mul = 2,
                                     m_mul = 1, alpha = 0, name = NULL) {
  check_decay_arguments(learning_rate, global_step, name)
  learning_rate_schedule_cosine_decay_restarts(
    learning_rate, first_decay_steps, t_mul, m_mul, alpha
  )
}

tf_piecewise_constant <- function(x, boundaries, values, name = NULL) {
  check_global_step(x)
  note_no_effect(name)
  learning_rate_schedule_piecewise_constant_decay(
    from_nested_lists(boundaries), from_nested_lists(values)
  )
}
