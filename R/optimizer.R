#' Optimizers
#'
#' An optimizer says how each step moves the weights. These optimizers have Keras's arguments and
#' defaults. An optimizer is only a description: its state lives with the model, so one object can
#' serve many.
#'
#' A constant learning rate becomes the variable `"learning_rate"`, which a hook
#' can fetch, or change for the rest of a run with `session$assign()`. A second optimizer's
#' is `"learning_rate_1"`; in a wide and deep model, that is the linear part's.
#'
#' FTRL goes on from the weights as they are when its rate changes, and after a warm start or an
#' assignment. At a rate of 0 nothing moves. In TensorFlow, half the rate halves the weights.
#'
#' When a gradient is sparse, as that of [op_gather()] is, only the rows that were
#' used move or decay. Adam alone moves every row, unless `lazy` is `TRUE`.
#'
#' @param learning_rate A number, at least 0, a [schedule][schedules] or a scalar tensor.
#' @param momentum,rho,beta_1,beta_2 Numbers, at least 0 and below 1.
#' @param nesterov,amsgrad,centered,lazy Flags.
#' @param epsilon A positive number that keeps denominators from zero.
#' @param initial_accumulator_value A number, at least 0.
#' @param learning_rate_power A number, at most 0.
#' @param l1_regularization_strength,l2_regularization_strength Numbers, at least
#'   0: the penalties of FTRL.
#' @param l2_shrinkage_regularization_strength A number, at least 0: an L2 penalty
#'   that FTRL adds to the gradient.
#' @param beta A number, at least 0, that damps the first steps of FTRL.
#' @param weight_decay A number or `NULL`. Before each update, weights are
#'   multiplied by `1 - learning_rate * weight_decay`.
#' @param clipnorm,clipvalue,global_clipnorm At most one positive number: the
#'   limit on the norm of each variable's gradient, on each element, or on the
#'   norm of all the gradients together.
#' @param use_ema A flag: whether to keep a moving average of each variable, which often predicts
#'   better than its last value. Training does not use it: take it with [get_weights()].
#' @param ema_momentum A number, at least 0 and below 1: the share of itself that the average keeps
#'   at each update.
#' @param gradient_accumulation_steps A whole number or `NULL`. The weights then change only once in
#'   this many steps, by the mean of the steps' gradients, as they would for a larger batch.
#'   Clipping acts on that mean, a schedule counts the updates, and sparse gradients count as dense.
#' @returns An optimizer, for [minimize()] or a canned estimator.
#' @examples
#' optimizer_adam(0.01, clipnorm = 1)
#'
#' optimizers <- list(
#'   sgd = optimizer_sgd(0.02, momentum = 0.9), adagrad = optimizer_adagrad(5),
#'   adam = optimizer_adam(0.5), adam_w = optimizer_adam_w(0.5), rmsprop = optimizer_rmsprop(0.2),
#'   adadelta = optimizer_adadelta(100), ftrl = optimizer_ftrl(5)
#' )
#' cars <- function(...) input_fn(mpg ~ wt, data = mtcars, ...)
#' sapply(optimizers, function(optimizer) {
#'   model <- linear_regressor(
#'     column_numeric("wt"), optimizer = optimizer, loss_reduction = "sum_over_batch_size",
#'     config = run_config(checkpoints = FALSE)
#'   )
#'   train(model, cars(batch_size = 32, num_epochs = 90))
#'   evaluate(model, cars())$average_loss
#' })
#' @name optimizers
NULL

# Takes the arguments that all optimizers share from its caller's frame.
new_optimizer <- function(kind, ..., frame = parent.frame()) {
  shared <- mget(c("learning_rate", "weight_decay", "clipnorm", "clipvalue", "global_clipnorm"),
                 frame)
  if (!is_schedule(shared$learning_rate) && !is_tensor(shared$learning_rate)) {
    check_number(shared$learning_rate, min = 0, arg = "learning_rate")
  }
  check_number(shared$weight_decay, min = 0, allow_null = TRUE, arg = "weight_decay")
  limits <- drop_null(shared[c("clipnorm", "clipvalue", "global_clipnorm")])
  if (length(limits) > 1) abort_argument("Give only one of {.arg {names(limits)}}.")
  for (name in names(limits)) check_number(limits[[name]], above = 0, arg = name)
  check_flag(frame$use_ema, arg = "use_ema")
  check_decay(frame$ema_momentum, arg = "ema_momentum")
  if (!frame$use_ema && frame$ema_momentum != 0.99) {
    abort_argument("{.arg ema_momentum} needs {.code use_ema = TRUE}.")
  }
  shared$ema_momentum <- if (frame$use_ema) frame$ema_momentum
  steps <- frame$gradient_accumulation_steps
  check_size(steps, allow_null = TRUE, arg = "gradient_accumulation_steps")
  shared$gradient_accumulation_steps <- steps
  optimizer <- do.call(new_recipe, c(list("optimizer", kind, ...), shared[-1]))
  optimizer$learning_rate <- shared$learning_rate
  optimizer
}

