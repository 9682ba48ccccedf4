scaled_cars <- as.data.frame(scale(mtcars[c("mpg", "wt", "hp", "qsec")]))
scaled_cars$am <- mtcars$am

# Four batches an epoch, in order.
cars_input <- function(num_epochs = 1, data = scaled_cars, batch_size = 8) {
  input_fn(
    data, c("wt", "hp"), "mpg", batch_size = batch_size, shuffle = FALSE, num_epochs = num_epochs
  )
}

cars_model <- function(optimizer = optimizer_sgd(0.01), ...) {
  linear_regressor(column_numeric("wt", "hp"), optimizer = optimizer, ...)
}

trained <- function(model, input, ...) {
  train(model, input, ...)
  model
}

trained_cars_model <- function(...) trained(cars_model(...), cars_input())

iris_input <- function(data = iris, ...) input_fn(Species ~ ., data = data, ...)

iris_model <- function(...) dnn_classifier(8, column_numeric(names(iris)[1:4]), n_classes = 3, ...)

linear_coefficients <- function(model, columns = c("wt", "hp")) {
  names <- paste0("linear/linear_model/", c("bias_weights", paste0(columns, "/weights")))
  unlist(variable_value(model, names), use.names = FALSE)
}

steps_of <- function(model) variable_value(model, "global_step")[[1]]

as_rows <- function(cells) do.call(rbind, lapply(cells, as.vector))

# A `hook` that fetches on each step, and a function that gives the `results` so far.
recorder <- function(fetches, ...) {
  results <- list()
  hook <- session_run_hook(fetches = fetches, ..., after_run = function(context, values) {
    results[[length(results) + 1]] <<- values$results
  })
  list(hook = hook, results = function() results)
}

at_step <- function(step, action) {
  session_run_hook(after_run = function(context, values) {
    if (context$global_step == step) action(context)
  })
}

# A model whose prediction is `transform(features)`, to show what its input became.
echo_model <- function(transform = unclass) {
  estimator(function(features, mode) {
    loss <- variable(1, name = "w")^2
    estimator_spec(mode, transform(features), loss, minimize(optimizer_sgd(), loss))
  })
}

without_surprises <- function(code) suppressWarnings(code, "tenterhook_unknown_values")
