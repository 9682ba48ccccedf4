# Trains a small network on R's iris data, watched by a native hook and steered by one written in R.
library(tenterhook)
set.seed(1)

held_out <- seq(5, nrow(iris), by = 5)
model <- dnn_classifier(
  hidden_units = c(16, 8),
  feature_columns = column_numeric(names(iris)[1:4]),
  n_classes = 3,
  label_vocabulary = levels(iris$Species),
  optimizer = optimizer_adam(0.002),
  loss_reduction = "sum_over_batch_size"
)

smoothed <- 1
stop_when_learned <- session_run_hook(
  before_run = function(context) session_run_args(loss = "loss"),
  after_run = function(context, values) {
    smoothed <<- 0.98 * smoothed + 0.02 * values$results$loss
    if (smoothed < 0.06) context$request_stop("the loss is low enough")
  }
)

history <- train(
  model,
  input_fn(Species ~ ., data = iris[-held_out, ], batch_size = 16, num_epochs = 1000),
  hooks = list(
    hook_logging_tensor(c("global_step", "loss"), every_n_iter = 200),
    stop_when_learned
  )
)
print(history)
print(evaluate(model, input_fn(Species ~ ., data = iris[held_out, ])))
print(predict(model, input_fn(iris[c(5, 55, 105), ], features = -Species)))