check_decay <- function(x, arg = caller_arg(x)) {
  check_number(x, min = 0, below = 1, arg = arg)
}

#' @rdname optimizers
#' @export
optimizer_sgd <- function(learning_rate = 0.01, momentum = 0, nesterov = FALSE, weight_decay = NULL,
                          clipnorm = NULL, clipvalue = NULL, global_clipnorm = NULL,
                          use_ema = FALSE, ema_momentum = 0.99,
                          gradient_accumulation_steps = NULL) {
  check_decay(momentum)
  check_flag(nesterov)
  if (nesterov && momentum == 0) abort_argument("{.arg nesterov} needs a {.arg momentum} above 0.")
  new_optimizer("sgd", momentum = momentum, nesterov = nesterov)
}

#' @rdname optimizers
#' @export
optimizer_adagrad <- function(learning_rate = 0.001, initial_accumulator_value = 0.1,
                              epsilon = 1e-7, weight_decay = NULL, clipnorm = NULL,
                              clipvalue = NULL, global_clipnorm = NULL,
                              use_ema = FALSE, ema_momentum = 0.99,
                              gradient_accumulation_steps = NULL) {
  check_number(initial_accumulator_value, min = 0)
  check_number(epsilon, above = 0)
  new_optimizer("adagrad", initial_accumulator_value = initial_accumulator_value, epsilon = epsilon)
}

#' @rdname optimizers
#' @export
optimizer_adam <- function(learning_rate = 0.001, beta_1 = 0.9, beta_2 = 0.999, epsilon = 1e-7,
                           amsgrad = FALSE, weight_decay = NULL, clipnorm = NULL, clipvalue = NULL,
                           global_clipnorm = NULL, lazy = FALSE,
                           use_ema = FALSE, ema_momentum = 0.99,
                           gradient_accumulation_steps = NULL) {
  check_decay(beta_1)
  check_decay(beta_2)
  check_number(epsilon, above = 0)
  check_flag(amsgrad)
  check_flag(lazy)
  new_optimizer(
    "adam", beta_1 = beta_1, beta_2 = beta_2, epsilon = epsilon, amsgrad = amsgrad, lazy = lazy
  )
}

#' @rdname optimizers
#' @export
optimizer_adam_w <- function(learning_rate = 0.001, weight_decay = 0.004, beta_1 = 0.9,
                             beta_2 = 0.999, epsilon = 1e-7, amsgrad = FALSE, clipnorm = NULL,
                             clipvalue = NULL, global_clipnorm = NULL, lazy = FALSE,
                             use_ema = FALSE, ema_momentum = 0.99,
                             gradient_accumulation_steps = NULL) {
  check_number(weight_decay, min = 0)
  optimizer_adam(
    learning_rate, beta_1, beta_2, epsilon, amsgrad, weight_decay, clipnorm, clipvalue,
    global_clipnorm, lazy, use_ema, ema_momentum, gradient_accumulation_steps
  )
}

#' @rdname optimizers
#' @export
optimizer_rmsprop <- function(learning_rate = 0.001, rho = 0.9, momentum = 0, epsilon = 1e-7,
                              centered = FALSE, weight_decay = NULL, clipnorm = NULL,
                              clipvalue = NULL, global_clipnorm = NULL,
                              use_ema = FALSE, ema_momentum = 0.99,
                              gradient_accumulation_steps = NULL) {
  check_decay(rho)
  check_decay(momentum)
  check_number(epsilon, above = 0)
  check_flag(centered)
  new_optimizer("rmsprop", rho = rho, momentum = momentum, epsilon = epsilon, centered = centered)
}

