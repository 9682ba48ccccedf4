# `tf$contrib$layers`.
tf_contrib_layers_members <- function() {
  list(
    dropout = tf_contrib_dropout, flatten = tf_contrib_flatten,
    fully_connected = tf_fully_connected, l1_l2_regularizer = tf_l1_l2_regularizer,
    l1_regularizer = tf_l1_regularizer, l2_regularizer = tf_l2_regularizer,
    optimize_loss = tf_optimize_loss, stack = tf_contrib_stack,
    xavier_initializer = tf_xavier_initializer
  )
}

tf_fully_connected <- function(inputs, num_outputs, activation_fn = tf$nn$relu,
                               normalizer_fn = NULL, normalizer_params = NULL,
                               weights_initializer = tf$contrib$layers$xavier_initializer(),
                               weights_regularizer = NULL,
                               biases_initializer = tf$zeros_initializer(),
                               biases_regularizer = NULL, reuse = NULL,
                               variables_collections = NULL, outputs_collections = NULL,
                               trainable = TRUE, scope = NULL) {
  x <- tf_tensor(inputs)
  check_size(num_outputs)
  activate <- as_activation_function(activation_fn)
  normalize <- as_normalizer(normalizer_fn, normalizer_params)
  check_flag(trainable)
  check_unavailable(variables_collections, "choice of a variable's collections")
  has_biases <- is.null(normalizer_fn) && !is.null(biases_initializer)
  is_initialized <- !missing(biases_initializer) && !is.null(biases_initializer)
  if (!has_biases && (is_initialized || !is.null(biases_regularizer))) {
    abort_argument("A layer with a {.arg normalizer_fn}, or with no {.arg biases_initializer}, has
                    no biases to initialize or regularize.")
  }
  weights_initializer <- as_tf_initializer(weights_initializer, "glorot_uniform")
  biases_initializer <- as_tf_initializer(biases_initializer, "zeros")
  options <- list(
    units = num_outputs,
    kernel = weight_options(weights_initializer, weights_regularizer, trainable),
    bias = if (has_biases) weight_options(biases_initializer, biases_regularizer, trainable)
  )
  layer <- reusable_dense(options, scope, reuse, "fully_connected", c("weights", "biases"))
  add_to_collections(outputs_collections, activate(normalize(layer(x))))
}

as_normalizer <- function(normalizer_fn, normalizer_params) {
  check_function(normalizer_fn, allow_null = TRUE)
  check_named_list(normalizer_params, allow_null = TRUE)
  if (is.null(normalizer_fn)) {
    if (length(normalizer_params) == 0) return(identity)
    abort_argument("{.arg normalizer_params} needs a {.arg normalizer_fn}.")
  }
  as_tensor_function(function(x) {
    do.call("normalizer_fn", c(list(quote(x)), normalizer_params))
  }, "normalizer_fn")
}

tf_contrib_dropout <- function(inputs, keep_prob = 0.5, noise_shape = NULL, is_training = TRUE,
                               outputs_collections = NULL, scope = NULL, seed = NULL) {
  dropped <- drop_out(tf_tensor(inputs), rate_of(keep_prob), noise_shape, seed, is_training)
  publish_output(dropped, outputs_collections, scope)
}

tf_contrib_flatten <- function(inputs, outputs_collections = NULL, scope = NULL) {
  publish_output(tf_flatten(inputs), outputs_collections, scope)
}

publish_output <- function(x, outputs_collections, scope) {
  check_string(scope, allow_null = TRUE)
  add_to_collections(outputs_collections, named(x, scope))
}

tf_contrib_stack <- function(inputs, layer, stack_args, ..., scope = NULL) {
  x <- tf_tensor(inputs)
  check_function(layer)
  check_that(stack_args, is.vector(stack_args), "a vector or a list", "stack_args")
  check_string(scope, allow_null = TRUE)
  if (!any(c("scope", "...") %in% names(formals(layer)))) {
    abort_argument("{.arg layer} must take a {.arg scope}, as {.fn fully_connected} does.")
  }
  # Evaluated here, so that nothing they build is named as part of the stack.
  shared <- list(...)
  prefix <- scope %||% if (identical(layer, tf_fully_connected)) "fully_connected" else "stack"
  with_name_scope(scope %||% free_stack_name(), {
    for (i in seq_along(stack_args)) {
      own <- if (rlang::is_bare_vector(stack_args[[i]])) stack_args[[i]] else stack_args[i]
      x <- do.call("layer", c(list(quote(x)), as.list(own), shared, scope = paste0(prefix, "_", i)))
    }
  })
  x
}

free_stack_name <- function() {
  substring(.Call(cpp_graph_reserve_name, current_graph(), "Stack"), nchar(scoped_name("")) + 1)
}

tf_l1_regularizer <- function(scale, scope = NULL) {
  check_number(scale, min = 0)
  tf_l1_l2_regularizer(scale, 0, scope)
}

tf_l2_regularizer <- function(scale, scope = NULL) {
  check_number(scale, min = 0)
  tf_l1_l2_regularizer(0, scale, scope)
}

# contrib's L2 penalty is half the sum of squares.
tf_l1_l2_regularizer <- function(scale_l1 = 1, scale_l2 = 1, scope = NULL) {
  check_number(scale_l1, min = 0)
  check_number(scale_l2, min = 0)
  note_no_effect(scope)
  regularizer_l1_l2(scale_l1, scale_l2 / 2)
}
