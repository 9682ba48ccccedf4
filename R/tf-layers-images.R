tf_window_members <- function() {
  for_each_rank <- function(stem, member) {
    stats::setNames(lapply(1:3, member), paste0(stem, 1:3, "d"))
  }
  c(
    for_each_rank("conv", tf_convolution),
    for_each_rank("max_pooling", function(rank) tf_pooling("max", rank)),
    for_each_rank("average_pooling", function(rank) tf_pooling("average", rank))
  )
}

tf_padding <- function(padding) if (is_string(padding)) tolower(padding) else padding

check_channels_last <- function(data_format) {
  check_unavailable(data_format, "layout with channels first", "channels_last")
}

tf_convolution <- function(rank) {
  force(rank)
  function(inputs, filters, kernel_size, strides = 1, padding = "valid",
           data_format = "channels_last", dilation_rate = 1, activation = NULL, use_bias = TRUE,
           kernel_initializer = NULL, bias_initializer = tf$zeros_initializer(),
           kernel_regularizer = NULL, bias_regularizer = NULL, activity_regularizer = NULL,
           kernel_constraint = NULL, bias_constraint = NULL, trainable = TRUE, name = NULL,
           reuse = NULL) {
    x <- tf_tensor(inputs)
    check_size(filters)
    check_channels_last(data_format)
    check_unavailable(activity_regularizer, "activity regularizers")
    activate <- as_activation_function(activation)
    settings <- drop_null(list(
      filters = filters, kernel_size = as_window_sizes(kernel_size, rank),
      strides = as_window_sizes(strides, rank), padding = tf_padding(padding),
      dilation_rate = as_window_sizes(dilation_rate, rank), use_bias = use_bias,
      kernel_initializer = as_tf_initializer(kernel_initializer, "glorot_uniform"),
      bias_initializer = if (!missing(bias_initializer)) {
        as_tf_initializer(bias_initializer, "zeros")
      },
      kernel_regularizer = kernel_regularizer, bias_regularizer = bias_regularizer,
      kernel_constraint = kernel_constraint, bias_constraint = bias_constraint,
      trainable = trainable
    ))
    default_name <- paste0("conv", rank, "d")
    activate(reusable_by_settings(convolution_layer(rank), settings, name, reuse, default_name)(x))
  }
}

tf_pooling <- function(kind, rank) {
  force(kind)
  force(rank)
  function(inputs, pool_size, strides, padding = "valid", data_format = "channels_last",
           name = NULL) {
    check_channels_last(data_format)
    pooling_layer(kind, rank)(
      tf_tensor(inputs), as_window_sizes(pool_size, rank), as_window_sizes(strides, rank),
      tf_padding(padding), name
    )
  }
}

tf_batch_normalization <- function(inputs, axis = -1, momentum = 0.99, epsilon = 0.001,
                                   center = TRUE, scale = TRUE,
                                   beta_initializer = tf$zeros_initializer(),
                                   gamma_initializer = tf$ones_initializer(),
                                   moving_mean_initializer = tf$zeros_initializer(),
                                   moving_variance_initializer = tf$ones_initializer(),
                                   beta_regularizer = NULL, gamma_regularizer = NULL,
                                   beta_constraint = NULL, gamma_constraint = NULL,
                                   training = FALSE, trainable = TRUE, name = NULL, reuse = NULL,
                                   renorm = FALSE, fused = NULL) {
  x <- tf_tensor(inputs)
  check_unavailable(beta_constraint, "constraints on a normalization")
  check_unavailable(gamma_constraint, "constraints on a normalization")
  check_unavailable(renorm, "batch renormalization", FALSE)
  note_no_effect(fused)
  if (!is_tensor(training)) check_flag(training)
  settings <- drop_null(list(
    axis = tf_axes(axis, rank_of(x), single = TRUE), momentum = momentum, epsilon = epsilon,
    center = center, scale = scale,
    beta_initializer = if (!missing(beta_initializer)) as_tf_initializer(beta_initializer, "zeros"),
    gamma_initializer = if (!missing(gamma_initializer)) {
      as_tf_initializer(gamma_initializer, "ones")
    },
    moving_mean_initializer = as_tf_initializer(moving_mean_initializer, "zeros"),
    moving_variance_initializer = as_tf_initializer(moving_variance_initializer, "ones"),
    beta_regularizer = beta_regularizer, gamma_regularizer = gamma_regularizer,
    trainable = trainable
  ))
  layer <- reusable_by_settings(
    layer_batch_normalization, settings, name, reuse, "batch_normalization"
  )
  layer(x, training)
}

reusable_by_settings <- function(constructor, settings, name, reuse, default_name) {
  make <- function(name) rlang::exec(constructor, !!!settings, name = name)
  shaping <- settings[!grepl("initializer|regularizer|constraint|trainable", names(settings))]
  description <- toString(paste(names(shaping), "=", vapply(shaping, paste, "", collapse = "x")))
  reusable_layer(make, description, name, reuse, default_name, "name")
}