#' @rdname optimizers
#' @export
optimizer_adadelta <- function(learning_rate = 0.001, rho = 0.95, epsilon = 1e-7,
                               weight_decay = NULL, clipnorm = NULL, clipvalue = NULL,
                               global_clipnorm = NULL,
                               use_ema = FALSE, ema_momentum = 0.99,
                               gradient_accumulation_steps = NULL) {
  check_decay(rho)
  check_number(epsilon, above = 0)
  new_optimizer("adadelta", rho = rho, epsilon = epsilon)
}

#' @rdname optimizers
#' @export
optimizer_ftrl <- function(learning_rate = 0.001, learning_rate_power = -0.5,
                           initial_accumulator_value = 0.1, l1_regularization_strength = 0,
                           l2_regularization_strength = 0,
                           l2_shrinkage_regularization_strength = 0, beta = 0, weight_decay = NULL,
                           clipnorm = NULL, clipvalue = NULL, global_clipnorm = NULL,
                           use_ema = FALSE, ema_momentum = 0.99,
                           gradient_accumulation_steps = NULL) {
  if (is.numeric(learning_rate)) check_number(learning_rate, above = 0)
  check_number(learning_rate_power, max = 0)
  check_number(initial_accumulator_value, min = 0)
  check_number(l1_regularization_strength, min = 0)
  check_number(l2_regularization_strength, min = 0)
  check_number(l2_shrinkage_regularization_strength, min = 0)
  check_number(beta, min = 0)
  new_optimizer(
    "ftrl",
    learning_rate_power = learning_rate_power,
    initial_accumulator_value = initial_accumulator_value, l1 = l1_regularization_strength,
    l2 = l2_regularization_strength, l2_shrinkage = l2_shrinkage_regularization_strength,
    beta = beta
  )
}

# An optimizer, or a name, which has TensorFlow 1's defaults and the given rate.
as_optimizer <- function(x, learning_rate, arg = caller_arg(x)) {
  if (!is.character(x)) {
    check_inherits(x, "tenterhook_optimizer", "an optimizer or its name", arg = arg)
    class(x) <- setdiff(class(x), "tenterhook_tf_optimizer")
    return(x)
  }
  check_choice(x, c("Adagrad", "Adam", "Ftrl", "RMSProp", "SGD"), arg = arg)
  as_tf1_optimizer(switch(x,
    Adagrad = optimizer_adagrad(learning_rate),
    Adam = optimizer_adam(learning_rate, epsilon = 1e-8),
    Ftrl = optimizer_ftrl(learning_rate),
    RMSProp = optimizer_rmsprop(learning_rate, epsilon = 1e-10),
    SGD = optimizer_sgd(learning_rate)
  ))
}

as_tf1_optimizer <- function(optimizer) {
  optimizer$settings$tf1 <- TRUE
  if (optimizer$kind == "adagrad") optimizer$settings$epsilon <- 0
  optimizer
}

#' Make a training step
#'
#' `minimize()` builds the operation that moves variables one step down the gradient of `loss`, plus
#' that of any [regularizer's][regularizer_l2] penalty that `loss` does not already include. The
#' training loop, not this operation, advances the global step. In [eager mode][executing_eagerly]
#' the variables move at once.
#'
#' @param optimizer An [optimizer][optimizers].
#' @param loss A scalar tensor.
#' @param var_list A variable or a list of them. `NULL` takes every trainable
#'   variable that `loss` depends on.
#' @returns An operation, for `train_op` in [estimator_spec()] or for a session.
#' @examples
#' graph <- new_graph()
#' with_graph(graph, {
#'   w <- variable(0)
#'   step <- minimize(optimizer_sgd(0.25), (w - 3)^2)
#' })
#' session <- new_session(graph)
#' for (i in 1:30) session$run(step)
#' session$run(w)
#' @export
minimize <- function(optimizer, loss, var_list = NULL) {
  check_inherits(optimizer, "tenterhook_optimizer", "an optimizer")
  check_tensor(loss)
  loss <- as_tensor(loss)
  rate <- optimizer$learning_rate
  if (is_tensor(rate)) optimizer$learning_rate <- as_tensor(rate)
  if (!is.null(var_list)) var_list <- as_tensor_list(var_list)
  warn_of_lost_gradient(loss, var_list, updates = TRUE)
  var_list <- var_list %||% if (is_eager(loss)) {
    .Call(cpp_trainable_variables_of, loss)
  } else {
    .Call(cpp_graph_collection, .Call(cpp_tensor_graph, loss), "trainable_variables")
  }
  as_operation(.Call(cpp_minimize, optimizer, loss, var_list))
}
