# The same noisy network as a step for either kind of monitor. Gives the `step` and its `weights`.
noisy_step <- function(input = iris_input(batch_size = 16, num_epochs = 3)) {
  iterator <- as_iterator(input)
  hidden <- layer_dense(units = 6, activation = "tanh")
  output <- layer_dense(units = 3)
  weights <- NULL
  step <- function() {
    batch <- next_batch(iterator)
    logits <- output(layer_dropout(hidden(batch$features), 0.2))
    loss <- loss_sparse_categorical_crossentropy(batch$labels, logits, from_logits = TRUE)
    weights <<- trainable_variables(loss)
    minimize(optimizer_adam(0.01), loss)
  }
  list(step = step, weights = function() weights)
}

graph_monitor <- function(step, ..., seed = 1) {
  graph <- new_graph()
  session <- new_session(graph, run_config(tf_random_seed = seed))
  list(monitor = with_graph(graph, monitor(step, session, ...)), session = session)
}

# A graph in which `step` moves `w` halfway to the fed `target`.
halving_graph <- function() {
  graph <- new_graph()
  step <- with_graph(graph, {
    minimize(optimizer_sgd(0.25), (variable(0, name = "w") - placeholder(name = "target"))^2)
  })
  list(graph = graph, step = step)
}

line_model <- function(features, labels, is_training) {
  loss <- loss_mean_squared_error(labels, layer_dense(layer_dropout(features, 0.1), 1))
  list(loss = loss, train_op = minimize(optimizer_adam(0.05), loss))
}

# Batches of 12, 12 and 8 rows.
line_trainer <- function(..., model = line_model, save_steps = NULL) {
  dataflow <- input_fn(mpg ~ wt + hp, data = scaled_cars, batch_size = 12, num_epochs = 7)
  trainer(train_config(model, dataflow, ..., config = every_steps(save_steps, tf_random_seed = 2)))
}
