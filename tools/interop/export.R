# Exports models into the given directory, each with rows and with what served.py should make of
# them. A second argument adds the slow example of a convolutional network.
library(tenterhook)
options(tenterhook.quiet = TRUE)
set.seed(1)
arguments <- commandArgs(trailingOnly = TRUE)
out <- arguments[[1]]

flat <- function(x) list(values = as.vector(aperm(as.array(x))), shape = dim(as.array(x)))

# As a caller gives them: lists filled out to the `width`, and missing strings spelt out.
raw <- function(x, width) {
  if (is.list(x)) {
    filler <- switch(typeof(unlist(x)), character = "", integer = -1L, 0)
    x <- do.call(rbind, lapply(x, function(row) c(row, rep(filler, width - length(row)))))
  }
  if (is.factor(x)) x <- as.character(x)
  flat(if (is.character(x)) replace(x, is.na(x), "NA") else x)
}

write_case <- function(name, model, data, width = 3, as_text = FALSE) {
  folder <- export_savedmodel(model, file.path(out, name), as_text = as_text)
  export_onnx(model, file.path(folder, "model.onnx"))
  write_tfrecord(data, file.path(folder, "rows.tfrecord"))
  input <- input_fn(data, names(data), batch_size = 1e4)
  predictions <- predict(model, input, simplify = FALSE, yield_single_examples = FALSE)[[1]]
  jsonlite::write_json(path = file.path(folder, "case.json"), digits = NA, na = "null", list(
    raw = lapply(data, raw, width), onnx = lapply(onnx_inputs(model, data), flat),
    expected = lapply(predictions, flat)
  ))
}

rows <- 300
pick <- function(values, count = rows) sample(values, count, replace = TRUE)
some <- function(values) lapply(c(3, pick(0:3, rows - 1)), pick, values = values)
shoppers <- list(
  age = replace(round(stats::rnorm(rows), 2), 1:9 * 7, NA),
  size = matrix(stats::runif(2 * rows), rows),
  town = pick(c(paste0("town", 1:50), "Z\u00fcrich", "a \"b\" {c} 5%")),
  plan = factor(pick(c("free", "plus", "pro", "unlisted"))), zip = pick(1000:1020),
  floor = pick(0:6),
  tags = some(letters[1:6]), is_new = pick(c(TRUE, FALSE))
)
shoppers$strength <- lapply(lengths(shoppers$tags), stats::runif)
signal <- shoppers$size[, 1] + (shoppers$plan == "pro") + (shoppers$zip %% 3) + stats::rnorm(rows)
responses <- list(
  regressor = signal, two = as.integer(signal > 1.7),
  three = c("lo", "m\u00efd", "hi")[cut(signal, 3)]
)

age <- column_numeric("age", default_value = 0, normalizer_fn = function(x) x / 2 + 1)
listed <- column_categorical_with_vocabulary_list
tags <- listed("tags", vocabulary_list = letters[1:5])
categories <- list(
  column_categorical_with_hash_bucket("town", hash_bucket_size = 13),
  listed("plan", vocabulary_list = c("free", "plus", "pro"), num_oov_buckets = 1),
  listed("zip"), listed("is_new"),
  column_categorical_with_identity("floor", num_buckets = 5, default_value = 0),
  column_crossed(list("town", "zip", column_bucketized(age, c(0.8, 1.2))), 31)
)
several <- list(
  column_categorical_weighted(tags, "strength"), column_crossed(list(tags, "town"), 17)
)
wide <- feature_columns(age, categories, several)
deep <- feature_columns(
  age, column_numeric("size", shape = 2), lapply(categories, column_indicator),
  lapply(several, column_embedding, 3, max_norm = 0.5)
)
canned <- list(
  linear = function(task, ...) get(paste0("linear_", task))(wide, ...),
  dnn = function(task, ...) get(paste0("dnn_", task))(c(8, 4), deep, batch_norm = TRUE, ...),
  combined = function(task, ...) {
    get(paste0("dnn_linear_combined_", task))(NULL, wide, "Ftrl", deep, dnn_hidden_units = 4, ...)
  },
  trees = function(task, ...) {
    columns <- feature_columns(column_numeric("age"), categories, column_indicator(tags))
    get(paste0("boosted_trees_", task))(columns, n_trees = 9, max_depth = 4, ...)
  }
)
for (family in names(canned)) {
  for (kind in names(responses)) {
    model <- switch(kind,
      regressor = canned[[family]]("regressor"),
      canned[[family]]("classifier", n_classes = length(unique(responses[[kind]])))
    )
    data <- c(shoppers, list(y = responses[[kind]]))
    train(model, input_fn(y ~ ., data = data, batch_size = rows, num_epochs = 40))
    write_case(paste(family, kind, sep = "-"), model, shoppers, as_text = kind == "three")
  }
}

