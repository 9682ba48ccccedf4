#' Learning-rate schedules
#'
#' Give one to an [optimizer][optimizers] as its `learning_rate`. The rate
#' follows the global step, which the training loop advances. With
#' `p = step / decay_steps`, rounded down if `staircase` is `TRUE`:
#'
#' * Exponential: `initial_learning_rate * decay_rate^p`.
#' * Inverse time: `initial_learning_rate / (1 + decay_rate * p)`.
#' * Polynomial: falls as `(1 - p)^power` to `end_learning_rate` and stays there
#'   or, with `cycle`, stretches `decay_steps` to the next multiple.
#' * Cosine: falls along half a cosine to `alpha` times its peak. With
#'   `warmup_target`, it first rises to that in a line over `warmup_steps`.
#' * Cosine with restarts: each cycle is `t_mul` times as long and `m_mul` times
#'   as high as the one before.
#' * Piecewise constant: `values[i]` up to and including step `boundaries[i]`.
#'
#' @param initial_learning_rate,end_learning_rate,warmup_target Numbers, at least
#'   0.
#' @param decay_steps,first_decay_steps,warmup_steps Whole numbers.
#' @param decay_rate,power,alpha,t_mul,m_mul Numbers.
#' @param staircase,cycle Flags.
#' @param boundaries An increasing numeric vector of steps.
#' @param values A numeric vector of rates, one longer than `boundaries`.
#' @returns A schedule. In an op or in arithmetic it is the tensor of the current rate.
#' @examples
#' optimizer_sgd(learning_rate_schedule_exponential_decay(0.1, 1000, 0.5))
#'
#' learning_rate_schedule_inverse_time_decay(0.1, 1000, 0.5)
#' learning_rate_schedule_polynomial_decay(0.1, 1000, power = 2)
#' learning_rate_schedule_cosine_decay(0, 1000, warmup_target = 0.1, warmup_steps = 100)
#' learning_rate_schedule_cosine_decay_restarts(0.1, 200)
#' learning_rate_schedule_piecewise_constant_decay(c(500, 800), c(0.1, 0.01, 0.001))
#' @name schedules
NULL

decay_schedule <- function(kind, initial_learning_rate, decay_steps, ...) {
  check_number(initial_learning_rate, min = 0)
  check_count(decay_steps, arg = caller_arg(decay_steps))
  new_recipe("schedule", kind, rate = initial_learning_rate, decay_steps = decay_steps, ...)
}

stepped_schedule <- function(kind, initial_learning_rate, decay_steps, decay_rate, staircase) {
  check_number(decay_rate, min = 0)
  check_flag(staircase)
  decay_schedule(
    kind, initial_learning_rate, decay_steps, decay_rate = decay_rate, staircase = staircase
  )
}

#' @rdname schedules
#' @export
learning_rate_schedule_exponential_decay <- function(initial_learning_rate, decay_steps, decay_rate,
                                                     staircase = FALSE) {
  stepped_schedule("exponential", initial_learning_rate, decay_steps, decay_rate, staircase)
}

#' @rdname schedules
#' @export
learning_rate_schedule_inverse_time_decay <- function(initial_learning_rate, decay_steps,
                                                      decay_rate, staircase = FALSE) {
  stepped_schedule("inverse_time", initial_learning_rate, decay_steps, decay_rate, staircase)
}

#' @rdname schedules
#' @export
learning_rate_schedule_polynomial_decay <- function(initial_learning_rate, decay_steps,
                                                    end_learning_rate = 1e-4, power = 1,
                                                    cycle = FALSE) {
  check_number(end_learning_rate, min = 0)
  check_number(power, above = 0)
  check_flag(cycle)
  decay_schedule(
    "polynomial", initial_learning_rate, decay_steps,
    end_rate = end_learning_rate, power = power, cycle = cycle
  )
}

#' @rdname schedules
#' @export
learning_rate_schedule_cosine_decay <- function(initial_learning_rate, decay_steps, alpha = 0,
                                                warmup_target = NULL, warmup_steps = 0) {
  check_number(alpha, min = 0, max = 1)
  check_number(warmup_target, min = 0, allow_null = TRUE)
  check_count(warmup_steps, min = 0)
  if (is.null(warmup_target) != (warmup_steps == 0)) {
    abort_argument("A warm-up needs both {.arg warmup_target} and {.arg warmup_steps}.")
  }
  decay_schedule(
    "cosine", initial_learning_rate, decay_steps,
    alpha = alpha, warmup_target = warmup_target, warmup_steps = warmup_steps
  )
}

#' @rdname schedules
#' @export
learning_rate_schedule_cosine_decay_restarts <- function(initial_learning_rate, first_decay_steps,
                                                         t_mul = 2, m_mul = 1, alpha = 0) {
  check_number(t_mul, min = 1)
  check_number(m_mul, above = 0)
  check_number(alpha, min = 0, max = 1)
  decay_schedule(
    "cosine_restarts", initial_learning_rate, first_decay_steps,
    t_mul = t_mul, m_mul = m_mul, alpha = alpha
  )
}

#' @rdname schedules
#' @export
learning_rate_schedule_piecewise_constant_decay <- function(boundaries, values) {
  check_that(
    boundaries, are_numbers(boundaries) && !is.unsorted(boundaries, strictly = TRUE),
    "increasing numbers", "boundaries"
  )
  check_that(
    values, are_numbers(values) && all(values >= 0) && length(values) == length(boundaries) + 1,
    paste(length(boundaries) + 1, "rates of at least 0"), "values"
  )
  new_recipe("schedule", "piecewise", boundaries = array(boundaries), values = array(values))
}

#' @rawNamespace S3method(Ops, tenterhook_schedule, Ops.tenterhook_tensor)
NULL

is_schedule <- function(x) inherits(x, "tenterhook_schedule")
