# The data, model and measure of quality of each workload. peers/workloads.py has the same for the
# peers.

read_table <- function(directory, name, split) {
  table <- utils::read.csv(file.path(directory, paste0(name, "_", split, ".csv")))
  list(x = as.matrix(table[names(table) != "label"]), label = table$label)
}

# The pixels stay bytes, and each model rescales its batch.
read_fashion <- function(directory, name, split) {
  read_bytes <- function(part, header) {
    path <- file.path(directory, paste0(name, "_", split, "_", part, ".idx"))
    connection <- file(path, "rb")
    on.exit(close(connection))
    readBin(connection, "raw", header)
    readBin(connection, "raw", file.size(path) - header)
  }
  list(
    x = matrix(read_bytes("images", 16), ncol = 784, byrow = TRUE),
    label = as.integer(read_bytes("labels", 8))
  )
}

features_of <- function(data) setdiff(names(data), c("label", "month", "day"))

training_input <- function(workload, data) {
  input_fn(data, features_of(data), "label", batch_size = workload$batch, num_epochs = NULL)
}

workload_model <- function(workload, data, config) {
  workload$model(data, list(config = config, loss_reduction = "sum_over_batch_size"))
}

rescale_pixels <- function(x) x / 255

read_flights <- function(directory, name, split) {
  read <- function(split) utils::read.csv(file.path(directory, paste0(name, "_", split, ".csv")))
  numbers <- c("month", "day", "hour", "distance")
  reference <- scale(read("train")[numbers])
  table <- as.list(read(split))
  table$x <- scale(
    do.call(cbind, table[numbers]),
    attr(reference, "scaled:center"), attr(reference, "scaled:scale")
  )
  table
}

on_matrix <- function(constructor, ...) {
  function(data, settings) {
    rescale <- if (is.raw(data$x)) rescale_pixels
    columns <- column_numeric("x", shape = ncol(data$x), normalizer_fn = rescale)
    do.call(constructor, c(list(..., feature_columns = columns), settings))
  }
}

wide_and_deep <- function(bucket_factor) {
  function(data, settings) {
    listed <- function(name) column_categorical_with_vocabulary_list(!!name)
    categories <- list(
      column_categorical_with_hash_bucket("tailnum", hash_bucket_size = 10000 * bucket_factor),
      listed("dest"), listed("carrier"), listed("origin")
    )
    hour <- column_bucketized(column_numeric("hour"), seq(7, 21, 2))
    wide <- list(
      hour,
      column_bucketized(column_numeric("distance"), c(250, 500, 750, 1000, 1500, 2000, 2500)),
      column_crossed(c("carrier", "dest"), 5000 * bucket_factor),
      column_crossed(list("origin", hour), 1000 * bucket_factor)
    )
    embeddings <- Map(column_embedding, categories, c(32, 16, 8, 4))
    do.call(dnn_linear_combined_classifier, c(settings, list(
      linear_feature_columns = c(categories, wide), linear_optimizer = optimizer_adagrad(0.1),
      dnn_feature_columns = c(embeddings, list(column_numeric("x", shape = 4))),
      dnn_optimizer = optimizer_adagrad(0.1), dnn_hidden_units = c(128, 64)
    )))
  }
}

# A custom estimator: ten classes from what `encode` makes of the pixels.
on_pixels <- function(encode) {
  function(data, settings) {
    estimator(config = settings$config, function(features, labels, mode) {
      logits <- layer_dense(encode(rescale_pixels(features$x)), 10)
      if (mode == "infer") return(estimator_spec(mode, list(logits = logits)))
      loss <- loss_sparse_categorical_crossentropy(labels, logits, from_logits = TRUE)
      estimator_spec(mode, loss = loss, train_op = minimize(optimizer_adam(0.001), loss))
    })
  }
}

# The canned classifier's network and loss, written as a model function.
as_model_fn <- function(hidden_units, outputs, loss_fn) {
  function(data, settings) {
    estimator(config = settings$config, function(features, labels, mode) {
      x <- if (is.raw(data$x)) rescale_pixels(features$x) else features$x
      for (units in hidden_units) x <- layer_dense(x, units, activation = "relu")
      logits <- layer_dense(x, outputs)
      if (mode == "infer") return(estimator_spec(mode, list(logits = logits)))
      loss <- loss_fn(labels, logits, from_logits = TRUE)
      estimator_spec(mode, loss = loss, train_op = minimize(optimizer_adam(0.001), loss))
    })
  }
}

