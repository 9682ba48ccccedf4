# Trains a small model into the given directory, and writes what read.py should find there.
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

write_npy(array(1:24, 2:4), file.path(out, "integers.npy"))
write_npy(c(0.1, NA), file.path(out, "doubles.npy"))
write_npy(diag(2) > 0, file.path(out, "flags.npy"))
jsonlite::write_json(path = file.path(out, "expected.json"), digits = NA, list(
  variables = variable_value(model),
  first_loss = history$losses$total_losses[[1]],
  evaluated = history$evaluations$loss
))
