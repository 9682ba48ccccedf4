# How time and memory grow with the size of a job. Each job runs at one size and at ten times that,
# in a process of its own. Usage: Rscript bench/growth.R [JOB...]

wide_table <- function(columns, rows = 100) {
  data <- as.data.frame(matrix(stats::rnorm(rows * columns), rows))
  data$y <- data$V1 + stats::rnorm(rows)
  data
}

csv_of <- function(data) {
  path <- tempfile(fileext = ".csv")
  utils::write.csv(data, path, row.names = FALSE)
  csv_dataset(path)
}

id_table <- function(ids) data.frame(id = paste0("u", sample(rep(seq_len(ids), 2))), y = 1:2)

# A job has its smaller size, and a function of a size that returns the work to measure.
jobs <- list(
  formula = list(5000, function(size) {
    data <- wide_table(size)
    function() for (i in 1:3) input_fn(y ~ ., data = data)
  }),
  train_columns = list(2000, function(size) {
    data <- wide_table(size)
    function() {
      model <- dnn_regressor(8, column_numeric(names(data)[seq_len(size)]))
      train(model, input_fn(y ~ ., data = data))
    }
  }),
  fit_columns = list(5000, function(size) {
    data <- wide_table(size)
    function() predict(fit(dnn_regressor(8), y ~ ., data, epochs = 1), data)
  }),
  linear_columns = list(1000, function(size) {
    data <- wide_table(size)
    function() stats::coef(fit(linear_regressor(), y ~ ., data, epochs = 1))
  }),
  factor_columns = list(300, function(size) {
    data <- data.frame(lapply(wide_table(size)[seq_len(size)], function(x) factor(x > 0)), y = 1:2)
    function() predict(fit(dnn_regressor(8), y ~ ., data, epochs = 1), data)
  }),
  tree_columns = list(1000, function(size) {
    data <- wide_table(size)
    function() predict(fit(boosted_trees_regressor(n_trees = 2), y ~ ., data), data)
  }),
  ids = list(5e4, function(size) {
    data <- id_table(size)
    function() predict(fit(linear_regressor(), y ~ id, data, epochs = 1), data)
  }),
  streamed_ids = list(5e4, function(size) {
    data <- csv_of(id_table(size))
    function() {
      model <- linear_regressor(column_categorical_with_vocabulary_list("id"))
      train(model, input_fn(y ~ id, data = data))
    }
  }),
  one_row = list(5e4, function(size) {
    data <- transform(id_table(size), id = factor(id))
    score <- predictor(fit(linear_regressor(), y ~ id, data, epochs = 1))
    rows <- lapply(1:500, function(row) list(id = data$id[row]))
    score(rows[[1]])
    function() for (row in rows) score(row)
  }),
  trees = list(1000, function(size) {
    data <- wide_table(5, rows = 500)
    model <- boosted_trees_regressor(n_trees = size, learning_rate = 2e-4, max_depth = 3)
    function() fit(model, y ~ ., data)
  }),
  checkpoints = list(200, function(size) {
    config <- run_config(save_checkpoints_steps = 1, keep_checkpoint_max = 0)
    input <- input_fn(y ~ V1, data = wide_table(1), num_epochs = NULL)
    function() train(linear_regressor(column_numeric("V1"), config = config), input, steps = size)
  }),
  tags = list(1000, function(size) {
    data <- list(tags = c(list(paste0("t", seq_len(size))), as.list(rep(letters, 800))))
    data$y <- seq_along(data$tags) %% 2
    hashed <- column_categorical_with_hash_bucket("tags", hash_bucket_size = 100)
    function() train(linear_regressor(hashed), input_fn(y ~ tags, data = data))
  })
)

# Prints the processor seconds and the peak memory, in MB, of one job at one size.
measure <- function(name, size) {
  library(tenterhook)
  options(tenterhook.threads = 1, tenterhook.quiet = TRUE)
  set.seed(1)
  fit(linear_regressor(), y ~ ., wide_table(2), epochs = 1)
  work <- jobs[[name]][[2]](size)
  seconds <- sum(system.time(work())[1:2])
  peak <- grep("^VmHWM", readLines("/proc/self/status"), value = TRUE)
  cat(seconds, as.double(gsub("[^0-9]", "", peak)) / 1024)
}

arguments <- commandArgs(trailingOnly = TRUE)
if (identical(arguments[1], "--measure")) {
  measure(arguments[[2]], as.double(arguments[[3]]))
  quit()
}
cat("| Job | Size | Seconds | At ten times | Growth | MB | At ten times |\n")
cat("|---|--:|--:|--:|--:|--:|--:|\n")
for (name in if (length(arguments) > 0) arguments else names(jobs)) {
  size <- jobs[[name]][[1]]
  runs <- vapply(size * c(1, 10), function(size) {
    printed <- system2("Rscript", c("bench/growth.R", "--measure", name, size), stdout = TRUE)
    scan(text = printed, quiet = TRUE)
  }, numeric(2))
  cat(sprintf(
    "| %s | %.0f | %.2f | %.2f | %.1f | %.0f | %.0f |\n", name, size, runs[1, 1], runs[1, 2],
    runs[1, 2] / runs[1, 1], runs[2, 1], runs[2, 2]
  ))
}