# An indicator of many words reaches the trees as sparse features.
words <- matrix(paste0("w", sample(c(1:3, 1:90), 3 * rows, TRUE)), rows)
texts <- list(age = shoppers$age, words = words)
model <- boosted_trees_regressor(n_trees = 9, feature_columns(
  column_numeric("age"),
  column_indicator(column_categorical_with_vocabulary_list("words"))
))
is_older <- texts$age > 0 | is.na(texts$age)
data <- c(texts, list(y = rowSums(words == "w1") + rowSums(words == "w2") * is_older))
train(model, input_fn(y ~ ., data = data, batch_size = rows, num_epochs = NULL))
write_case("trees-sparse", model, texts)

ozone <- transform(airquality, Month = factor(month.name[Month]), Wind = as.double(Wind))
ozone[c("Ozone", "Solar.R", "Day")] <- lapply(ozone[c("Ozone", "Solar.R", "Day")], as.double)
for (make in c("linear_regressor", "boosted_trees_regressor")) {
  write_case(
    paste0("fitted-", make), fit(get(make)(), Temp ~ ., ozone), ozone[names(ozone) != "Temp"]
  )
}

# Every op that has a rule.
unary <- c(
  "abs", "ceil", "cos", "elu", "erf", "exp", "expm1", "floor", "gelu", "identity", "isfinite",
  "isnan",
  "log_softmax", "negative", "relu", "relu6", "round", "selu", "sigmoid", "sign", "sin", "softmax",
  "softplus", "square", "stop_gradient", "swish", "tanh", "ones_like"
)
binary <- c(
  "add", "divide", "equal", "floor_divide", "greater", "less_equal", "maximum", "minimum", "mod",
  "multiply", "not_equal", "subtract"
)
apply_ops <- function(names, ...) {
  sapply(names, function(name) get(paste0("op_", name))(...), simplify = FALSE)
}
zoo <- estimator(function(features, mode) {
  x <- features$series
  flags <- x > 0
  window <- function(layer, x, ...) layer(x, ..., strides = 2, padding = "same")
  image <- op_reshape(x, c(-1, 3, 4, 2))
  video <- op_reshape(x, c(-1, 2, 3, 2, 2))
  outputs <- c(
    apply_ops(unary, x), apply_ops(c("log", "log1p", "rsqrt", "sqrt", "tan"), op_sigmoid(x)),
    apply_ops(binary, x, 0.7), whole = apply_ops(c("floor_divide", "mod"), features$count - 3L, 2L),
    apply_ops(c("sum", "mean", "max", "min", "prod", "argmax", "argmin", "cumsum"), x, axis = 2),
    apply_ops(c("any", "all"), flags, axis = -1),
    apply_ops(c("logical_and", "logical_or"), flags, x < 1),
    top = op_top_k(x, 2), power = op_abs(x)^1.5, where = op_where(!flags, x, 2),
    pad = op_pad(x, list(c(0, 0), c(1, 2), c(0, 0)), constant_values = 3),
    tile = op_tile(x, c(1, 2, 1)),
    turned = op_matmul(x, op_transpose(x, c(1, 3, 2))), part = x[, 2:3, 1],
    one_hot = op_one_hot(features$kind, 3), embedded = layer_embedding(features$kind, 3, 2),
    causal = layer_conv_1d(x, 2, 3, padding = "causal", dilation_rate = 2),
    conv_2d = window(layer_conv_2d, image, 3, 2), conv_3d = window(layer_conv_3d, video, 2, 2),
    max_1d = window(layer_max_pooling_1d, x, 3),
    mean_2d = window(layer_average_pooling_2d, image, 3),
    max_3d = layer_max_pooling_3d(video, 2), mean_3d = window(layer_average_pooling_3d, video, 2),
    global = layer_global_average_pooling_2d(image), normalized = layer_layer_normalization(x),
    transposed = window(layer_conv_2d_transpose, image, 3, 3),
    spread = layer_conv_2d_transpose(image, 2, 2, strides = 3:2, dilation_rate = 1:2),
    grouped = layer_conv_1d(x, 4, 2, groups = 2),
    bilinear = layer_upsampling_2d(image, 2, "bilinear"),
    cropped = layer_random_crop(image, 2, 2), logsumexp = op_logsumexp(x, 2),
    sorted = op_sort(x, 2), order = op_argsort(x), by_batch = op_sort(x, 1),
    einsum = op_einsum("bij,bkl->bik", x, x), sized = op_ones(list(op_shape(x)[[1]], 2)),
    masked = layer_gru(x, 2, TRUE, mask = flags[, , 1], go_backwards = TRUE),
    scanned = op_scan(function(s, y) list(tanh(s + y), NULL), x[, 1, ], aperm(x, c(2, 1, 3)))$carry,
    branch = op_cond(sum(x) > 0, function() x + 1, function() -x),
    custom = op_custom_gradient(function(y) list(round(y), identity))(x),
    # These are 1 only if no digits are lost near zero.
    small_log1p = log1p(x * 1e-6) / (x * 1e-6), small_expm1 = expm1(x * 1e-9) / (x * 1e-9),
    gru = layer_gru(x, 3, return_sequences = TRUE, sequence_lengths = features$count),
    lstm = layer_bidirectional(x, layer_lstm(units = 2), sequence_lengths = features$count),
    attention = layer_multi_head_attention(x, 2, 3, key_mask = flags[, , 1], use_causal_mask = TRUE)
  )
  loss <- mean(outputs$attention^2) + mean(outputs$gru) + mean(outputs$lstm)
  estimator_spec(mode, outputs, loss, minimize(optimizer_sgd(0.1), loss))
})
data <- list(
  series = array(stats::rnorm(20 * 24), c(20, 6, 4)), count = pick(0:6, 20),
  kind = factor(pick(c("a", "b", "c"), 20))
)
train(zoo, input_fn(data, names(data), num_epochs = 5))
write_case("ops", zoo, data)

