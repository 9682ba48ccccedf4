# Warning of gradients that R's own functions have lost.
#
# A function such as sd() converts an eager tensor to R's numbers, and what it returns has no
# history. R's numbers can't be followed, so each such conversion is noted together with the
# constants that are made after it. A gradient is suspect if it is asked of a tensor that holds one
# of those constants, with respect to one from which the converted tensor was computed.

# `open` are the conversions that still collect constants, and `all` those that are remembered.
conversions <- list2env(list(open = list(), all = list()), parent = emptyenv())

max_conversions <- 32
max_constants_after_conversion <- 1000

# Notes that the tensor `x` becomes R's numbers inside the function called `label`.
note_conversion <- function(x, label) {
  if (is.null(label) || !dtype_of(x) %in% float_dtypes) return(invisible())
  conversion <- list2env(parent = emptyenv(), list(
    label = label, sources = .Call(cpp_tensor_history, x), constants = numeric(),
    is_trainable = length(.Call(cpp_trainable_variables_of, x)) > 0
  ))
  conversions$open <- utils::tail(c(conversions$open, conversion), max_conversions)
  conversions$all <- utils::tail(c(conversions$all, conversion), max_conversions)
}

# Returns the name of R's function that has made the call in `frame` on the user's behalf. Returns
# NULL if the user asked for the numbers, or if they only become text.
converting_function <- function(frame) {
  parents <- sys.parents()
  label <- NULL
  while (parents[[frame]] > 0 && parents[[frame]] < frame) {
    frame <- parents[[frame]]
    fn <- sys.function(frame)
    home <- environment(fn)
    if (identical(home, environment(converting_function))) next
    if (!isNamespace(home) || !getNamespaceName(home) %in% numerical_packages) break
    if (is_base_function(fn, c("eval", "evalq"))) break
    if (!is_base_function(fn, passing_functions)) label <- function_label(sys.call(frame)[[1]])
  }
  if (is.null(label)) return(NULL)
  makes_text <- function(frame) is_base_function(sys.function(frame), printing_functions)
  if (!any(vapply(seq_along(parents), makes_text, NA))) label
}

numerical_packages <- c("base", "stats", "splines", "MASS", "Matrix")

# These convert because the user says so, or only call the user's function.
passing_functions <- c(
  "as.vector", "as.array", "as.matrix", "as.data.frame", "data.frame", "lapply", "sapply", "vapply",
  "mapply", "Map", "Reduce", "do.call"
)

printing_functions <- c("cat", "print", "message", "format", "paste", "paste0", "sprintf")

is_base_function <- function(fn, names) {
  identical(environment(fn), .BaseNamespaceEnv) &&
    any(vapply(names, function(name) identical(fn, .BaseNamespaceEnv[[name]]), NA))
}

function_label <- function(head) {
  name <- if (is.symbol(head) || is_call(head, "::")) sub("[.]default$", "", deparse1(head))
  if (is.null(name) || name == "FUN") "One of R's functions" else paste0("`", name, "()`")
}

# Returns `tensor`, a constant that was just made from R's numbers.
note_constant <- function(tensor) {
  if (length(conversions$open) == 0 || !is_eager(tensor)) return(tensor)
  serial <- .Call(cpp_tensor_history, tensor)
  for (conversion in conversions$open) conversion$constants <- c(conversion$constants, serial)
  has_room <- function(conversion) length(conversion$constants) < max_constants_after_conversion
  conversions$open <- Filter(has_room, conversions$open)
  tensor
}

# Evaluates `code`, whose numbers are written in the program and so came from no conversion.
with_literal_numbers <- function(code) {
  open <- conversions$open
  conversions$open <- list()
  on.exit(conversions$open <- open)
  code
}

# Call this before differentiating `y` with respect to `xs`, or to every trainable variable if that
# is NULL. If `updates`, the variables then change, so that older numbers are plain data.
warn_of_lost_gradient <- function(y, xs, updates = FALSE) {
  if (length(conversions$all) == 0 || !is_eager(y)) return(invisible())
  history <- .Call(cpp_tensor_history, y)
  wanted <- vapply(xs, function(x) max(.Call(cpp_tensor_history, x)), 0)
  is_lost <- function(conversion) {
    is_wanted <- if (is.null(xs)) conversion$is_trainable else any(wanted %in% conversion$sources)
    is_wanted && any(conversion$constants %in% history)
  }
  lost <- Filter(is_lost, conversions$all)
  if (updates) {
    # Another optimizer may yet want the variables that this one leaves alone.
    moved <- if (is.null(xs)) history else wanted
    is_current <- function(conversion) !any(moved %in% conversion$sources) && !is_lost(conversion)
    conversions$all <- conversions$open <- Filter(is_current, conversions$open)
  }
  if (length(lost) == 0) return(invisible())
  conversions$open <- Filter(Negate(is_lost), conversions$open)
  warn_user(c(
    paste(lost[[1]]$label, "converted a tensor to R's numbers, so no gradient passes through it."),
    i = "If its result is part of what you differentiate, compute that with ops on tensors.",
    i = "To use the result as a constant, convert the tensor yourself with `as.array()`."
  ))
}
