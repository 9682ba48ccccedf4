tf_losses_members <- function() {
  list(
    Reduction = as.list(tf_reductions), absolute_difference = tf_error_loss("absolute_error"),
    add_loss = tf_add_loss, compute_weighted_loss = tf_compute_weighted_loss,
    get_losses = tf_get_losses, get_regularization_loss = tf_get_regularization_loss,
    get_regularization_losses = tf_get_regularization_losses, get_total_loss = tf_get_total_loss,
    hinge_loss = tf_hinge_loss, huber_loss = tf_huber_loss, log_loss = tf_log_loss,
    mean_squared_error = tf_error_loss("squared_error"), sigmoid_cross_entropy = tf_sigmoid_loss,
    softmax_cross_entropy = tf_softmax_loss, sparse_softmax_cross_entropy = tf_sparse_softmax_loss
  )
}

tf_reductions <- c(
  MEAN = "weighted_mean", NONE = "none", SUM = "weighted_sum",
  SUM_BY_NONZERO_WEIGHTS = "weighted_sum_by_nonzero_weights",
  SUM_OVER_BATCH_SIZE = "weighted_sum_over_batch_size",
  SUM_OVER_NONZERO_WEIGHTS = "weighted_sum_by_nonzero_weights"
)

tf_compute_weighted_loss <- function(losses, weights = 1, scope = NULL, loss_collection = "losses",
                                     reduction = "weighted_sum_by_nonzero_weights") {
  losses <- as_float_tensor(tf_tensor(losses))
  check_string(scope, allow_null = TRUE)
  check_choice(reduction, unique(tf_reductions))
  is_unweighted <- is_default(weights, 1)
  if (!is_unweighted) {
    weights <- loss_weights(weights, losses)
    losses <- losses * weights
  }
  loss <- if (reduction == "none") {
    losses
  } else if (reduction == "weighted_sum") {
    op_sum(losses)
  } else if (is_unweighted || reduction == "weighted_sum_over_batch_size") {
    op_mean(losses)
  } else {
    counted <- if (reduction == "weighted_mean") weights else weights != 0
    mass <- op_sum(op_ones_like(losses) * counted)
    op_where(mass == 0, 0, op_sum(losses) / op_where(mass == 0, 1, mass))
  }
  if (!is.null(scope)) loss <- with_name_scope(scope, op_identity(loss, "value"))
  add_to_collections(loss_collection, loss)
}

