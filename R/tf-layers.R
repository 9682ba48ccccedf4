tf_layers_members <- function() {
  c(tf_window_members(), list(
    batch_normalization = tf_batch_normalization, dense = tf_dense, dropout = tf_layers_dropout,
    flatten = tf_flatten
  ))
}

tf_dense <- function(inputs, units, activation = NULL, use_bias = TRUE, kernel_initializer = NULL,
                     bias_initializer = tf$zeros_initializer(), kernel_regularizer = NULL,
                     bias_regularizer = NULL, activity_regularizer = NULL, kernel_constraint = NULL,
                     bias_constraint = NULL, trainable = TRUE, name = NULL, reuse = NULL) {
  x <- tf_tensor(inputs)
  check_size(units)
  activate <- as_activation_function(activation)
  check_flag(use_bias)
  check_flag(trainable)
  check_unavailable(activity_regularizer, "activity regularizers")
  if (!use_bias && !(missing(bias_initializer) && is.null(bias_regularizer %||% bias_constraint))) {
    abort_argument("A layer with {.code use_bias = FALSE} has no bias to initialize or regularize.")
  }
  kernel_initializer <- as_tf_initializer(kernel_initializer, "glorot_uniform")
  bias_initializer <- as_tf_initializer(bias_initializer, "zeros")
  options <- list(
    units = units,
    kernel = layer_weight("kernel", environment()),
    bias = if (use_bias) layer_weight("bias", environment())
  )
  activate(reusable_dense(options, name, reuse, "dense", c("kernel", "bias"))(x))
}

as_activation_function <- function(x, arg = caller_arg(x)) {
  activation <- as_activation(x, arg)
  if (is.character(activation)) function(y) unary_op(activation, y) else activation %||% identity
}

reusable_dense <- function(options, name, reuse, default_name, weight_names,
                           arg = caller_arg(name)) {
  make <- function(name) dense_layer(options, name, weight_names[[1]], weight_names[[2]])
  description <- cli::pluralize(
    "{options$units} unit{?s} and {if (is.null(options$bias)) 'no' else 'a'} bias"
  )
  reusable_layer(make, as.character(description), name, reuse, default_name, arg)
}

# A graph keeps each layer under its name, which is how TensorFlow 1 shares weights. A layer is
# reused only with the same `description`.
reusable_layer <- function(make, description, name, reuse, default_name, arg) {
  check_string(name, allow_null = TRUE, arg = arg)
  may_reuse <- identical(reuse, tf$AUTO_REUSE)
  if (!may_reuse) check_flag(reuse, allow_null = TRUE)
  notes <- the$graph$.notes
  if (!is.null(notes$tf_scope$reuse) && !isTRUE(reuse) && !may_reuse) {
    return(reusable_layer(make, description, name, notes$tf_scope$reuse, default_name, arg))
  }
  name <- name %||% counted_name(default_name)
  key <- variable_name(name %||% default_name)
  earlier <- notes$tf_layers[[key]]
  if (isTRUE(reuse) || (may_reuse && !is.null(earlier))) {
    return(reused_layer(earlier, description, key))
  }
  if (!is.null(name) && !is.null(earlier)) {
    abort_argument(c(
      "{.arg {arg}} is taken: there is a layer {.val {key}} already.",
      i = "To share its weights, give {.code reuse = TRUE}."
    ))
  }
  made <- make(name %||% default_name)
  layer <- function(x, ...) {
    force(x)
    in_variable_scope(made(x, ...))
  }
  if (!is.null(notes) && is.null(earlier)) {
    notes$tf_layers[[key]] <- list(layer = layer, description = description)
  }
  layer
}

reused_layer <- function(earlier, description, key) {
  if (is.null(earlier)) {
    abort_as("not_found", "{.arg reuse} is set, but this graph has no layer {.val {key}}.")
  }
  if (earlier$description != description) {
    abort_argument("{.arg reuse} is set, but the layer {.val {key}} has {earlier$description}.")
  }
  earlier$layer
}

tf_layers_dropout <- function(inputs, rate = 0.5, noise_shape = NULL, seed = NULL, training = FALSE,
                              name = NULL) {
  named(drop_out(tf_tensor(inputs), rate, noise_shape, seed, training), name)
}

tf_flatten <- function(inputs, name = NULL, data_format = "channels_last") {
  x <- tf_tensor(inputs)
  check_choice(data_format, c("channels_last", "channels_first"))
  rank <- rank_of(x)
  is_valid <- rank > 0 && !anyNA(dim(x)[-1])
  check_that(x, is_valid, "a tensor whose dimensions after the first are known", "inputs")
  if (data_format == "channels_first" && rank > 2) x <- op_transpose(x, c(1, 3:rank, 2))
  named(op_reshape(x, c(dim(x)[[1]], prod(dim(x)[-1]))), name)
}
