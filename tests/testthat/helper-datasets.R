# A file of these bytes, or of this text as it is, which is deleted when the calling test ends.
file_of <- function(content, extension = ".csv", frame = parent.frame()) {
  path <- withr::local_tempfile(fileext = extension, .local_envir = frame)
  writeBin(if (is.raw(content)) content else charToRaw(paste(content, collapse = "\n")), path)
  path
}

read_text <- function(content, ...) as.data.frame(csv_dataset(file_of(content), ...))

csv_of <- function(data, frame = parent.frame()) {
  path <- withr::local_tempfile(fileext = ".csv", .local_envir = frame)
  utils::write.csv(data, path, row.names = FALSE)
  csv_dataset(path)
}

generator_of <- function(frames) {
  generator_dataset(function() {
    taken <- 0
    function() {
      taken <<- taken + 1
      if (taken <= length(frames)) frames[[taken]]
    }
  })
}

# More rows than two windows hold. The last town and the last kind first occur near the end.
shoppers <- withr::with_seed(4, local({
  rows <- 25000
  is_late <- seq_len(rows) > 24000
  data.frame(
    age = round(stats::rnorm(rows), 3),
    town = ifelse(is_late, "late", sample(paste0("t", 1:30), rows, replace = TRUE)),
    kind = ifelse(is_late, "c", sample(c("a", "b"), rows, replace = TRUE)),
    spend = round(stats::runif(rows), 3)
  )
}))

shopper_model <- function(...) {
  town <- column_categorical_with_vocabulary_list("town")
  dnn_linear_combined_classifier(
    linear_feature_columns = column_crossed(
      list(town, column_bucketized(column_numeric("age"), 0)), 50
    ),
    dnn_feature_columns = feature_columns(column_numeric("age"), column_embedding(town, 2)),
    dnn_hidden_units = 4, n_classes = 3, ...
  )
}

seeded <- function(...) run_config(tf_random_seed = 1, ...)

# The values of one feature in each batch of an input.
values_in <- function(input, name = "x") {
  iterator <- as_iterator(input)
  values <- list()
  tryCatch(
    repeat values[[length(values) + 1]] <- c(as.array(next_batch(iterator)$features[[name]])),
    tenterhook_out_of_range = function(error) values
  )
}
