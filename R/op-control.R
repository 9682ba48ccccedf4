#' Branches and loops in a graph
#'
#' R's `if` and `for` run while a graph is built, so they can't see its values, and a `for` adds
#' nodes for each round. These functions build their body once, and the engine runs it as often as
#' is needed, without returning to R. In [eager mode][executing_eagerly] they are R's own `if` and
#' loops.
#'
#' * `op_cond()` runs one of two functions.
#' * `op_scan()` carries a state along the first dimension of `xs`, and stacks what each round
#'   gives.
#' * `op_while_loop()` repeats `body` while `cond` holds, as decoding does.
#'
#' A state or a result is a tensor, or a list of tensors that may be nested. Each tensor of a state
#' keeps its dtype and its shape from round to round, and both branches give the same ones. The
#' functions can use any tensor from outside, and draw new random numbers in each round. Make layers
#' outside, as functions, so that eager mode and a graph give them the same weights.
#'
#' In a graph, the functions can't assign to a variable, or have a summary, a metric or a batch
#' normalization in training, and their tensors can't be fetched.
#'
#' | | Gradients in a graph | Exports |
#' |---|---|---|
#' | `op_cond()` | Of any order | Both branches are computed, and one is chosen |
#' | `op_scan()` | Of any order. The rounds are computed again | Unrolled, if the length is known |
#' | `op_while_loop()` | An error | An error |
#'
#' @param pred One logical value, or a tensor of one.
#' @param true_fn,false_fn Functions of no arguments.
#' @param f A function of the state and of one row of `xs`. It returns a list of the next state and
#'   the round's output, which may be `NULL`. `op_scan()` gives it `NULL` for a row if `xs` is.
#' @param init The first state, or `NULL` for none.
#' @param xs A tensor, a list of tensors with equally many rows, or `NULL`.
#' @param length A whole number or an element of [op_shape()]: the rounds. `NULL` takes them from
#'   `xs`.
#' @param reverse A flag: whether to go from the last row to the first. Outputs keep the rows'
#'   order.
#' @param cond,body Functions that take each element of `loop_vars` as an argument, in order, or
#'   `loop_vars` itself if it is one tensor. `cond` returns one logical value, and `body` the next
#'   `loop_vars`.
#' @param loop_vars The first state.
#' @param maximum_iterations A whole number, a scalar tensor, or `NULL` for no limit. Training on
#'   several replicas needs a limit, because only the first replica can be interrupted.
#' @returns `op_cond()` returns the result of the chosen function, `op_while_loop()` the last
#'   `loop_vars`, and `op_scan()` a list of the last `carry` and the stacked `outputs`.
#' @examples
#' graph <- new_graph()
#' results <- with_graph(graph, {
#'   x <- constant(c(3, 1, 4, 1, 5))
#'   smooth <- function(level, value) rep(list(0.8 * level + 0.2 * value), 2)
#'   list(
#'     branch = op_cond(sum(x) > 10, function() x / 10, function() x),
#'     levels = op_scan(smooth, 0, x)$outputs,
#'     power = op_while_loop(function(p) p < 100, function(p) p * 2, 1)
#'   )
#' })
#' new_session(graph)$run(results)
#' @export
op_cond <- function(pred, true_fn, false_fn) {
  pred <- as_condition(pred, "pred")
  check_function(true_fn, character())
  check_function(false_fn, character())
  if (is_eager(pred)) return(as_tensors(if (as.logical(pred)) true_fn() else false_fn(), "result"))
  start <- parameter_like(pred)
  yes <- as_tensors(true_fn(), "true_fn()")
  no <- tensors_like(false_fn(), yes, "false_fn()", "the result of `true_fn`")
  if (length(leaves_of(yes)) == 0) abort_argument("{.arg true_fn} must return a tensor.")
  code <- list(start = start, results = list(yes = leaves_of(yes), no = leaves_of(no)))
  with_leaves(yes, .Call(cpp_apply_traced, "Cond", list(pred), code, list()))
}

#' @rdname op_cond
#' @export
op_scan <- function(f, init, xs = NULL, length = NULL, reverse = FALSE) {
  check_function(f, c("carry", "x"))
  check_flag(reverse)
  init <- as_tensors(init, "init")
  xs <- as_tensors(xs, "xs")
  sequences <- scanned_sequences(leaves_of(xs), length)
  step <- function(carry, rows) {
    result <- f(carry, with_leaves(xs, rows))
    check_that(
      result, is_bare_list(result) && length(result) == 2, "a list of a state and an output", "f()"
    )
    list(
      carry = tensors_like(result[[1]], init, "f()[[1]]", "`init`"),
      outputs = as_tensors(result[[2]], "f()[[2]]")
    )
  }
  scan <- if (is_eager(sequences[[1]])) scan_eagerly else scan_in_graph
  scan(step, init, sequences, reverse)
}