visits <- data.frame(age = stats::runif(rows, 20, 80), plan = pick(c("free", "plus", "pro")))
visits$count <- stats::rpois(rows, visits$age / 20)
families <- list(
  gaussian = list(NULL, count ~ .), poisson = list(stats::poisson(), count ~ .),
  negative_binomial = list(family_negative_binomial(), count ~ .),
  binomial = list(stats::binomial(), cbind(count, 3) ~ .), huber = list(family_huber(), count ~ .),
  quantile = list(family_quantile(c(0.2, 0.5, 0.8)), count ~ .),
  cox = list(family_cox(), survival::Surv(count + 1, count < 5) ~ .),
  aft = list(family_aft(), survival::Surv(count + 1, count < 5) ~ .),
  custom = list(family_custom(function(y, f) exp(f) - y * f, exp), count ~ .),
  ordinal = list(family_ordinal(), pmin(count, 3) ~ ., "classifier"),
  multi_label = list(family_multi_label(), cbind(count > 1, count > 3) ~ ., "classifier"),
  classes = list(NULL, pmin(count, 2) ~ ., "classifier")
)
for (name in names(families)) {
  case <- c(families[[name]], "regressor")
  for (kind in c("linear", "dnn", "boosted_trees")) {
    arguments <- c(if (kind == "dnn") list(4), list(family = case[[1]]))
    model <- fit(do.call(paste0(kind, "_", case[[3]]), arguments), case[[2]], data = visits)
    write_case(paste0(kind, "_", name, "_family"), model, visits[c("age", "plan")])
  }
}

visits$count <- visits$count + 3 * (visits$age > 60) + (visits$plan == "pro")
write_case("ensemble", fit(auto_regressor(family = "poisson"), count ~ ., visits), visits[1:2])
write_case("network_mean", fit(dnn_classifier(), plan ~ ., visits), visits[c("age", "count")])

# Each op in float64 either is refused or runs.
wide <- function(name) function(x) get(paste0("op_", name))(x)
in_float64 <- c(
  sapply(c(unary, "log", "log1p", "rsqrt", "sqrt", "tan", "sort"), wide),
  cumsum = function(x) op_cumsum(x, 2),
  scaled = function(x) op_matmul(x * 2, op_transpose(x, c(1, 3, 2))) / 3,
  stretched = function(x) op_matmul(x, array(1:8 / 8, c(1, 4, 2))),
  dense = function(x) layer_dense(x[, 1, ], 2, activation = "relu"),
  conv = function(x) layer_conv_1d(x, 2, 2), max_pool = function(x) layer_max_pooling_1d(x, 2),
  mean_pool = function(x) layer_average_pooling_1d(x, 2), gru = function(x) layer_gru(x, 2),
  normalized = layer_layer_normalization,
  attention = function(x) layer_multi_head_attention(x, 2, 2),
  power = function(x) x^1.5 %% 0.3,
  extremes = function(x) op_max(x, 2) * op_prod(x, 2) - op_argmin(x, 2)
)
with_transforms <- function(transforms) {
  model <- estimator(function(features, mode) {
    x <- op_sigmoid(op_cast(features$series, "float64"))
    loss <- sum(variable(1)^2)
    estimator_spec(
      mode, lapply(transforms, function(f) f(x)), loss, minimize(optimizer_sgd(), loss)
    )
  })
  train(model, input_fn(data, "series"))
  model
}
is_written <- function(transform) {
  model <- with_transforms(list(y = transform))
  tryCatch(nzchar(export_onnx(model, tempfile())), tenterhook_unavailable = function(error) FALSE)
}
write_case("ops-float64", with_transforms(Filter(is_written, in_float64)), data["series"])

if (length(arguments) > 1) {
  source(system.file("examples", "fashion_cnn.R", package = "tenterhook"))
  write_case("cnn", cnn, lapply(fashion_input("t10k")(NULL)$features, function(x) x[1:200, ]))
}
