# What the layers share.

# Returns a function that gives the `graph` in which a layer is built for an input, and its `name`
# there, reserved on first use. In eager mode that graph is the layer's own, and holds its weights.
layer_home <- function(name) {
  force(name)
  eager <- NULL
  built <- NULL
  reserve <- function(graph) if (!is.null(name)) .Call(cpp_graph_reserve_name, graph, name)
  function(x) {
    if (!is.null(eager) && is_eager(x)) return(eager)
    graph <- .Call(cpp_tensor_graph, x)
    if (is_eager(x)) {
      if (!is.null(built)) check_can_make_weights()
      eager <<- list(graph = .Call(cpp_eager_layer_graph), name = reserve(graph))
      return(eager)
    }
    if (!.Call(cpp_graph_is_same, graph, built$graph)) {
      built <<- list(graph = graph, name = reserve(graph))
    }
    built
  }
}

# The function of one tensor that calls the engine's `build` for a layer.
simple_layer <- function(build, options, name, default_name, as_input = as_float_tensor) {
  check_string(name, allow_null = TRUE)
  force(options)
  home_for <- layer_home(name %||% default_name)
  function(x) {
    x <- as_input(x)
    home <- home_for(x)
    .Call(dontCheck(build), home$graph, x, home$name, options)
  }
}

weight_options <- function(initializer, regularizer, trainable,
                           initializer_arg = caller_arg(initializer),
                           regularizer_arg = caller_arg(regularizer),
                           constraint = NULL, constraint_arg = caller_arg(constraint)) {
  check_inherits(
    regularizer, "tenterhook_regularizer", "a regularizer", allow_null = TRUE, arg = regularizer_arg
  )
  list(
    initializer = as_initializer(initializer, arg = initializer_arg),
    regularizer = regularizer$settings, trainable = trainable,
    constraint = as_constraint(constraint, constraint_arg)
  )
}

# The options of a weight, from the arguments `<part>_initializer`, `<part>_regularizer`,
# any `<part>_constraint` and `trainable` in a layer's `frame`. NULL if the argument called `switch`
# turns that weight off.
layer_weight <- function(part, frame, switch = NULL) {
  args <- paste0(part, c("_initializer", "_regularizer", "_constraint"))
  check_flag(frame$trainable, arg = "trainable")
  if (!is.null(switch)) check_flag(frame[[switch]], arg = switch)
  if (is.null(switch) || frame[[switch]]) {
    return(weight_options(
      frame[[args[1]]], frame[[args[2]]], frame$trainable, args[1], args[2], frame[[args[3]]],
      args[3]
    ))
  }
  if (!is.null(frame[[args[3]]])) {
    abort_argument("A layer with {.code {switch} = FALSE} has no {part} to constrain.")
  }
  if (!eval(call("missing", as.name(args[1])), frame) || !is.null(frame[[args[2]]])) {
    abort_argument(
      "A layer with {.code {switch} = FALSE} has no {part} to initialize or regularize."
    )
  }
}

kernel_and_bias <- function(frame = parent.frame()) {
  list(kernel = layer_weight("kernel", frame), bias = layer_weight("bias", frame, "use_bias"))
}

check_training <- function(training) {
  if (!is_tensor(training)) check_flag(training, allow_null = TRUE)
}

default_training <- function() {
  if (executing_eagerly()) return(the$in_eager_step)
  the$graph$.notes$training %||% identical(the$graph$.notes$mode, "train")
}
