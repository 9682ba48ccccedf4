# From video to text: a 3-D convolution, a bidirectional GRU and CTC spell out the moves of a dot.
library(tenterhook)
set.seed(1)

## ---- clips-data
moves <- rbind(up = c(-1, 0), down = c(1, 0), left = c(0, -1), right = c(0, 1))

# A dot makes one to four moves, each of two or three frames and then a rest, on a noisy screen
# that wraps around. The label gives the moves, filled out with the blank, 0, but not their timing.
new_clip <- function() {
  label <- sample(4, sample(4, 1), replace = TRUE)
  velocity <- do.call(rbind, lapply(label, function(move) {
    rbind(moves[rep(move, sample(2:3, 1)), ], 0)
  }))
  path <- apply(rbind(sample(8, 2), velocity), 2, cumsum) %% 8 + 1
  video <- array(stats::rnorm(17 * 8 * 8, sd = 0.1), c(17, 8, 8))
  video[cbind(seq_len(nrow(path)), path)] <- 1
  list(video = video, frames = nrow(path), label = c(label, integer(4 - length(label))))
}

new_clips <- function(count) {
  clips <- replicate(count, new_clip(), simplify = FALSE)
  part <- function(name) simplify2array(lapply(clips, `[[`, name))
  list(video = aperm(part("video"), c(4, 1:3)), frames = part("frames"), label = t(part("label")))
}

clip_input <- function(clips, ...) {
  input_fn(clips, c("video", "frames"), "label", batch_size = 32, ...)
}
training <- new_clips(3000)
held_out <- new_clips(500)

## ---- clips-model
speller <- estimator(function(features, labels, mode) {
  logits <- op_expand_dims(features$video, -1) |>
    layer_conv_3d(16, c(2, 3, 3), padding = "same", activation = "relu") |>
    layer_max_pooling_3d(c(1, 8, 8)) |>
    layer_reshape(c(17, 16)) |>
    layer_bidirectional(
      layer_gru(units = 32, return_sequences = TRUE),
      sequence_lengths = features$frames
    ) |>
    layer_dense(1 + nrow(moves))
  decoded <- op_ctc_decode(logits, features$frames)
  # Decoding fills out with -1, and our labels with the blank.
  spelled <- op_maximum(decoded$labels[, 1:4], 0)
  if (mode == mode_keys()$PREDICT) return(estimator_spec(mode, list(moves = spelled)))

  loss <- loss_ctc(labels, logits, output_length = features$frames)
  is_exact <- op_all(spelled == labels, axis = 2) & decoded$lengths <= 4
  estimator_spec(
    mode,
    loss = loss,
    train_op = minimize(optimizer_adam(0.01, global_clipnorm = 1), loss),
    eval_metric_ops = list(exact = metric_mean(is_exact))
  )
})

## ---- clips-train
history <- train_and_evaluate(
  speller,
  train_spec(clip_input(training, num_epochs = 3)),
  eval_spec(clip_input(held_out), every_n_steps = 50)
)
history$evaluations
scores <- evaluate(speller, clip_input(held_out))

## ---- clips-predict
predictions <- predict(speller, clip_input(held_out))
path <- file.path(model_dir(speller), "predictions.npy")
write_npy(do.call(rbind, predictions$moves), path)
spelled <- read_npy(path)
rownames(moves)[spelled[1, ]]
rownames(moves)[held_out$label[1, ]]
