#' Graphs
#'
#' A graph describes a computation and holds no values. Build it inside
#' `with_graph()` and run it with [new_session()]. An estimator does both for
#' you, with a new graph for each call of its model function. Outside a graph, tensors
#' are [computed at once][executing_eagerly].
#'
#' A graph has three methods:
#' * `$get_tensor_by_name(name)`: the tensor of that name, with or without
#'   `":0"`.
#' * `$get_collection(key)`: the list of tensors in a collection.
#' * `$finalize()`: forbids any further change.
#'
#' @param graph A graph from `new_graph()`.
#' @param code An expression that builds tensors.
#' @param name A string to put, with a slash, before the names made by `code`.
#' @returns `new_graph()` returns a graph. The others return the value of
#'   `code`.
#' @examples
#' graph <- new_graph()
#' with_graph(graph, {
#'   x <- placeholder(shape = c(NA, 2), name = "x")
#'   total <- with_name_scope("doubled", op_sum(x * 2))
#' })
#' new_session(graph)$run(total, feed_dict = list(x = diag(2)))
#' @export
new_graph <- function() graph_object(.Call(cpp_graph_new))

graph_object <- function(handle) {
  members <- list(
    .handle = handle,
    .notes = new_graph_notes(),
    get_tensor_by_name = function(name) {
      check_string(name)
      .Call(cpp_graph_find, handle, name)
    },
    get_collection = function(key) {
      check_string(key)
      collection_of(handle, key)
    },
    finalize = function() invisible(.Call(cpp_graph_finalize, handle))
  )
  new_object(members, "tenterhook_graph")
}

# The notes are all that the code which builds a graph shares, besides the graph itself.
new_graph_notes <- function() {
  notes <- list2env(parent = emptyenv(), list(
    # A layer is in training if a trainer's `training` tensor says so, or else the `mode`.
    mode = NULL, training = NULL,
    # Batches come from an estimator's new_batch(), or from the iterators' `batch_reads`.
    batch = NULL, batch_reads = NULL,
    # The `tf` table keeps its open `control_dependencies()` and scope, its named layers and its
    # seed here.
    control = NULL, tf_scope = NULL, tf_layers = NULL, seed = NULL
  ))
  lockEnvironment(notes)
  notes
}

#' @rdname new_graph
#' @export
with_graph <- function(graph, code) {
  check_graph(graph)
  with_current_graph(graph, code)
}

# A `graph` of NULL is eager mode.
with_current_graph <- function(graph, code) {
  outer <- the$graph
  the$graph <- graph
  on.exit(the$graph <- outer)
  code
}

#' @rdname new_graph
#' @export
with_name_scope <- function(name, code) {
  check_string(name)
  handle <- current_graph()
  outer <- .Call(cpp_graph_info, handle)$scope
  .Call(cpp_graph_set_scope, handle, paste0(outer, name, "/"))
  on.exit(.Call(cpp_graph_set_scope, handle, outer))
  code
}

#' @export
print.tenterhook_graph <- function(x, ...) {
  info <- .Call(cpp_graph_info, x$.handle)
  print_summary("graph", format_settings(info[c("nodes", "variables", "finalized")]))
  invisible(x)
}

check_graph <- function(x, arg = caller_arg(x)) {
  check_inherits(x, "tenterhook_graph", "a graph from `new_graph()`", arg = arg)
}

# The handle of the graph that is being built.
current_graph <- function() the$graph$.handle %||% eager_graph()

#' Collections
#'
#' A collection is a list of tensors that a graph keeps under a key, so that
#' hooks can find them. The engine fills `"trainable_variables"`, `"variables"`,
#' `"global_step"`, `"summaries"`, `"regularization_losses"`, `"minimized_losses"` and
#' `"losses"`, whose last element
#' is the batch's loss. In training it runs the operations in `"update_ops"`
#' with each step; [minimize()] also runs those of batch normalization.
#'
#' @param key A string.
#' @param value A tensor or an operation.
#' @param x A tensor, to list only the variables from which it is computed; or `NULL`.
#' @returns `get_collection()` and `trainable_variables()` return a list of
#'   tensors of the current graph. `add_to_collection()` returns `value`,
#'   invisibly.
#' @examples
#' with_graph(new_graph(), {
#'   add_to_collection("peeks", variable(1:3 / 2, name = "w"))
#'   list(get_collection("peeks"), trainable_variables())
#' })
#' @export
get_collection <- function(key) {
  check_string(key)
  collection_of(current_graph(), key)
}

#' @rdname get_collection
#' @export
add_to_collection <- function(key, value) {
  check_string(key)
  check_tensor(value)
  value <- as_tensor(value)
  if (is_eager(value)) abort_argument("Collections exist only in a graph.")
  .Call(cpp_graph_add_to_collection, key, value)
  invisible(value)
}

#' @rdname get_collection
#' @export
trainable_variables <- function(x = NULL) {
  check_tensor(x, allow_null = TRUE)
  if (is.null(x)) return(get_collection("trainable_variables"))
  with_variable_names(.Call(cpp_trainable_variables_of, x))
}
