#' Embedding layer
#'
#' Looks up a learned vector for each id. The table is the variable `<name>/embeddings`. Its
#' gradient is sparse, so an optimizer touches only the rows in use, except an Adam that is not
#' `lazy`.
#'
#' No mask travels with the result. To leave padding out, give the next layer its
#' `sequence_lengths` or its `key_mask`.
#'
#' @param x A tensor of ids, from 0, of any shape. Floats are truncated. An id outside the table is
#'   an error. Leave it out to get the layer as a function, which uses the same table each time.
#' @param input_dim,output_dim Whole numbers: the number of ids, and the length of each vector.
#' @param embeddings_initializer An [initializer][initializers], or its name.
#' @param embeddings_regularizer A [regularizer][regularizer_l2] or `NULL`.
#' @param name A string. The default is `embedding`, then `embedding_1`, and so on.
#' @param trainable A flag.
#' @param embeddings_constraint A [constraint][constraints] or `NULL`.
#' @returns A tensor with one more dimension than `x` or, without `x`, a function of a tensor.
#' @examples
#' layer_embedding(rbind(c(4, 0, 4)), input_dim = 5, output_dim = 2)
#' @export
layer_embedding <- function(x, input_dim, output_dim, embeddings_initializer = "random_uniform",
                            embeddings_regularizer = NULL, name = NULL, trainable = TRUE,
                            embeddings_constraint = NULL) {
  check_size(input_dim)
  check_size(output_dim)
  check_flag(trainable)
  options <- list(
    shape = c(input_dim, output_dim),
    embeddings = layer_weight("embeddings", environment())
  )
  as_input <- function(x) {
    if (is_tensor(x) && dtype_of(x) == "int64") as_tensor(x) else as_integer_tensor(x)
  }
  layer <- simple_layer(cpp_embedding, options, name, "embedding", as_input)
  if (missing(x)) layer else layer(x)
}
