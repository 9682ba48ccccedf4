tf_nn_members <- function() {
  activations <- list(
    elu = op_elu, relu = op_relu, relu6 = op_relu6, selu = op_selu, silu = op_silu,
    softplus = op_softplus, softsign = function(x) x / (op_abs(x) + 1), swish = op_swish
  )
  c(lapply(activations, tf_activation), list(
    avg_pool = tf_nn_pool("average"),
    bias_add = tf_bias_add,
    conv2d = tf_nn_conv2d,
    max_pool = tf_nn_pool("max"), dropout = tf_nn_dropout, embedding_lookup = tf_embedding_lookup,
    l2_loss = function(t, name = NULL) named(op_sum(op_square(tf_tensor(t))) / 2, name),
    l2_normalize = tf_l2_normalize, leaky_relu = tf_leaky_relu,
    log_softmax = tf_softmax(op_log_softmax), sigmoid = tf_unary(op_sigmoid),
    sigmoid_cross_entropy_with_logits = tf_sigmoid_entropy, softmax = tf_softmax(op_softmax),
    softmax_cross_entropy_with_logits = tf_softmax_entropy,
    softmax_cross_entropy_with_logits_v2 = tf_softmax_entropy_v2,
    sparse_softmax_cross_entropy_with_logits = tf_sparse_softmax_entropy,
    tanh = tf_unary(op_tanh), xw_plus_b = tf_xw_plus_b,
    zero_fraction = function(value, name = NULL) named(op_mean(tf_tensor(value) == 0), name)
  ))
}

tf_activation <- function(op) {
  force(op)
  function(features, name = NULL) named(op(tf_tensor(features)), name)
}

tf_leaky_relu <- function(features, alpha = 0.2, name = NULL) {
  x <- tf_tensor(features)
  named(op_where(x > 0, x, x * tf_operand(alpha)), name)
}

tf_softmax <- function(op) {
  force(op)
  function(logits, axis = NULL, name = NULL, dim = NULL) {
    x <- tf_tensor(logits)
    named(op(x, tf_axes(either(axis, dim) %||% -1, rank_of(x), single = TRUE, arg = "axis")), name)
  }
}

tf_nn_dropout <- function(x, keep_prob = NULL, noise_shape = NULL, seed = NULL, name = NULL,
                          rate = NULL) {
  check_at_most_one(keep_prob, rate, required = TRUE)
  named(drop_out(tf_tensor(x), rate %||% rate_of(keep_prob), noise_shape, seed, TRUE), name)
}

rate_of <- function(keep_prob) {
  check_number(keep_prob, above = 0, max = 1)
  1 - keep_prob
}

drop_out <- function(x, rate, noise_shape, seed, training, arg = caller_arg(training)) {
  if (!is_tensor(training)) check_flag(training, arg = arg)
  if (is.null(noise_shape)) return(layer_dropout(x, rate, seed, training))
  x <- as_float_tensor(x)
  x * layer_dropout(op_ones(tf_dims(noise_shape), dtype_of(x)), rate, seed, training)
}

tf_bias_add <- function(value, bias, data_format = NULL, name = NULL) {
  check_unavailable(data_format %||% "NHWC", "layout with channels first", "NHWC", "data_format")
  named(add_bias(tf_tensor(value), tf_tensor(bias), "bias"), name)
}

tf_xw_plus_b <- function(x, weights, biases, name = NULL) {
  product <- op_matmul(tf_operand(x), tf_operand(weights))
  named(add_bias(product, tf_tensor(biases), "biases"), name)
}

add_bias <- function(x, bias, arg) {
  fits <- rank_of(bias) == 1 && !isTRUE(dim(bias) != utils::tail(dim(x), 1))
  what <- paste("a vector as long as the last dimension of", format_shape(dim(x)))
  check_that(bias, fits, what, arg)
  x + bias
}

