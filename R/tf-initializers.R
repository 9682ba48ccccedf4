# `tf$initializers`.
tf_initializer_members <- function() {
  list(
    constant = tf_constant_initializer,
    glorot_normal = tf_seeded_initializer(initializer_glorot_normal),
    glorot_uniform = tf_seeded_initializer(initializer_glorot_uniform),
    he_normal = initializer_he_normal, he_uniform = initializer_he_uniform,
    lecun_normal = initializer_lecun_normal, lecun_uniform = initializer_lecun_uniform,
    ones = function(dtype = tf$float32) tf_constant_initializer(1, dtype),
    random_normal = tf_normal_initializer(initializer_random_normal),
    random_uniform = tf_uniform_initializer,
    truncated_normal = tf_normal_initializer(initializer_truncated_normal),
    variance_scaling = tf_variance_scaling_initializer,
    zeros = function(dtype = tf$float32) tf_constant_initializer(0, dtype)
  )
}

# Those that are also in `tf`, as `tf$zeros_initializer` and so on.
tf_suffixed_initializer_members <- function() {
  members <- tf_initializer_members()
  members <- members[!grepl("^(he|lecun)_", names(members))]
  stats::setNames(members, paste0(names(members), "_initializer"))
}

# The variable decides the dtype, as it does in TensorFlow.
note_initializer_dtype <- function(dtype) {
  note_no_effect(as_dtype_name(dtype), "float32", arg = "dtype")
}

tf_constant_initializer <- function(value = 0, dtype = tf$float32) {
  note_initializer_dtype(dtype)
  initializer_constant(value)
}

tf_seeded_initializer <- function(initializer) {
  force(initializer)
  function(seed = NULL, dtype = tf$float32) {
    note_initializer_dtype(dtype)
    initializer(seed)
  }
}

tf_normal_initializer <- function(initializer) {
  force(initializer)
  function(mean = 0, stddev = 1, seed = NULL, dtype = tf$float32) {
    note_initializer_dtype(dtype)
    initializer(mean, stddev, seed)
  }
}

tf_uniform_initializer <- function(minval = 0, maxval = NULL, seed = NULL, dtype = tf$float32) {
  note_initializer_dtype(dtype)
  initializer_random_uniform(minval, maxval %||% 1, seed)
}

tf_variance_scaling_initializer <- function(scale = 1, mode = "fan_in",
                                            distribution = "truncated_normal", seed = NULL,
                                            dtype = tf$float32) {
  note_initializer_dtype(dtype)
  if (identical(distribution, "normal")) distribution <- "truncated_normal"
  initializer_variance_scaling(scale, mode, distribution, seed)
}

tf_xavier_initializer <- function(uniform = TRUE, seed = NULL, dtype = tf$float32) {
  check_flag(uniform)
  note_initializer_dtype(dtype)
  if (uniform) return(initializer_glorot_uniform(seed))
  # contrib makes up for the truncation with a round 1.3, where the engine's factor is exact.
  initializer_variance_scaling(1.3 * 0.87962566^2, "fan_avg", "truncated_normal", seed)
}

# TensorFlow also takes an initializer's constructor, uncalled.
as_tf_initializer <- function(x, default, arg = caller_arg(x)) {
  if (is.function(x)) check_function(x, character(), arg = arg)
  as_initializer(if (is.function(x)) x() else x %||% default, arg)
}