convolutions <- function(x) {
  layer_reshape(x, c(28, 28, 1)) |>
    layer_conv_2d(32, 3, activation = "relu") |>
    layer_max_pooling_2d() |>
    layer_conv_2d(64, 3, activation = "relu") |>
    layer_max_pooling_2d() |>
    layer_flatten() |>
    layer_dense(128, activation = "relu")
}

last_gru_state <- function(x) {
  layer_gru(layer_reshape(x, c(28, 28)), 128, recurrent_initializer = "glorot_uniform")
}

mean_encoding <- function(x) {
  position <- variable(initializer_random_normal(), shape = c(28, 64))
  x <- layer_dense(layer_reshape(x, c(28, 28)), 64) + position
  x <- layer_layer_normalization(x + layer_multi_head_attention(x, num_heads = 4, key_dim = 16))
  x <- layer_layer_normalization(x + layer_dense(layer_dense(x, 128, activation = "relu"), 64))
  layer_global_average_pooling_1d(x)
}

rmse <- function(scores, label) sqrt(mean((scores[, 1] - label)^2))

accuracy <- function(scores, label) mean(max.col(scores, "first") - 1 == label)

auc <- function(scores, label) {
  positives <- as.double(sum(label == 1))
  (sum(rank(scores[, 1])[label == 1]) - positives * (positives + 1) / 2) /
    (positives * sum(label == 0))
}

# The arithmetic of a step: three products for each layer, but two for a first with plain inputs.
step_flops <- function(batch, multiply_adds, first = multiply_adds[[1]]) {
  2 * batch * (3 * sum(multiply_adds) - first)
}

dense_flops <- function(batch, widths, ...) step_flops(batch, widths[-1] * head(widths, -1), ...)

vary <- function(workload, ...) utils::modifyList(workload, list(...))

loop <- list(
  source = "loop", read = read_table, batch = 32, steps = 10000, window = 1000, quality = rmse,
  key = "predictions", flops = dense_flops(32, c(10, 1)),
  model = on_matrix(linear_regressor, optimizer = optimizer_sgd(0.01))
)
tabular <- list(
  source = "tabular", read = read_table, batch = 64, steps = 5000, window = 500, quality = auc,
  key = "logits", flops = dense_flops(64, c(30, 64, 32, 1)),
  model = on_matrix(dnn_classifier, c(64, 32), optimizer = optimizer_adam(0.001))
)
wide_deep <- list(
  source = "flights", read = read_flights, batch = 256, steps = 2044, window = 146, quality = auc,
  key = "logits", flops = dense_flops(256, c(64, 128, 64, 1), first = 0), model = wide_and_deep(1)
)
mlp <- list(
  source = "fashion", read = read_fashion, batch = 128, steps = 1404, window = 117,
  quality = accuracy, key = "logits", flops = dense_flops(128, c(784, 256, 128, 10)),
  model = on_matrix(dnn_classifier, c(256, 128), n_classes = 10, optimizer = optimizer_adam(0.001))
)
one_epoch <- function(encode, multiply_adds) {
  vary(
    mlp, batch = 64, steps = 937, window = 50, model = on_pixels(encode),
    flops = step_flops(64, multiply_adds)
  )
}
workloads <- list(
  loop = loop,
  loop_hook = vary(loop, stores_losses = TRUE),
  tabular = tabular,
  tabular_custom = vary(tabular, model = as_model_fn(c(64, 32), 1, loss_binary_crossentropy)),
  tabular_odd = vary(
    tabular, batch = 50, steps = 6400, flops = dense_flops(50, c(30, 61, 37, 1)),
    model = on_matrix(
      dnn_classifier, c(61, 37), activation_fn = "tanh", optimizer = optimizer_adam(0.001)
    )
  ),
  wide_deep = wide_deep,
  wide_deep_x100 = vary(wide_deep, model = wide_and_deep(100)),
  mlp = mlp,
  mlp_custom = vary(
    mlp, model = as_model_fn(c(256, 128), 10, loss_sparse_categorical_crossentropy)
  ),
  mlp_odd = vary(
    mlp, batch = 1000, steps = 240, window = 15, flops = dense_flops(1000, c(784, 250, 100, 10)),
    model = on_matrix(
      dnn_classifier, c(250, 100), n_classes = 10, optimizer = optimizer_adam(0.001)
    )
  ),
  cnn = one_epoch(convolutions, c(26^2 * 9 * 32, 11^2 * 288 * 64, 1600 * 128, 1280)),
  gru = one_epoch(last_gru_state, c(28 * 28 * 384, 28 * 128 * 384, 1280)),
  attention = one_epoch(mean_encoding, c(28 * 64 * c(28, 4 * 64, 2 * 28, 2 * 128), 640))
)
