# Takes a network that PyTorch trained to tell four figures apart, and teaches it three new ones
# from a few images. In PyTorch it is:
#
# * conv1: a Conv2d of 16 filters of 3 by 3, with padding, and then ReLU and a MaxPool2d of 2.
# * conv2: the same with 32 filters in 2 groups, and no bias.
# * norm: a BatchNorm2d, and then ReLU and the maximum over the image.
# * head: a Linear layer with 4 outputs.
library(tenterhook)
source(system.file("examples", "shapes_data.R", package = "tenterhook"))
set.seed(1)

saved <- read_safetensors(system.file("extdata", "shapes.safetensors", package = "tenterhook"))
# PyTorch's kernels have the filters first, and ours have them last.
body <- list(
  "conv1/kernel" = aperm(saved$conv1.weight, c(3, 4, 2, 1)), "conv1/bias" = saved$conv1.bias,
  "conv2/kernel" = aperm(saved$conv2.weight, c(3, 4, 2, 1)),
  "norm/gamma" = saved$norm.weight, "norm/beta" = saved$norm.bias,
  "norm/moving_mean" = saved$norm.running_mean, "norm/moving_variance" = saved$norm.running_var
)
old_head <- list("head/kernel" = t(saved$head.weight), "head/bias" = saved$head.bias)

classifier <- function(classes) {
  estimator(function(features, labels, mode) {
    logits <- features$image |>
      layer_random_flip("vertical") |>
      layer_conv_2d(
        16, 3, padding = "same", activation = "relu", name = "conv1", trainable = FALSE
      ) |>
      layer_max_pooling_2d(2) |>
      layer_conv_2d(32, 3, padding = "same", groups = 2, use_bias = FALSE, name = "conv2") |>
      layer_batch_normalization(epsilon = 1e-5, name = "norm", training = FALSE) |>
      op_relu() |>
      layer_global_max_pooling_2d() |>
      layer_dense(classes, name = "head")
    if (mode == "infer") return(estimator_spec(mode, list(logits = logits)))
    loss <- loss_sparse_categorical_crossentropy(labels, logits, from_logits = TRUE)
    estimator_spec(
      mode, loss = loss, train_op = minimize(optimizer_adam(0.01), loss),
      eval_metric_ops = list(accuracy = metric_accuracy(labels, op_argmax(logits, 2)))
    )
  })
}
shapes <- function(count, kinds, ...) input_fn(draw_shapes(count, kinds), "image", "kind", ...)

# With all its weights, the model works as it did in PyTorch, with no training.
original <- set_weights(classifier(4), c(body, old_head))
old_accuracy <- evaluate(original, shapes(500, c("disc", "square", "cross", "bar")))$accuracy

# A new last layer starts from its initializer.
new_kinds <- c("ring", "frame", "wedge")
tuned <- set_weights(classifier(3), body)
train(tuned, shapes(60, new_kinds, batch_size = 20, num_epochs = 60))
new_accuracy <- evaluate(tuned, shapes(500, new_kinds))$accuracy
cat("Accuracy on the old figures:", old_accuracy, "\nOn the new ones:", new_accuracy, "\n")

write_safetensors(get_weights(tuned), tempfile(fileext = ".safetensors"), "float32")
