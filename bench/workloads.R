# The data, model and measure of quality of each workload. peers/workloads.py has the same for the
# peers.

read_table <- function(directory, name, split) {
  table <- utils::read.csv(file.path(directory, paste0(name, "_", split, ".csv")))
  list(x = as.matrix(table[names(table) != "label"]), label = table$label)
}

read_fashion <- function(directory, name, split) {
  read_bytes <- function(part, header) {
    path <- file.path(directory, paste0(name, "_", split, "_", part, ".idx"))
    as.integer(readBin(path, "raw", file.size(path))[-seq_len(header)])
  }
  list(
    x = matrix(read_bytes("images", 16) / 255, ncol = 784, byrow = TRUE),
    label = read_bytes("labels", 8)
  )
}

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
    columns <- column_numeric("x", shape = ncol(data$x))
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
      logits <- layer_dense(encode(features$x), 10)
      if (mode == "infer") return(estimator_spec(mode, list(logits = logits)))
      loss <- loss_sparse_categorical_crossentropy(labels, logits, from_logits = TRUE)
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

loop <- list(
  source = "loop", read = read_table, batch = 32, steps = 10000, window = 1000, quality = rmse,
  key = "predictions",
  model = on_matrix(linear_regressor, optimizer = optimizer_sgd(0.01))
)
flights <- list(
  source = "flights", read = read_flights, batch = 256, steps = 2044, window = 146, quality = auc,
  key = "logits"
)
one_epoch <- list(
  source = "fashion", read = read_fashion, batch = 64, steps = 937, window = 50, quality = accuracy,
  key = "logits"
)
workloads <- list(
  loop = loop,
  loop_hook = c(loop, stores_losses = TRUE),
  tabular = list(
    source = "tabular", read = read_table, batch = 64, steps = 5000, window = 500, quality = auc,
    key = "logits",
    model = on_matrix(dnn_classifier, c(64, 32), optimizer = optimizer_adam(0.001))
  ),
  wide_deep = c(flights, model = wide_and_deep(1)),
  wide_deep_x100 = c(flights, model = wide_and_deep(100)),
  mlp = list(
    source = "fashion", read = read_fashion, batch = 128, steps = 1404, window = 117,
    quality = accuracy, key = "logits",
    model = on_matrix(
      dnn_classifier, c(256, 128), n_classes = 10, optimizer = optimizer_adam(0.001)
    )
  ),
  cnn = c(one_epoch, model = on_pixels(convolutions)),
  gru = c(one_epoch, model = on_pixels(last_gru_state)),
  attention = c(one_epoch, model = on_pixels(mean_encoding))
)
