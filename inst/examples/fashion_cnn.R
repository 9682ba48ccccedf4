# A convolutional network on Fashion-MNIST, with image summaries. It trains for a minute or two.
library(tenterhook)
source(system.file("examples", "fashion_data.R", package = "tenterhook"))
set.seed(1)

## ---- cnn-model
convolve <- function(x, filters) {
  x |>
    layer_conv_2d(filters, 3, padding = "same", use_bias = FALSE) |>
    layer_batch_normalization(momentum = 0.9) |>
    op_relu() |>
    layer_max_pooling_2d()
}

cnn <- estimator(function(features, labels, mode) {
  images <- layer_reshape(features$pixels, c(28, 28, 1))
  edges <- convolve(images, 32)
  logits <- convolve(edges, 64) |>
    layer_flatten() |>
    layer_dense(128, activation = "relu") |>
    layer_dense(10)
  classes <- op_argmax(logits, axis = -1)
  if (mode == mode_keys()$PREDICT) {
    return(estimator_spec(mode, list(class = classes, probabilities = op_softmax(logits))))
  }

  summary_image("input", images)
  summary_image("first three filters", edges[, , , 1:3])
  loss <- loss_sparse_categorical_crossentropy(labels, logits, from_logits = TRUE)
  rate <- learning_rate_schedule_cosine_decay(0.001, decay_steps = ceiling(3 * 60000 / 64))
  estimator_spec(
    mode,
    loss = loss,
    train_op = minimize(optimizer_adam(rate), loss),
    eval_metric_ops = list(accuracy = metric_accuracy(labels, classes))
  )
})

## ---- cnn-train
train(cnn, fashion_input("train", batch_size = 64, num_epochs = 3))
scores <- evaluate(cnn, fashion_input("t10k"))
cat(sprintf("Test accuracy %.1f%%.\n", 100 * scores$accuracy))
cat("To see the images, run tensorboard() on", model_dir(cnn), "\n")
