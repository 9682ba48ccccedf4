# A convolutional variational autoencoder, which learns to draw discs, squares and crosses.
library(tenterhook)
source(system.file("examples", "shapes_data.R", package = "tenterhook"))
set.seed(1)

encode <- function(images) {
  hidden <- images |>
    layer_conv_2d(8, 3, strides = 2, padding = "same", activation = "relu") |>
    layer_conv_2d(16, 3, strides = 2, padding = "same", activation = "relu") |>
    layer_flatten() |>
    layer_dense(64, activation = "relu")
  list(mean = layer_dense(hidden, 6), log_variance = layer_dense(hidden, 6))
}

decode <- function(codes) {
  codes |>
    layer_dense(4 * 4 * 16, activation = "relu") |>
    layer_reshape(c(4, 4, 16)) |>
    layer_conv_2d_transpose(16, 3, strides = 2, padding = "same", activation = "relu") |>
    layer_conv_2d_transpose(1, 4, strides = 2, padding = "same")
}

vae <- estimator(function(features, mode) {
  code <- encode(features$image)
  # The noise has the size of the batch, whatever that turns out to be.
  noise <- op_random_normal(op_shape(code$mean))
  logits <- decode(code$mean + noise * exp(code$log_variance / 2))
  if (mode == "infer") return(estimator_spec(mode, list(image = op_sigmoid(logits))))

  misfit <- op_sum(op_softplus(logits) - features$image * logits, 2:4)
  divergence <- op_sum(code$mean^2 + exp(code$log_variance) - code$log_variance - 1, 2) / 2
  loss <- mean(misfit + divergence)
  estimator_spec(mode, loss = loss, train_op = minimize(optimizer_adam(0.003), loss))
})

kinds <- c("disc", "square", "cross")
train(vae, input_fn(draw_shapes(2000, kinds), "image", batch_size = 48, num_epochs = 25))

unseen <- draw_shapes(300, kinds)
input <- input_fn(unseen, "image")
redrawn <- predict(vae, input, simplify = FALSE, yield_single_examples = FALSE)[[1]]$image
originals <- unseen$image[seq_len(nrow(redrawn)), , , , drop = FALSE]
explained <- 1 - mean((redrawn - originals)^2) / var(c(originals))
print(evaluate(vae, input))
cat("Share of the pixels' variance that is redrawn:", round(explained, 2), "\n")