# Returns at least one sequence, so that the engine knows the number of rounds.
scanned_sequences <- function(sequences, rounds) {
  if (!is_tensor(rounds)) check_size(rounds, min = 0, allow_null = TRUE, arg = "length")
  if (!is.null(rounds)) sequences <- c(sequences, list(op_zeros(list(rounds), "bool")))
  if (length(sequences) == 0) abort_argument("Give {.arg xs} or {.arg length}.")
  for (x in sequences) check_that(x, rank_of(x) > 0, "tensors with rows", "xs")
  counts <- unique(stats::na.omit(vapply(sequences, function(x) dim(x)[[1]], 0L)))
  if (length(counts) > 1) {
    abort_argument("{.arg xs} and {.arg length} must agree on the rounds, but give {counts}.")
  }
  sequences
}

scan_eagerly <- function(step, carry, sequences, reverse) {
  rounds <- seq_len(dim(sequences[[1]])[[1]])
  if (length(rounds) == 0) abort_argument("In eager mode, {.fn op_scan} needs at least one round.")
  outputs <- vector("list", length(rounds))
  for (i in if (reverse) rev(rounds) else rounds) {
    result <- step(carry, lapply(sequences, op_gather, i - 1))
    carry <- result$carry
    outputs[[i]] <- leaves_of(result$outputs)
  }
  stacked <- .mapply(function(...) op_stack(list(...)), outputs, NULL)
  list(carry = carry, outputs = with_leaves(result$outputs, stacked))
}

scan_in_graph <- function(step, init, sequences, reverse) {
  first <- c(list(as_tensor(0, "int64")), leaves_of(init))
  carried <- lapply(first, parameter_like)
  rows <- lapply(sequences, parameter_like, is_row = TRUE)
  result <- step(with_leaves(init, carried[-1]), rows)
  code <- list(
    start = carried[[1]], round = carried[[1]], parameters = c(carried, rows),
    results = list(body = c(list(carried[[1]] + 1L), leaves_of(result)))
  )
  settings <- list(carries = length(first), sequences = length(rows), reverse = reverse)
  with_leaves(result, .Call(cpp_apply_traced, "Scan", c(first, sequences), code, settings)[-1])
}

#' @rdname op_cond
#' @export
op_while_loop <- function(cond, body, loop_vars, maximum_iterations = NULL) {
  state <- as_tensors(loop_vars, "loop_vars")
  check_that(loop_vars, length(leaves_of(state)) > 0, "one or more tensors", "loop_vars")
  arguments <- function(x) if (is_tensor(x)) list(x) else unname(x)
  check_function(cond, paste0("x", seq_along(arguments(state))))
  check_function(body, paste0("x", seq_along(arguments(state))))
  limit <- as_round_limit(maximum_iterations)
  goes_on <- function(x) as_condition(do.call("cond", arguments(x)), "cond()")
  advance <- function(x) tensors_like(do.call("body", arguments(x)), state, "body()", "`loop_vars`")

  if (is_eager(leaves_of(state)[[1]])) {
    left <- as.double(limit %||% Inf)
    while ((left <- left - 1) >= 0 && as.logical(goes_on(state))) state <- advance(state)
    return(state)
  }
  first <- c(list(as_tensor(0, "int64")), leaves_of(state))
  carried <- lapply(first, parameter_like)
  round <- carried[[1]]
  current <- with_leaves(state, carried[-1])
  code <- list(start = round, round = round, parameters = carried, results = list(
    condition = list(if (is.null(limit)) goes_on(current) else goes_on(current) & round < limit),
    body = c(list(round + 1L), leaves_of(advance(current)))
  ))
  last <- .Call(cpp_apply_traced, "While", first, code, list(carries = length(first)))
  with_leaves(state, last[-1])
}

as_round_limit <- function(maximum_iterations) {
  if (is.null(maximum_iterations)) {
    if (!.Call(cpp_graph_is_replicated, value_graph())) return(NULL)
    abort_argument("On several replicas, {.fn op_while_loop} needs {.arg maximum_iterations}.")
  }
  if (!is_tensor(maximum_iterations)) check_count(maximum_iterations, min = 0)
  limit <- as_tensor(maximum_iterations, "int64")
  check_that(limit, rank_of(limit) == 0, "one number", "maximum_iterations")
  limit
}

as_condition <- function(x, arg) {
  x <- as_tensor(x, arg = arg)
  check_that(x, dtype_of(x) == "bool" && all(dim(x) == 1), "one logical value", arg)
  if (rank_of(x) > 0) op_reshape(x, integer()) else x
}

# Returns a placeholder of the current graph, on which code is built that the engine then calls.
parameter_like <- function(x, is_row = FALSE) .Call(cpp_parameter, current_graph(), x, is_row)
