# Times the generation of text by inst/examples/transformer.R on one thread, and saves its weights
# to the given file, for decode.py. It counts the processor time of all of predict(), which also
# builds the graph.
options(tenterhook.quiet = TRUE, tenterhook.threads = 1)
invisible(capture.output(source(system.file("examples", "transformer.R", package = "tenterhook"))))
weights <- get_weights(transformer)
write_safetensors(weights, commandArgs(trailingOnly = TRUE), "float32")
first <- input_fn(list(ids = 0L), "ids")
for (count in c(500, 5000)) {
  model <- set_weights(estimator(transformer_fn, params = list(count = count)), weights)
  seconds <- min(replicate(5, system.time(predict(model, first))[["user.self"]]))
  cat(sprintf("tenterhook: %d characters in %.3f s\n", count, seconds))
}
