# What the tests of releases share with the scripts that write their fixtures.

# A line for each exported function, each S3 method, and each entry of the `tf` table.
current_signatures <- function() {
  namespace <- asNamespace("tenterhook")
  signature <- function(name, x) {
    if (!is.function(x)) return(name)
    header <- deparse1(as.function(c(formals(x), list(NULL))), collapse = "", width.cutoff = 500)
    paste0(name, sub(" NULL$", "", sub("^function ", "", gsub(" +", " ", header))))
  }
  entries <- function(table, path) {
    unlist(lapply(names(table), function(name) {
      entry <- table[[name]]
      place <- paste0(path, "$", name)
      # `tf$compat$v1` is `tf` again.
      if (identical(entry, tf)) return(place)
      if (identical(class(entry), class(tf))) entries(entry, place) else signature(place, entry)
    }))
  }
  exported <- vapply(getNamespaceExports(namespace), function(name) {
    x <- getExportedValue(namespace, name)
    # Another package's function follows the version that is installed.
    is_borrowed <- is.function(x) && !identical(topenv(environment(x)), namespace)
    if (is_borrowed) name else signature(name, x)
  }, "")
  methods <- getNamespaceInfo(namespace, "S3methods")
  implementations <- lapply(methods[, 3], function(x) if (is.character(x)) namespace[[x]] else x)
  is_public <- methods[, 1] %in% getNamespaceExports(namespace) |
    !vapply(methods[, 1], exists, NA, namespace, inherits = FALSE)
  methods <- mapply(signature, paste(methods[, 1], methods[, 2], sep = "."), implementations)
  sort(unique(unname(c(exported, methods[is_public], entries(tf, "tf")))), method = "radix")
}

release_data <- function() {
  data <- iris[c(1:20, 51:70, 101:120), ]
  data.frame(
    length = data$Sepal.Length, width = data$Petal.Width, species = data$Species,
    town = rep(c("Z\u00fcrich", "a {b} 5%", "\"c\""), 20), month = rep(0:3, 15),
    weight = rep(1:2, 30), is_long = data$Petal.Length > 4.5, petal = data$Petal.Length
  )
}

release_input <- function(response, num_epochs = 1) {
  input_fn(
    release_data(), c("length", "width", "town", "month", "weight"), !!response,
    batch_size = 20, shuffle = FALSE, num_epochs = num_epochs
  )
}

release_model_fn <- function(features, labels, mode) {
  output <- op_stack(list(features$length, features$width), axis = 2) |>
    layer_dense(3, activation = "tanh") |>
    layer_batch_normalization() |>
    layer_dense(1)
  if (mode == "infer") return(estimator_spec(mode, list(predictions = output)))
  loss <- loss_mean_squared_error(labels, output)
  estimator_spec(mode, loss = loss, train_op = minimize(optimizer_adam(0.05), loss))
}

# The numbers that a model predicts for the first rows.
release_scores <- function(model) {
  predictions <- predict(model, input_fn(release_data()[c(1, 22, 43), ], everything()))
  unlist(predictions[["probabilities"]] %||% predictions[["predictions"]])
}

# Short enough for the 100 bytes that a tarball allows a path.
release_folder <- function(kind) sub("boosted_", "", sub("dnn_linear_combined", "joint", kind))

# The run that the fixtures of unfinished training have stopped in, and its hook with a state.
release_run <- function(directory, data = release_data(), fails_at = Inf) {
  seen <- list(steps = 0L, words = c(a = "x", b = NA))
  counter <- session_run_hook(
    after_run = function(context, values) {
      seen$steps <<- seen$steps + 1L
      if (context$global_step == fails_at) stop("planned failure")
    },
    get_state = function() seen, set_state = function(state) seen <<- state
  )
  town <- column_categorical_with_vocabulary_list("town")
  model <- linear_regressor(
    feature_columns(column_numeric("length"), town), directory, weight_column = "weight",
    config = run_config(save_checkpoints_steps = 5, keep_checkpoint_max = 1, tf_random_seed = 1)
  )
  input <- input_fn(data, c("length", "town", "weight"), "petal", batch_size = 7, num_epochs = 2)
  history <- train(model, input, hooks = counter)
  list(seen = seen, steps_run = history$steps_run, weights = variable_value(model))
}