# Weights line up with the first dimensions of the losses, so that a vector weighs the examples.
loss_weights <- function(weights, losses) {
  given <- as_tensor(tf_operand(weights), dtype_of(losses), beside = losses)
  weights <- pad_to_rank(without_unit_axis(given, rank_of(losses)), rank_of(losses))
  fits <- rank_of(weights) == rank_of(losses) &&
    all(dim(weights) == 1 | dim(weights) == dim(losses), na.rm = TRUE)
  if (!fits) {
    abort_argument("{.arg weights} has shape {format_shape(dim(given))}, which doesn't fit losses of
                    shape {format_shape(dim(losses))}.")
  }
  weights
}

tf_error_loss <- function(kind) {
  force(kind)
  function(labels, predictions, weights = 1, scope = NULL, loss_collection = "losses",
           reduction = "weighted_sum_by_nonzero_weights") {
    pair <- labelled_pair(labels, predictions, "predictions")
    losses <- example_losses(kind, pair$labels, pair$scores, NULL)
    tf_compute_weighted_loss(losses, weights, scope, loss_collection, reduction)
  }
}

tf_huber_loss <- function(labels, predictions, weights = 1, delta = 1, scope = NULL,
                          loss_collection = "losses",
                          reduction = "weighted_sum_by_nonzero_weights") {
  pair <- labelled_pair(labels, predictions, "predictions")
  check_number(delta, above = 0)
  losses <- example_losses("huber", pair$labels, pair$scores, NULL, delta = delta)
  tf_compute_weighted_loss(losses, weights, scope, loss_collection, reduction)
}

tf_log_loss <- function(labels, predictions, weights = 1, epsilon = 1e-7, scope = NULL,
                        loss_collection = "losses", reduction = "weighted_sum_by_nonzero_weights") {
  pair <- labelled_pair(labels, predictions, "predictions")
  check_number(epsilon, min = 0)
  surprise <- function(y, p) -y * op_log(p + epsilon)
  losses <- surprise(pair$labels, pair$scores) + surprise(1 - pair$labels, 1 - pair$scores)
  tf_compute_weighted_loss(losses, weights, scope, loss_collection, reduction)
}

tf_hinge_loss <- function(labels, logits, weights = 1, scope = NULL, loss_collection = "losses",
                          reduction = "weighted_sum_by_nonzero_weights") {
  pair <- labelled_pair(labels, logits, "logits")
  losses <- op_relu(1 - (2 * pair$labels - 1) * pair$scores)
  tf_compute_weighted_loss(losses, weights, scope, loss_collection, reduction)
}

tf_sigmoid_loss <- function(multi_class_labels, logits, weights = 1, label_smoothing = 0,
                            scope = NULL, loss_collection = "losses",
                            reduction = "weighted_sum_by_nonzero_weights") {
  pair <- labelled_pair(multi_class_labels, logits, "logits", "multi_class_labels")
  losses <- tf_sigmoid_entropy(smooth_labels(pair$labels, label_smoothing, 2), pair$scores)
  tf_compute_weighted_loss(losses, weights, scope, loss_collection, reduction)
}

tf_softmax_loss <- function(onehot_labels, logits, weights = 1, label_smoothing = 0, scope = NULL,
                            loss_collection = "losses",
                            reduction = "weighted_sum_by_nonzero_weights") {
  pair <- labelled_pair(onehot_labels, logits, "logits", "onehot_labels")
  labels <- smooth_labels(pair$labels, label_smoothing, utils::tail(dim(pair$scores), 1))
  losses <- tf_softmax_entropy(labels, pair$scores)
  tf_compute_weighted_loss(losses, weights, scope, loss_collection, reduction)
}

smooth_labels <- function(labels, label_smoothing, classes) {
  check_number(label_smoothing, min = 0, max = 1)
  if (label_smoothing == 0) return(labels)
  if (anyNA(classes)) abort_argument("{.arg label_smoothing} needs a known number of classes.")
  labels * (1 - label_smoothing) + label_smoothing / classes
}

tf_sparse_softmax_loss <- function(labels, logits, weights = 1, scope = NULL,
                                   loss_collection = "losses",
                                   reduction = "weighted_sum_by_nonzero_weights") {
  losses <- tf_sparse_softmax_entropy(labels, logits)
  tf_compute_weighted_loss(losses, weights, scope, loss_collection, reduction)
}

tf_add_loss <- function(loss, loss_collection = "losses") {
  invisible(add_to_collections(loss_collection, tf_tensor(loss)))
}

tf_get_losses <- function(scope = NULL, loss_collection = "losses") {
  check_string(loss_collection)
  if (executing_eagerly()) abort_argument("Losses are collected only in a graph.")
  tf_get_collection(loss_collection, scope)
}

tf_get_regularization_losses <- function(scope = NULL) tf_get_losses(scope, "regularization_losses")

tf_get_regularization_loss <- function(scope = NULL, name = "total_regularization_loss") {
  terms <- tf_get_regularization_losses(scope)
  if (length(terms) == 0) constant(0, name = name) else tf_add_n(terms, name)
}

tf_get_total_loss <- function(add_regularization_losses = TRUE, name = "total_loss", scope = NULL) {
  check_flag(add_regularization_losses)
  terms <- tf_get_losses(scope)
  if (add_regularization_losses) terms <- c(terms, tf_get_regularization_losses(scope))
  if (length(terms) == 0) abort_as("not_found", "The graph has no losses to add up.")
  tf_add_n(terms, name)
}