tf_l2_normalize <- function(x, axis = NULL, epsilon = 1e-12, name = NULL, dim = NULL) {
  x <- tf_tensor(x)
  check_number(epsilon, min = 0)
  axes <- tf_axes(either(axis, dim), rank_of(x), arg = "axis")
  named(x * inverse_norm(x, axes, epsilon), name)
}

inverse_norm <- function(x, axes, least_square) {
  op_rsqrt(op_maximum(op_sum(op_square(x), axes, keepdims = TRUE), least_square))
}

tf_embedding_lookup <- function(params, ids, partition_strategy = "mod", name = NULL,
                                validate_indices = TRUE, max_norm = NULL) {
  check_given(params)
  if (is_bare_list(params) && length(params) == 1) params <- params[[1]]
  table <- tf_tensor(params)
  note_no_effect(partition_strategy, "mod")
  note_no_effect(validate_indices, TRUE)
  check_number(max_norm, above = 0, allow_null = TRUE)
  rows <- op_gather(table, tf_operand(ids))
  if (is.null(max_norm)) return(named(rows, name))
  within_row <- -seq_len(rank_of(table) - 1)
  named(rows * (inverse_norm(rows, within_row, max_norm^2) * max_norm), name)
}

tf_sigmoid_entropy <- function(labels, logits, name = NULL) {
  pair <- labelled_pair(labels, logits, "logits")
  named(logit_losses("binary_crossentropy", pair$labels, pair$scores), name)
}

tf_softmax_entropy <- function(labels, logits, dim = -1, name = NULL, axis = NULL) {
  pair <- labelled_pair(labels, logits, "logits")
  along <- either(axis, if (!missing(dim)) dim, y_arg = "dim")
  tf_softmax_entropy_v2(op_stop_gradient(pair$labels), pair$scores, along, name)
}

tf_softmax_entropy_v2 <- function(labels, logits, axis = NULL, name = NULL, dim = NULL) {
  pair <- labelled_pair(labels, logits, "logits")
  rank <- rank_of(pair$scores)
  along <- tf_axes(either(axis, dim) %||% -1, rank, single = TRUE, arg = "axis")
  if (along != rank) pair <- lapply(pair, op_transpose, c(seq_len(rank)[-along], along))
  named(logit_losses("categorical_crossentropy", pair$labels, pair$scores), name)
}

tf_sparse_softmax_entropy <- function(labels, logits, name = NULL) {
  inputs <- tf_scoring_inputs(labels, logits, NULL, c("labels", "logits"))
  named(logit_losses("sparse_categorical_crossentropy", inputs$y_true, inputs$y_pred), name)
}

logit_losses <- function(kind, labels, logits) {
  example_losses(kind, labels, logits, NULL, from_logits = TRUE)
}

# `labels` and `scores` as floats of one dtype and one shape; (n) and (n, 1) count as the same.
labelled_pair <- function(labels, scores, scores_arg, labels_arg = "labels") {
  inputs <- tf_scoring_inputs(labels, scores, NULL, c(labels_arg, scores_arg))
  scores <- as_float_tensor(inputs$y_pred)
  labels <- without_unit_axis(cast_to(inputs$y_true, dtype_of(scores)), rank_of(scores))
  if (identical(dim(scores)[rank_of(labels) + 1], 1L)) labels <- op_expand_dims(labels, -1)
  if (rank_of(labels) != rank_of(scores) || any(dim(labels) != dim(scores), na.rm = TRUE)) {
    abort_argument("{.arg {labels_arg}} has shape {format_shape(dim(inputs$y_true))}, but
                    {.arg {scores_arg}} has {format_shape(dim(scores))}.")
  }
  list(labels = labels, scores = scores)
}

# Drops a last dimension of 1, if that brings `x` down to `rank`.
without_unit_axis <- function(x, rank) {
  if (rank_of(x) == rank + 1 && identical(dim(x)[[rank + 1]], 1L)) op_squeeze(x, -1) else x
}
