# A character transformer that learns from R's licence, and writes text in one loop of the graph.
library(tenterhook)
set.seed(1)

text <- paste(readLines(file.path(R.home("share"), "licenses", "GPL-3")), collapse = " ")
characters <- scan(text = tolower(text), what = "", quote = "", quiet = TRUE) |>
  paste(collapse = " ") |>
  utf8ToInt()
alphabet <- sort(unique(characters))
window <- 32
width <- 64
heads <- 4

# `memory` has the keys and values of the earlier characters, or is NULL. Each head pays less
# attention to a character the further back it is, so the model needs no positions.
block <- function(x, memory, distances) {
  normal <- layer_layer_normalization(x)
  project <- function() layer_reshape(layer_dense(normal, width), c(NA, heads, width / heads))
  queries <- project()
  seen <- list(keys = project(), values = project())
  if (!is.null(memory)) {
    seen <- Map(function(old, new) op_concatenate(list(old[, -1, , ], new), 2), memory, seen)
  }
  bias <- op_where(distances >= 0, -distances * array(2^-(1:heads), c(heads, 1, 1)), -1e9)
  scores <- op_einsum("bqhd,bkhd->bhqk", queries, seen$keys) / sqrt(width / heads) + bias
  attended <- op_einsum("bhqk,bkhd->bqhd", op_softmax(scores), seen$values)
  x <- x + layer_dense(layer_reshape(attended, c(NA, width)), width)
  hidden <- layer_dense(layer_layer_normalization(x), 4 * width, activation = "gelu")
  list(x = x + layer_dense(hidden, width), memory = seen)
}

transform <- function(ids, memories, distances) {
  first <- block(layer_embedding(ids, length(alphabet), width), memories[[1]], distances)
  second <- block(first$x, memories[[2]], distances)
  logits <- layer_dense(layer_layer_normalization(second$x), length(alphabet))
  list(logits = logits, memories = list(first$memory, second$memory))
}

generate <- function(ids, count, temperature = 0.5) {
  blank <- op_zeros(list(op_shape(ids)[[1]], window, heads, width / heads))
  start <- list(ids = ids, known = 1, memories = rep(list(list(keys = blank, values = blank)), 2))
  write_one <- function(state, unused) {
    distances <- op_where((window:1) <= state$known, (window:1) - 1, -1)
    step <- transform(op_expand_dims(state$ids, 2), state$memories, distances)
    logits <- step$logits[, 1, ] / temperature
    # The largest of the logits plus Gumbel noise is a draw from their softmax.
    ids <- op_argmax(logits - log(-log(op_random_uniform(op_shape(logits)))), 2)
    list(list(ids = ids, known = state$known + 1, memories = step$memories), ids)
  }
  t(op_scan(write_one, start, length = count)$outputs)
}

transformer_fn <- function(features, labels, mode, params) {
  if (mode == "infer") {
    return(estimator_spec(mode, list(text = generate(features$ids, params$count))))
  }
  logits <- transform(
    features$ids, NULL, constant(outer(1:window, 1:window, `-`), "float32")
  )$logits
  loss <- loss_sparse_categorical_crossentropy(labels, logits, from_logits = TRUE)
  estimator_spec(mode, loss = loss, train_op = minimize(optimizer_adam(0.005), loss))
}
transformer <- estimator(transformer_fn, params = list(count = 300))

ids <- match(characters, alphabet) - 1L
places <- outer(seq(0, length(ids) - window - 1, by = 3), 1:window, `+`)
excerpts <- list(
  ids = array(ids[places], dim(places)), next_ids = array(ids[places + 1], dim(places))
)
history <- train(transformer, input_fn(excerpts, "ids", "next_ids", batch_size = 16))

first_letters <- list(ids = match(utf8ToInt("ta"), alphabet) - 1L)
written <- predict(transformer, input_fn(first_letters, "ids"))$text
written <- paste0(c("t", "a"), vapply(written, function(x) intToUtf8(alphabet[x + 1]), ""))
writeLines(strwrap(written))
