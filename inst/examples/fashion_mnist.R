# A 784-256-128-10 network on Fashion-MNIST.
library(tenterhook)
source(system.file("examples", "fashion_data.R", package = "tenterhook"))
set.seed(1)

model <- dnn_classifier(
  hidden_units = c(256, 128),
  feature_columns = column_numeric("pixels", shape = 784),
  n_classes = 10,
  optimizer = optimizer_adam(0.001),
  loss_reduction = "sum_over_batch_size"
)

# About once an epoch, looks inside the first layer.
watch_first_layer <- session_run_hook(
  fetches = "dnn/hiddenlayer_0",
  every_n_steps = 469,
  after_run = function(context, values) {
    active <- mean(values$results > 0)
    message(sprintf("epoch %d: %.0f%% of the first layer is active", context$epoch, 100 * active))
  }
)

training <- fashion_input("train", num_epochs = 10)
seconds <- system.time(train(model, training, hooks = list(
  hook_logging_tensor(c("global_step", "loss"), every_n_iter = 469),
  watch_first_layer
)))[["elapsed"]]

scores <- evaluate(model, fashion_input("t10k"))
cat(sprintf("Test accuracy %.2f%% after %.1f s of training.\n", 100 * scores$accuracy, seconds))
