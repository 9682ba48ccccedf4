# The R side of bench/tables.sh. Usage: Rscript bench/tables.R write|fit|report SUITE DIRECTORY
# Each engine leaves `<table>.<split>.<engine>.txt` in the directory: its processor seconds on the
# first line, and then its predictions.

source("bench/tables-suites.R")
arguments <- commandArgs(TRUE)
suite <- suites[[arguments[[2]]]]
directory <- arguments[[3]]

# Returns what `visit(split, task, path)` gives for each split of each table.
over_splits <- function(visit) {
  Map(names(suite), suite, f = function(name, entry) {
    splits <- split_table(read_table(entry))
    Map(visit, splits, entry$task, file.path(directory, paste(name, seq_along(splits), sep = ".")))
  })
}

# The peers get categories as text, classes as numbers from 0, and censored times as negative ones.
write_split <- function(split, task, path) {
  rows <- rbind(split$train, split$test)
  target <- rows$target
  rows <- lapply(rows[names(rows) != "target"], function(x) {
    if (is.numeric(x)) x else paste("level", x)
  })
  names(rows) <- paste0("x", seq_along(rows))
  rows$target <- switch(task,
    classes = as.integer(target) - 1, cox = target[, 1] * (2 * target[, 2] - 1), target
  )
  rows$task <- task
  rows$is_test <- seq_along(rows$target) > nrow(split$train)
  utils::write.csv(rows, paste0(path, ".csv"), row.names = FALSE)
}

fit_split <- function(split, task, path) {
  if (task == "cox") {
    split$train$target <- survival::Surv(split$train$target[, 1], split$train$target[, 2])
  }
  model <- switch(task,
    numbers = , cox = boosted_trees_regressor(),
    classes = boosted_trees_classifier(),
    poisson = boosted_trees_regressor(family = stats::poisson()),
    boosted_trees_regressor(family = family_quantile(as.double(task)))
  )
  set.seed(1)
  seconds <- sum(system.time(model <- fit(model, target ~ ., split$train))[1:2])
  type <- switch(task, classes = "prob", cox = "link")
  predicted <- as.matrix(suppressWarnings(predict(model, split$test, type = type)))
  if (task == "cox") predicted <- exp(predicted)
  lines <- c(seconds, apply(predicted, 1, paste, collapse = " "))
  writeLines(lines, paste0(path, ".tenterhook.txt"))
}

score_split <- function(split, task, path) {
  files <- Sys.glob(paste0(path, ".*.txt"))
  scores <- vapply(files, FUN.VALUE = numeric(2), function(file) {
    predicted <- as.matrix(utils::read.table(file, skip = 1))
    c(test_loss(task, predicted, split$test$target), scan(file, n = 1, quiet = TRUE))
  })
  `colnames<-`(scores, sub(".*[.](.*)[.]txt$", "\\1", files))
}

print_rows <- function(cells) writeLines(paste("|", apply(cells, 1, paste, collapse = " | "), "|"))

# Ratios are to CatBoost or, where that has not run, to the best peer on each table.
report <- function() {
  scores <- lapply(over_splits(score_split), function(splits) Reduce(`+`, splits) / length(splits))
  engines <- unique(c("tenterhook", unlist(lapply(scores, colnames))))
  measure <- function(row) do.call(rbind, lapply(scores, function(x) x[row, ][engines]))
  losses <- measure(1)
  base <- match("catboost", engines)
  best <- if (is.na(base)) apply(losses[, -1], 1, min, na.rm = TRUE) else losses[, base]
  cells <- function(x) ifelse(is.na(x), "-", sprintf("%.3f", x))
  geometric <- function(x) cells(exp(colMeans(log(x))))
  print_rows(rbind(
    c("Table", "Reference loss", engines), c("---", rep("--:", length(engines) + 1)),
    cbind(names(scores), signif(best, 4), cells(losses / best)),
    c("Geometric mean", "", geometric(losses / best)),
    c("Seconds for a fit, likewise", "", geometric(measure(2)))
  ))
}

if (arguments[[1]] == "fit") {
  library(tenterhook)
  options(tenterhook.threads = 1, tenterhook.quiet = TRUE)
}
invisible(switch(arguments[[1]],
  write = over_splits(write_split), fit = over_splits(fit_split), report = report()
))
