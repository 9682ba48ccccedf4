# Variables, the operations on them, and collections.
tf_variable_members <- function() {
  list(
    GraphKeys = c(graph_keys()), Variable = tf_variable, add_to_collection = tf_add_to_collection,
    assign = tf_assign, assign_add = tf_adjustment(op_assign_add),
    assign_sub = tf_adjustment(op_assign_sub), control_dependencies = tf_control_dependencies,
    get_collection = tf_get_collection, get_variable = tf_get_variable,
    global_variables = function(scope = NULL) tf_get_collection("variables", scope),
    global_variables_initializer = global_variables_initializer,
    group = function(..., name = NULL) as_operation(named(op_group(...), name)),
    name_scope = tf_name_scope,
    variable_scope = tf_variable_scope,
    gradients = function(ys, xs) gradients(tf_add_n(lapply(tf_tensors(ys), op_sum)), xs),
    no_op = function(name = NULL) as_operation(named(op_group(), name)),
    trainable_variables = function(scope = NULL) tf_get_collection("trainable_variables", scope)
  )
}

tf_variable <- function(initial_value, trainable = NULL, collections = NULL, validate_shape = TRUE,
                        caching_device = NULL, name = NULL, dtype = NULL, constraint = NULL,
                        use_resource = NULL) {
  check_given(initial_value)
  check_variable_options(collections, validate_shape, caching_device, use_resource)
  if (is.function(initial_value)) {
    check_function(initial_value, character())
    initial_value <- initial_value()
  }
  value <- as_initial_value(initial_value, dtype, "initial_value")
  trainable <- trainable %||% (dtype_of(value) %in% float_dtypes)
  variable(value, name = name, trainable = trainable, constraint = constraint)
}

tf_get_variable <- function(name, shape = NULL, dtype = NULL, initializer = NULL,
                            regularizer = NULL, trainable = NULL, collections = NULL,
                            caching_device = NULL, partitioner = NULL, validate_shape = TRUE,
                            use_resource = NULL, constraint = NULL) {
  check_string(name)
  check_variable_options(collections, validate_shape, caching_device, use_resource)
  note_no_effect(partitioner)
  reused <- reused_variable(variable_name(name), shape, dtype)
  if (!is.null(reused)) return(reused)
  if (is_tensor(initializer) || is_plain_numbers(initializer) || is_bare_list(initializer)) {
    value <- as_initial_value(initializer, dtype, "initializer")
    trainable <- trainable %||% (dtype_of(value) %in% float_dtypes)
    return(
      in_variable_scope(variable(value, shape, NULL, name, trainable, regularizer, constraint))
    )
  }
  if (is.null(shape)) abort_argument("Give a {.arg shape}, or values as {.arg initializer}.")
  dtype <- as_dtype_name(dtype %||% "float32", arg = "dtype")
  is_float <- dtype %in% float_dtypes
  initializer <- as_tf_initializer(initializer, if (is_float) "glorot_uniform" else "zeros")
  in_variable_scope(variable(
    initializer, tf_dims(shape), dtype, name, trainable %||% is_float, regularizer, constraint
  ))
}

# Returns the variable of that whole name if the scope reuses it, or NULL if it is to be made.
reused_variable <- function(name, shape, dtype) {
  if (executing_eagerly()) return(NULL)
  reuse <- the$graph$.notes$tf_scope$reuse
  found <- get_collection("variables")[[name]]
  if (is.null(found)) {
    if (!isTRUE(reuse)) return(NULL)
    abort_as("not_found", "{.arg reuse} is set, but this graph has no variable {.val {name}}.")
  }
  if (is.null(reuse)) {
    abort_argument("{.arg name} is taken: there is a variable {.val {name}} already.")
  }
  fits <- (is.null(shape) || identical(tf_dims(shape), dim(found))) &&
    (is.null(dtype) || as_dtype_name(dtype) == dtype_of(found))
  if (!fits) abort_argument("{.arg reuse} is set, but the variable is {format(found)}.")
  found
}

as_initial_value <- function(value, dtype, arg) {
  as_tensor(tf_operand(value, arg), if (!is.null(dtype)) as_dtype_name(dtype), arg = arg)
}

check_variable_options <- function(collections, validate_shape, caching_device, use_resource) {
  check_unavailable(collections, "choice of a variable's collections")
  check_unavailable(validate_shape, "variables whose shape changes", TRUE)
  note_no_effect(caching_device)
  note_no_effect(use_resource)
}

tf_assign <- function(ref, value, validate_shape = NULL, use_locking = NULL, name = NULL) {
  check_unavailable(validate_shape %||% TRUE, "variables whose shape changes", TRUE,
                    "validate_shape")
  tf_adjustment(op_assign)(ref, value, use_locking, name)
}

tf_adjustment <- function(op) {
  force(op)
  function(ref, value, use_locking = NULL, name = NULL) {
    check_tensor(ref)
    note_no_effect(use_locking)
    as_operation(named(op(ref, tf_operand(value)), name))
  }
}

tf_add_to_collection <- function(name, value) {
  check_string(name)
  add_to_collection(name, value)
}

# `scope` is a regular expression for the start of a name.
tf_get_collection <- function(key, scope = NULL) {
  check_string(scope, allow_null = TRUE)
  tensors <- get_collection(key)
  if (is.null(scope)) return(tensors)
  refuse <- function(condition) abort_must_be(scope, "a regular expression", "scope")
  names <- vapply(tensors, tensor_name, character(1))
  tensors[tryCatch(
    grepl(paste0("^(?:", scope, ")"), names, perl = TRUE),
    error = refuse, warning = refuse
  )]
}

# Adds `x` to each of the collections named in `keys`, which TensorFlow leaves empty in eager mode.
add_to_collections <- function(keys, x, arg = caller_arg(keys)) {
  check_that(keys, all(vapply(as.list(keys), is_string, logical(1))), "names of collections", arg)
  if (!is_eager(x)) for (key in keys) add_to_collection(key, x)
  x
}
