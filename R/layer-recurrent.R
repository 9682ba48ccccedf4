#' Recurrent layers
#'
#' A GRU or an LSTM runs along `x`, of shape `(batch, time, features)`, and carries a state from
#' each step to the next. `layer_bidirectional()` runs one forwards and another backwards, and
#' merges their outputs step by step.
#'
#' With `sequence_lengths`, the steps beyond a sequence's length are padding: their outputs are
#' zeros, the last state is that of the last real step, and a backward pass starts at that step. A
#' `mask` leaves out any steps in the same way: they give zeros, where Keras repeats the last
#' output.
#'
#' The gates are sigmoids and the candidates hyperbolic tangents. The variables, `<name>/kernel`,
#' `<name>/recurrent_kernel` and `<name>/bias`, are laid out as in Keras. They have a block of
#' `units` columns for each gate: update, reset and candidate in a GRU; input, forget, candidate and
#' output in an LSTM. A GRU applies its reset gate after the product with the state, and so has two
#' rows of biases. Those of a bidirectional layer are under `<name>/forward_gru`,
#' `<name>/backward_gru`, and so on.
#'
#' @inheritParams layer_dense
#' @param x A tensor. Leave it out to get the layer as a function, which uses the same weights each
#'   time, and also takes `sequence_lengths` and `initial_state`.
#' @param units A whole number: the size of the state and of the output.
#' @param return_sequences A flag: whether to give every step's output, of shape
#'   `(batch, time, units)`, or only the last.
#' @param return_state A flag: whether to give the last state too.
#' @param sequence_lengths A tensor or a numeric vector with a whole number for each sequence, or
#'   `NULL`.
#' @param initial_state A list of tensors of shape `(batch, units)`, or `NULL` for zeros. A GRU has
#'   one; an LSTM has two, its output and its carry. A bidirectional layer has those of its forward
#'   pass and then those of its backward pass.
#' @param kernel_initializer,recurrent_initializer,bias_initializer [Initializers][initializers], or
#'   their names.
#' @param kernel_regularizer,recurrent_regularizer,bias_regularizer [Regularizers][regularizer_l2]
#'   or `NULL`.
#' @param kernel_constraint,recurrent_constraint,bias_constraint [Constraints][constraints] or
#'   `NULL`.
#' @param mask A tensor or a matrix of shape `(batch, time)` that is true or not zero at the real
#'   steps, or `NULL`. It takes the place of `sequence_lengths`.
#' @param go_backwards A flag: whether to run from the last step to the first. As in Keras, the
#'   sequence of outputs is then in that order too.
#' @param unit_forget_bias A flag: whether the forget gate's bias starts at 1.
#' @param name A string. The default is `gru`, `lstm` or `bidirectional`.
#' @param layer A function from `layer_gru()` or `layer_lstm()`, called without `x`. Only its
#'   settings are used.
#' @param merge_mode A string: `"concat"`, `"sum"`, `"mul"` or `"ave"`.
#' @returns A tensor or, with `return_state`, a list of the output and then each part of the state.
#'   Without `x`, a function.
#' @seealso `vignette("networks")`
#' @examples
#' with_graph(new_graph(), {
#'   x <- placeholder(shape = c(NA, 20, 8))
#'   lengths <- placeholder(tf$int32, shape = NA)
#'   x |>
#'     layer_bidirectional(layer_gru(units = 16, return_sequences = TRUE)) |>
#'     layer_lstm(4, sequence_lengths = lengths, return_state = TRUE)
#' })
#' @export
layer_gru <- function(x, units, return_sequences = FALSE, return_state = FALSE,
                      sequence_lengths = NULL, initial_state = NULL, use_bias = TRUE,
                      kernel_initializer = "glorot_uniform", recurrent_initializer = "orthogonal",
                      bias_initializer = "zeros", kernel_regularizer = NULL,
                      recurrent_regularizer = NULL, bias_regularizer = NULL, name = NULL,
                      trainable = TRUE, mask = NULL, go_backwards = FALSE,
                      kernel_constraint = NULL, recurrent_constraint = NULL,
                      bias_constraint = NULL) {
  check_size(units)
  layer <- recurrent_layer("gru", FALSE)
  if (missing(x)) layer else layer(x)
}

#' @rdname layer_gru
#' @export
layer_lstm <- function(x, units, return_sequences = FALSE, return_state = FALSE,
                       sequence_lengths = NULL, initial_state = NULL, use_bias = TRUE,
                       kernel_initializer = "glorot_uniform", recurrent_initializer = "orthogonal",
                       bias_initializer = "zeros", unit_forget_bias = use_bias,
                       kernel_regularizer = NULL, recurrent_regularizer = NULL,
                       bias_regularizer = NULL, name = NULL,
                       trainable = TRUE, mask = NULL, go_backwards = FALSE,
                       kernel_constraint = NULL, recurrent_constraint = NULL,
                       bias_constraint = NULL) {
  check_size(units)
  check_flag(use_bias)
  check_flag(unit_forget_bias)
  if (unit_forget_bias && !use_bias) abort_argument("{.arg unit_forget_bias} needs a bias.")
  layer <- recurrent_layer("lstm", unit_forget_bias)
  if (missing(x)) layer else layer(x)
}

