skip_without_gpu <- function() skip_if(length(engine_info()$gpus) == 0, "There is no usable GPU")

on_device <- function(device, ...) {
  run_config(tf_random_seed = 1, session_config = session_config(device, ...))
}

# Large enough for "auto" to want a GPU, at 150 rows a batch.
large_model <- function(...) {
  dnn_classifier(c(350, 350), column_numeric(names(iris)[1:4]), n_classes = 3, ...)
}

placements_of <- function(make_model, input, device = NULL) {
  withr::local_options(tenterhook.quiet = FALSE)
  model <- make_model(config = on_device(device, log_device_placement = TRUE))
  unlist(strsplit(capture_messages(train(model, input)), "\n"))
}
