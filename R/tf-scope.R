# TensorFlow 1 has two prefixes. A name scope adds to that of ops and of tf$Variable(). A variable
# scope also adds to that of layers and of tf$get_variable(), and says whether those are reused. The
# graph holds the first prefix, and its note `tf_scope` the rest.

tf_name_scope <- function(name, default_name = NULL, values = NULL) {
  note_no_effect(values)
  check_given(name)
  new_tf_scope(name %||% default_name, "name", is_of_variables = FALSE)
}

tf_variable_scope <- function(name_or_scope, default_name = NULL, values = NULL, initializer = NULL,
                              regularizer = NULL, caching_device = NULL, partitioner = NULL,
                              custom_getter = NULL, reuse = NULL) {
  check_given(name_or_scope)
  note_no_effect(values)
  note_no_effect(caching_device)
  note_no_effect(partitioner)
  check_unavailable(initializer, "defaults in a scope")
  check_unavailable(regularizer, "defaults in a scope")
  check_unavailable(custom_getter, "custom getters")
  if (!identical(reuse, tf$AUTO_REUSE)) check_flag(reuse, allow_null = TRUE)
  if (is.null(name_or_scope) && is_string(default_name)) {
    name_or_scope <- free_scope_name(default_name)
  }
  new_tf_scope(
    name_or_scope, "name_or_scope", is_of_variables = TRUE, reuse = if (!isFALSE(reuse)) reuse
  )
}

new_tf_scope <- function(name, arg, is_of_variables, reuse = NULL) {
  check_string(name, arg = arg)
  new_settings("tf_scope", name = name, is_of_variables = is_of_variables, reuse = reuse)
}

#' @export
with.tenterhook_tf_scope <- function(data, expr, ...) {
  check_dots_unused(...)
  notes <- the$graph$.notes
  if (is.null(notes)) {
    if (!is.null(data$reuse)) {
      abort_argument("{.arg reuse} needs a graph. In eager mode, keep the layer.")
    }
    return(with_name_scope(data$name, expr))
  }
  outer <- notes$tf_scope
  on.exit(notes$tf_scope <- outer)
  notes$tf_scope <- list(
    ops = scoped_name(paste0(data$name, "/")),
    variables = variable_name(if (data$is_of_variables) paste0(data$name, "/") else ""),
    reuse = data$reuse %||% outer$reuse,
    # Each entry into a variable scope counts its unnamed layers afresh, so that they can be reused.
    counts = if (data$is_of_variables) new.env(parent = emptyenv()) else outer$counts
  )
  with_name_scope(data$name, expr)
}

# Returns the whole name of a layer or of tf$get_variable().
variable_name <- function(name) {
  scope <- the$graph$.notes$tf_scope
  whole <- scoped_name(name)
  if (is.null(scope) || !startsWith(whole, scope$ops)) return(whole)
  paste0(scope$variables, substring(whole, nchar(scope$ops) + 1))
}

# Evaluates `code` with the prefix of variables as the graph's.
in_variable_scope <- function(code) {
  handle <- current_graph()
  outer <- scoped_name("")
  .Call(cpp_graph_set_scope, handle, variable_name(""))
  on.exit(.Call(cpp_graph_set_scope, handle, outer))
  code
}

# Returns the next of `name`, `name_1` and so on in the open variable scope, or NULL if none is
# open.
counted_name <- function(name) {
  counts <- the$graph$.notes$tf_scope$counts
  if (is.null(counts)) return(NULL)
  key <- variable_name(name)
  counts[[key]] <- (counts[[key]] %||% -1) + 1
  if (counts[[key]] == 0) name else paste0(name, "_", counts[[key]])
}

free_scope_name <- function(name) {
  counted_name(name) %||%
    basename(in_variable_scope(.Call(cpp_graph_reserve_name, current_graph(), name)))
}