#' @rdname layer_gru
#' @export
layer_bidirectional <- function(x, layer, merge_mode = "concat", sequence_lengths = NULL,
                                initial_state = NULL, name = NULL, mask = NULL) {
  check_given(layer)
  inner <- attr(layer, "recurrent")
  check_that(layer, !is.null(inner), "`layer_gru()` or `layer_lstm()`, called without `x`", "layer")
  if (!is.null(inner$initial_state)) {
    abort_argument(
      "Give {.arg initial_state} to {.fn layer_bidirectional}, not to its {.arg layer}."
    )
  }
  if (inner$go_backwards) {
    abort_argument("{.arg layer} can't have {.arg go_backwards}: it is run in both directions.")
  }
  check_choice(merge_mode, names(direction_mergers))
  check_string(name, allow_null = TRUE)
  home_for <- layer_home(name %||% "bidirectional")
  usual <- list(
    lengths = sequence_lengths %||% inner$sequence_lengths, state = initial_state,
    mask = mask %||% inner$mask
  )
  both_ways <- function(x, sequence_lengths = usual$lengths, initial_state = usual$state,
                        mask = usual$mask) {
    x <- as_float_tensor(x)
    home <- home_for(x)
    states <- split(as_state(initial_state, x, 2 * inner$parts), rep(1:2, each = inner$parts))
    passes <- Map(function(direction, state) {
      pass_name <- paste0(home$name, "/", direction, "_", inner$name)
      pass_home <- list(graph = home$graph, name = pass_name)
      is_reversed <- direction == "backward"
      run_recurrent(x, sequence_lengths, mask, state, pass_home, inner$options, is_reversed)
    }, c("forward", "backward"), states, USE.NAMES = FALSE)
    output <- direction_mergers[[merge_mode]](passes[[1]][[1]], passes[[2]][[1]])
    .Call(cpp_graph_alias, output, home$name)
    if (inner$return_state) c(list(output), passes[[1]][-1], passes[[2]][-1]) else output
  }
  if (missing(x)) both_ways else both_ways(x)
}

direction_mergers <- list(
  concat = function(forward, backward) op_concatenate(list(forward, backward), -1),
  sum = function(forward, backward) forward + backward,
  mul = function(forward, backward) forward * backward,
  ave = function(forward, backward) (forward + backward) / 2
)

# From the arguments of the layer that calls it.
recurrent_layer <- function(cell, unit_forget_bias, frame = parent.frame()) {
  check_flag(frame$return_sequences, arg = "return_sequences")
  check_flag(frame$return_state, arg = "return_state")
  check_flag(frame$go_backwards, arg = "go_backwards")
  check_string(frame$name, allow_null = TRUE, arg = "name")
  settings <- list(
    name = frame$name %||% cell, parts = if (cell == "lstm") 2 else 1,
    return_state = frame$return_state, sequence_lengths = frame$sequence_lengths,
    initial_state = frame$initial_state,
    mask = frame$mask, go_backwards = frame$go_backwards,
    options = c(kernel_and_bias(frame), list(
      cell = cell, units = frame$units, recurrent_kernel = layer_weight("recurrent", frame),
      unit_forget_bias = unit_forget_bias, return_sequences = frame$return_sequences
    ))
  )
  home_for <- layer_home(settings$name)
  layer <- function(x, sequence_lengths = settings$sequence_lengths,
                    initial_state = settings$initial_state, mask = settings$mask) {
    x <- as_float_tensor(x)
    state <- as_state(initial_state, x, settings$parts)
    results <- run_recurrent(
      x, sequence_lengths, mask, state, home_for(x), settings$options, settings$go_backwards,
      flips = settings$go_backwards
    )
    if (settings$return_state) results else results[[1]]
  }
  structure(layer, recurrent = settings)
}

as_state <- function(initial_state, x, parts) {
  if (is.null(initial_state)) return(list())
  given <- if (is.list(initial_state)) unname(initial_state) else list(initial_state)
  what <- if (parts == 1) "one tensor" else paste("a list of", parts, "tensors")
  check_that(initial_state, length(given) == parts, what, "initial_state")
  lapply(given, as_tensor, dtype_of(x), x, "initial_state")
}

# If it `flips`, the sequence of outputs comes in reverse.
run_recurrent <- function(x, sequence_lengths, mask, state, home, options, is_reversed,
                          flips = FALSE) {
  check_at_most_one(sequence_lengths, mask)
  lengths <- if (!is.null(sequence_lengths)) as_lengths(sequence_lengths, x)
  if (!is.null(mask)) {
    # The engine knows only lengths, so the real steps move to the front, and their outputs back.
    mask <- as_step_mask(mask, x)
    lengths <- op_sum(mask, 2)
    x <- gather_in_examples(op_where(op_expand_dims(mask, 3), x, 0), op_argsort(!mask))
  }
  options$is_reversed <- is_reversed
  results <- .Call(cpp_recurrent, home$graph, x, home$name, options, lengths, state)
  if (!options$return_sequences || (is.null(mask) && !flips)) return(results)
  outputs <- results[[1]]
  if (!is.null(mask)) {
    outputs <- gather_in_examples(outputs, op_cumsum(mask, 2, exclusive = TRUE))
    outputs <- op_where(op_expand_dims(mask, 3), outputs, 0)
  }
  if (flips) outputs <- reverse_along(outputs, 2)
  .Call(cpp_graph_alias, outputs, home$name)
  c(list(outputs), results[-1])
}

as_step_mask <- function(mask, x) {
  mask <- as_tensor(mask, beside = x)
  fits <- rank_of(mask) == 2 && rank_of(x) == 3 && all(dim(mask) == dim(x)[1:2], na.rm = TRUE)
  check_that(
    mask, fits, paste("flags for the steps of sequences of shape", format_shape(dim(x))), "mask"
  )
  cast_to(mask, "bool")
}

# One int32 for each sequence, also from a single number or a column.
as_lengths <- function(lengths, beside, arg = caller_arg(lengths)) {
  lengths <- without_unit_axis(as_integer_tensor(lengths, beside, arg), 1)
  if (rank_of(lengths) == 0) op_expand_dims(lengths, 1) else lengths
}
