#' Run a graph
#'
#' A session holds the values of a graph's variables, which it initialises when
#' it is made, and runs parts of the graph. Each set of fetches and feed shapes
#' is compiled once and then reused. Its methods are:
#'
#' * `$run(fetches, feed_dict = NULL)`. `fetches` is a tensor, an operation, a
#'   name, or lists of those nested in any way; the result has the same nesting
#'   and names, with `NULL` for an operation. `feed_dict` is a list of R values,
#'   named by the tensors that they stand in for.
#' * `$assign(name, value)` sets a variable, given as a tensor or a name.
#' * `$make_callable(fetches, feed_list = NULL)` returns a function whose
#'   arguments feed the tensors of `feed_list`, in order or by name.
#' * `$close()` frees the session's memory.
#'
#' `$graph` is the graph. The session that a hook gets has `$run()`, `$assign()`,
#' `$make_callable()` and `$graph`; it sees the current batch, and fires no
#' hooks.
#'
#' @param graph A graph from [new_graph()].
#' @param config A [run_config()] for the seed and threads, or `NULL`. With no
#'   seed, one is drawn from R's generator.
#' @returns A session.
#' @examples
#' graph <- new_graph()
#' with_graph(graph, {
#'   x <- placeholder(shape = c(NA, 1), name = "x")
#'   y <- placeholder(shape = c(NA, 1), name = "y")
#'   loss <- loss_mean_squared_error(y, layer_dense(x, 1))
#'   step <- minimize(optimizer_sgd(0.1), loss)
#' })
#' session <- new_session(graph)
#' for (i in 1:100) session$run(step, feed_dict = list(x = -2:2, y = 3 * (-2:2) + 1))
#' session$run(c(slope = "dense/kernel", intercept = "dense/bias"))
#' session$close()
#' @export
new_session <- function(graph, config = NULL) {
  check_graph(graph)
  config <- as_run_config(config)
  check_no_strategy(config)
  collect_garbage_if_grown()
  seed <- graph$.notes$seed %||% config$tf_random_seed %||% draw_seed()
  link <- .Call(cpp_session_new, graph$.handle, seed, device_settings(config))
  close <- function() invisible(.Call(cpp_session_close, link))
  session_object(link, graph, close = close, takes_batches = TRUE)
}

# A hook's session sees the run's batch, and takes none of its own from the graph's iterators.
session_object <- function(link, graph, ..., takes_batches = FALSE) {
  notes <- if (takes_batches) graph$.notes
  run <- function(fetches, feed_dict = NULL) {
    check_named_list(feed_dict, allow_null = TRUE)
    .Call(cpp_session_run, link, fetches, feed_dict, notes$batch_reads)
  }
  assign <- function(name, value) {
    check_tensor_or_name(name)
    invisible(.Call(cpp_session_assign, link, name, value))
  }
  make_callable <- function(fetches, feed_list = NULL) {
    force(fetches)
    targets <- vapply(as_named_tensors(feed_list %||% list(), "feed_list"), tensor_name, "")
    function(...) {
      if (...length() != length(targets)) {
        abort_argument("This function feeds {length(targets)} tensor{?s}, not {(...length())}.")
      }
      feeds <- list(...)
      names(feeds) <- match_feeds(names2(feeds), targets)
      .Call(cpp_session_run, link, fetches, feeds, notes$batch_reads)
    }
  }
  members <- list(
    graph = graph, run = run, assign = assign, make_callable = make_callable, .link = link, ...
  )
  new_object(members, "tenterhook_session")
}

# The target of each argument: by its name if it has one, and otherwise the next that is left.
match_feeds <- function(given, targets) {
  is_named <- nzchar(given)
  places <- match(given, names(targets))
  unknown <- given[is_named & (is.na(places) | duplicated(places))]
  if (length(unknown) > 0) abort_argument("Unknown or repeated argument{?s}: {.arg {unknown}}.")
  places[!is_named] <- setdiff(seq_along(targets), places)
  targets[places]
}

tensor_name <- function(x) if (is_tensor(x)) .Call(cpp_tensor_info, x)$name else x

# A list of tensors and names from any of the ways to write one, each under a label.
as_named_tensors <- function(x, arg = caller_arg(x)) {
  check_given(x, arg)
  tensors <- if (is_tensor(x)) list(x) else if (is.character(x)) as.list(x) else x
  is_valid <- is.list(tensors) &&
    all(vapply(tensors, function(each) is_tensor(each) || is_string(each), logical(1)))
  check_that(x, is_valid, "tensors or their names, in a list or vector", arg)
  labels <- names2(tensors)
  labels[!nzchar(labels)] <- vapply(tensors[!nzchar(labels)], tensor_name, character(1))
  stats::setNames(unclass(tensors), labels)
}

#' @export
print.tenterhook_session <- function(x, ...) {
  print_summary(if (.Call(cpp_session_is_open, x$.link)) "session" else "closed session", c(
    members = toString(ls(x))
  ))
  invisible(x)
}
