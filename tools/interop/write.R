# Trains two small models into the given directory, and writes what read.py should find there.
library(tenterhook)
set.seed(1)
out <- commandArgs(trailingOnly = TRUE)

model <- estimator(model_dir = file.path(out, "model"), function(features, labels, mode) {
  logits <- features |> layer_dense(5, activation = "relu") |> layer_dense(3)
  summary_histogram("counting", 1:100)
  summary_image("ramp", op_reshape(0:17, c(1, 2, 3, 3)))
  summary_text("note", "caf\u00e9")
  loss <- loss_sparse_categorical_crossentropy(labels, logits, from_logits = TRUE)
  estimator_spec(mode, loss = loss, train_op = minimize(optimizer_adam(0.01), loss))
})
input <- function(...) input_fn(Species ~ ., data = iris, batch_size = 10, ...)
history <- train_and_evaluate(
  model, train_spec(input(num_epochs = 14)), eval_spec(input(), every_n_steps = 100)
)

# A canned model, which read.py describes again to TensorFlow.
rows <- 203
shoppers <- data.frame(
  age = round(stats::rnorm(rows), 2),
  town = sample(c(paste0("town", 1:20), "Z\u00fcrich", ""), rows, replace = TRUE),
  plan = sample(c("free", "plus", "pro", "unlisted"), rows, replace = TRUE)
)
shoppers$buys <- as.integer(shoppers$age + (shoppers$plan == "pro") > stats::rnorm(rows))
age <- column_numeric("age")
town <- column_categorical_with_hash_bucket("town", hash_bucket_size = 13)
plan <- column_categorical_with_vocabulary_list(
  "plan",
  vocabulary_list = c("free", "plus", "pro"), num_oov_buckets = 1
)
crosses <- list(
  column_crossed(c("town", "plan"), 31),
  column_crossed(list("town", column_bucketized(age, c(-0.5, 0.5))), 29)
)
canned <- dnn_linear_combined_classifier(
  model_dir = file.path(out, "canned"),
  linear_feature_columns = feature_columns(town, plan, crosses),
  dnn_feature_columns = feature_columns(age, column_indicator(plan), column_embedding(town, 3)),
  dnn_hidden_units = c(8, 4), batch_norm = TRUE
)
in_order <- input_fn(buys ~ ., shoppers, batch_size = 25, num_epochs = NULL, shuffle = FALSE)
train(canned, in_order, steps = 40)
probabilities <- as.matrix(predict(canned, shoppers, type = "prob"))
# TensorFlow gets the directory as it is now, and we go on without it.
dir.create(file.path(out, "handed-over"))
files <- list.files(model_dir(canned), full.names = TRUE)
stopifnot(file.copy(files, file.path(out, "handed-over"), recursive = TRUE))
train(canned, in_order, steps = 30)

records <- list(
  count = c(-1L, NA), image = array(1:12 / 4, c(2, 2, 3)), tags = list(c("caf\u00e9", ""), "b")
)
write_tfrecord(records, file.path(out, "rows.tfrecord"))
write_tfrecord(records, file.path(out, "rows.tfrecord.gz"))

write_npy(array(1:24, 2:4), file.path(out, "integers.npy"))
write_npy(c(0.1, NA), file.path(out, "doubles.npy"))
write_npy(diag(2) > 0, file.path(out, "flags.npy"))
jsonlite::write_json(path = file.path(out, "expected.json"), digits = NA, list(
  variables = variable_value(model),
  first_loss = history$losses$total_losses[[1]],
  evaluated = history$evaluations$loss,
  canned = list(
    data = as.list(shoppers), probabilities = probabilities, variables = variable_value(canned)
  )
))
