# The steps that train(), evaluate() and predict() share: read the input through the blueprint,
# build the graph, and hand both to the engine.

prepare_run <- function(object, input, mode, blueprint = state_of(object)$blueprint, replicas = 1,
                        follows_training = mode == "train",
                        reading = read_input(state_of(object)$model, input, blueprint, mode)) {
  state <- state_of(object)
  collect_garbage_if_grown()
  with_input_rows(reading$input, with_own_nodes(are_own = !is.null(state$model$origin), {
    graph <- new_graph()
    if (replicas > 1) .Call(cpp_graph_replicate, graph$.handle, replicas)
    batch <- new_batch(graph, reading, mode, weights_of(object), follows_training,
                       sets_targets_apart = isTRUE(state$model$reads_rows_itself))
    list2env(list(mode = mode, batch = batch), graph$.notes)
    spec <- with_graph(graph, {
      global_step()
      build_spec(state$model, batch, with_role(state$config))
    })
    columns <- batch$columns
    if (isTRUE(state$loads_given)) {
      if (inherits(state$model, "tenterhook_custom_model")) check_needs_no_levels(columns)
      load_given_weights(state$given_weights, batch$weights, graph, is_training = FALSE)
    }
    # fit() has spoken already of the wild values that it is about to train on.
    for (i in seq_along(columns)) if (!batch$is_trained) columns[[i]]$view$limits <- NULL
    new_run(object, batch, spec, check_columns(columns, mode))
  }))
}

# Returns the list that the engine's entry points read by name. `checked` is from check_columns().
new_run <- function(object, batch, spec, checked) {
  state <- state_of(object)
  input <- batch$input
  if (batch$mode != "infer" && isTRUE(input$drop_remainder) && count_batches(input) == 0) {
    abort_data(
      "With {.arg drop_remainder}, {input$rows} row{?s} make no batch of {input$batch_size}."
    )
  }
  gaps <- new_gaps()
  if (!is_stream(input)) add_gaps(gaps, checked, 0)
  table <- table_of(input, checked$columns, batch$blueprint, batch$mode, gaps)
  # An evaluation that is built anew throughout training would say the same each time.
  is_validation <- batch$mode == "eval" && .Call(cpp_weights_in_use, batch$weights)
  table$report <- if (!is_validation) function() report_surprises(gaps)
  list(
    mode = batch$mode, graph = batch$graph$.handle, graph_object = batch$graph, spec = spec,
    weights = batch$weights, seed = batch$graph$.notes$seed %||% state$seed,
    is_whole_model = state$model$is_whole,
    device_settings = model_device_settings(state), history = .Call(cpp_history_new),
    output_dir = output_dir(object), blueprint = batch$blueprint,
    # `source` is the input as R knows it, and `input` as the engine does.
    source = input, input = table, columns = checked$columns, tensors = batch$tensors,
    batch_handles = batch$handles, gaps = gaps, batches = count_batches(input),
    batch_rows = min(input$batch_size, if (!is_stream(input)) input$rows),
    # with_driver_input() may fill the first of these, and distribute_run() the rest.
    driver_input = NULL, group = NULL, shares_input = NULL, mirror_settings = NULL,
    linked_gpus = NULL,
    # attach_hooks() and open_verb() fill these.
    hooks = NULL, objects = NULL, verb = NULL
  )
}

model_device_settings <- function(state) {
  settings <- device_settings(state$config)
  settings$device <- state$model$device %||% settings$device
  settings
}

# Returns what the engine makes a source of batches from. A table may have some rows `chosen`, which
# are then read in place.
table_of <- function(input, columns, blueprint, mode, gaps = new_gaps()) {
  contents <- if (is_stream(input)) {
    list(stream = window_reader(input, columns, function(window, pass) {
      checked <- encode_window(window, blueprint, columns, mode)
      if (pass == 1) add_gaps(gaps, checked, window$rows)
      checked$columns
    }))
  } else {
    chosen <- if (!is.null(input[["chosen"]])) input$chosen - 1L
    list(data = lapply(columns, `[[`, "values"), rows = input$rows, chosen = chosen)
  }
  c(contents, list(
    batch_size = input$batch_size, num_epochs = input$num_epochs, shuffle = input$shuffle,
    separates_epochs = isTRUE(input$separates_epochs),
    drop_remainder = isTRUE(input$drop_remainder)
  ))
}

close_input <- function(table) {
  if (is_stream(table)) table$stream$close()
  if (!is.null(table[["report"]])) table$report()
}

# Opens an evaluation or a prediction in the engine, until `frame` exits.
open_verb <- function(run, hooks, defaults = list(), frame = parent.frame()) {
  defer_call(call("close_input", run$input), frame)
  run <- attach_hooks(run, hooks, defaults, frame)
  run$verb <- with_hooks(run, .Call(cpp_verb_open, run))
  defer_call(call(".Call", cpp_verb_close, run$verb), frame)
  run
}
