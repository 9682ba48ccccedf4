# Which of Jane Austen's six novels is a paragraph from? A classifier with attention, and a hook
# that shows what it attends to. The texts are in the public domain, and come from the
# janeaustenr package.
library(tenterhook)
set.seed(1)

## ---- austen-data
books <- janeaustenr::austen_books()
paragraph <- cumsum(books$text == "")
text <- tolower(tapply(books$text, paragraph, paste, collapse = " "))
words <- regmatches(text, gregexpr("[a-z]+", text))
is_long <- lengths(words) >= 12
words <- lapply(words[is_long], utils::head, 48)
novel <- books$book[!duplicated(paragraph)][is_long]
held_out <- sample(length(words), 1500)

# Id 0 is padding, and 1 any word that is not among the commonest in training.
counts <- sort(table(unlist(words[-held_out])), decreasing = TRUE)
vocabulary <- c("", "?", names(counts)[1:3000])
ids <- t(vapply(words, function(words) {
  c(match(words, vocabulary, nomatch = 2L) - 1L, integer(48 - length(words)))
}, integer(48), USE.NAMES = FALSE))

paragraphs <- function(rows, ...) {
  input_fn(list(ids = ids[rows, ], novel = novel[rows]), "ids", "novel", batch_size = 32, ...)
}

## ---- austen-model
reader <- estimator(function(features, labels, mode) {
  is_word <- features$ids > 0
  x <- layer_embedding(features$ids, length(vocabulary), 32) |> layer_dropout(0.3)
  attended <- layer_multi_head_attention(
    x, num_heads = 2, key_dim = 16, key_mask = is_word, query_mask = is_word,
    return_attention_scores = TRUE
  )
  add_to_collection("ATTENTION", attended$scores)
  logits <- attended$output |> layer_global_average_pooling_1d() |> layer_dense(6)
  predictions <- op_identity(op_argmax(logits, axis = -1), name = "predictions")
  if (mode == mode_keys()$PREDICT) return(estimator_spec(mode, list(novel = predictions)))

  op_identity(features$ids, name = "words")
  op_identity(labels, name = "truth")
  loss <- loss_sparse_categorical_crossentropy(labels, logits, from_logits = TRUE)
  estimator_spec(
    mode,
    loss = loss,
    train_op = minimize(optimizer_adam(0.003), loss),
    eval_metric_ops = list(accuracy = metric_accuracy(labels, predictions))
  )
})
train(reader, paragraphs(-held_out, num_epochs = 3))

## ---- austen-hook
# `scores` has a row for each word that asks, and a column for each word that it looks at.
plot_attention <- function(scores, words, title) {
  at <- seq_along(words)
  old <- graphics::par(mar = c(5, 5, 2, 1), las = 2, cex.axis = 0.7, cex.main = 0.9)
  on.exit(graphics::par(old))
  graphics::image(at, at, t(scores[rev(at), at]), axes = FALSE, xlab = "", ylab = "", main = title)
  graphics::axis(1, at, words, tick = FALSE)
  graphics::axis(2, at, rev(words), tick = FALSE)
}

seen <- NULL
show_attention <- session_run_hook(
  before_run = function(context) {
    if (!is.null(seen)) return(NULL)
    session_run_args(
      attention = context$session$graph$get_collection("ATTENTION"),
      words = "words", labels = "truth", predictions = "predictions"
    )
  },
  after_run = function(context, values) if (is.null(seen)) seen <<- values$results,
  end = function(session) {
    row <- which.min(abs(rowSums(seen$words > 0) - 24))
    novels <- levels(novel)[c(seen$labels[[row]], seen$predictions[[row]]) + 1]
    plot_attention(
      apply(seen$attention[[1]][row, , , ], 2:3, mean),
      vocabulary[seen$words[row, seen$words[row, ] > 0] + 1],
      sprintf("From %s; predicted %s", novels[[1]], novels[[2]])
    )
  }
)

scores <- evaluate(reader, paragraphs(held_out, shuffle = FALSE), hooks = show_attention)
majority <- max(table(novel[held_out])) / length(held_out)
round(c(accuracy = scores$accuracy, majority = majority), 2)
