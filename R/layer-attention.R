#' Multi-head attention
#'
#' Each position of `x` asks a query, scores every key against it, and takes the mean of the values
#' under those scores. Each head does so with projections of its own, and a last projection mixes
#' the heads. With only `x` it is self-attention.
#'
#' A mask is logical or numeric, and is `FALSE` or 0 for what must be left out. A query that may see
#' no key gets scores of zero, so its output is the last projection's bias alone.
#'
#' The projections are the dense layers `<name>/query`, `<name>/key`, `<name>/value` and
#' `<name>/output`, with the heads side by side. Hooks can fetch the scores, from before any
#' dropout, as `<name>/attention_scores`.
#'
#' On the CPU, memory grows only linearly with the length, because the scores are worked through in
#' small blocks. They are computed in full only for a hook or a caller that asks for them, and that
#' changes no result. A GPU always holds them in full.
#'
#' @inheritParams layer_dense
#' @param x A tensor of shape `(batch, queries, features)`. Leave it out to get the layer as a
#'   function, which uses the same weights each time, and also takes the arguments from `value` to
#'   `training`.
#' @param num_heads,key_dim,value_dim Whole numbers: the heads, and the size of each one's keys and
#'   of its values.
#' @param value,key Tensors of shape `(batch, keys, features)`. `value` is by default `x`, and `key`
#'   is by default `value`.
#' @param query_mask,key_mask Masks of shape `(batch, queries)` and `(batch, keys)`, for padding; or
#'   `NULL`.
#' @param attention_mask A mask of shape `(queries, keys)`, `(batch, queries, keys)` or
#'   `(batch, heads, queries, keys)`; or `NULL`. A dimension of 1 stretches.
#' @param use_causal_mask A flag: whether a query sees only the keys up to its own position.
#' @param return_attention_scores A flag.
#' @param dropout A number, at least 0 and below 1: the share of the scores to drop in training.
#' @param output_shape A whole number: the features of the output. By default, those of `x`.
#' @param name A string. The default is `multi_head_attention`.
#' @returns A tensor or, with `return_attention_scores`, a list of the `output` and the `scores`, of
#'   shape `(batch, heads, queries, keys)`. Without `x`, a function.
#' @seealso `vignette("networks")`
#' @examples
#' words <- layer_embedding(rbind(c(3, 1, 4, 0)), input_dim = 5, output_dim = 8)
#' attended <- layer_multi_head_attention(
#'   words, num_heads = 2, key_dim = 4, key_mask = rbind(c(TRUE, TRUE, TRUE, FALSE)),
#'   use_causal_mask = TRUE, return_attention_scores = TRUE
#' )
#' round(as.array(attended$scores)[1, 1, , ], 2)
#' @export
layer_multi_head_attention <- function(x, num_heads, key_dim, value = NULL, key = NULL,
                                       query_mask = NULL, key_mask = NULL, attention_mask = NULL,
                                       use_causal_mask = FALSE, return_attention_scores = FALSE,
                                       training = NULL, value_dim = key_dim, dropout = 0,
                                       output_shape = NULL, use_bias = TRUE,
                                       kernel_initializer = "glorot_uniform",
                                       bias_initializer = "zeros", kernel_regularizer = NULL,
                                       bias_regularizer = NULL, name = NULL, trainable = TRUE) {
  check_size(num_heads)
  check_size(key_dim)
  check_size(value_dim)
  check_number(dropout, min = 0, below = 1)
  check_size(output_shape, allow_null = TRUE)
  check_string(name, allow_null = TRUE)
  fixed <- c(kernel_and_bias(), list(
    heads = num_heads, key_size = key_dim, value_size = value_dim, output_size = output_shape
  ))
  home_for <- layer_home(name %||% "multi_head_attention")
  usual <- list(
    value = value, key = key, query_mask = query_mask, key_mask = key_mask,
    attention_mask = attention_mask, is_causal = use_causal_mask,
    returns_scores = return_attention_scores, training = training
  )
  layer <- function(x, value = usual$value, key = usual$key, query_mask = usual$query_mask,
                    key_mask = usual$key_mask, attention_mask = usual$attention_mask,
                    use_causal_mask = usual$is_causal,
                    return_attention_scores = usual$returns_scores, training = usual$training) {
    check_flag(use_causal_mask)
    check_flag(return_attention_scores)
    check_training(training)
    inputs <- attention_inputs(x, value, key, list(
      query_mask = query_mask, key_mask = key_mask, attention_mask = attention_mask
    ))
    training <- training %||% default_training()
    is_on <- dropout > 0 && !isFALSE(training)
    if (is_on && is_tensor(training)) inputs$training <- as_tensor(training, "bool", inputs$query)
    options <- c(
      fixed, is_causal = use_causal_mask, dropout = if (is_on) dropout else 0,
      returns_scores = return_attention_scores
    )
    home <- home_for(inputs$query)
    results <- .Call(cpp_attention, home$graph, inputs, home$name, options)
    if (return_attention_scores) stats::setNames(results, c("output", "scores")) else results[[1]]
  }
  if (missing(x)) layer else layer(x)
}

attention_inputs <- function(x, value, key, masks) {
  sequences <- promote(drop_null(list(x = x, value = value, key = key)), "float32")
  query <- sequences[[1]]
  value <- if (is.null(value)) query else sequences[[2]]
  masks <- drop_null(masks)
  c(
    list(query = query, value = value, key = if (is.null(key)) value else rev(sequences)[[1]]),
    Map(function(mask, arg) as_tensor(mask, beside = query, arg = arg), masks, names(masks))
  )
}
