# The R side of bench/tables.sh. Usage: Rscript bench/tables.R write|fit|report SUITE DIRECTORY
# Each engine leaves `<table>.<split>.<engine>.txt` in the directory: its processor seconds on the
# first line, and then its predictions.

source("bench/tables-suites.R")
arguments <- commandArgs(TRUE)
suite <- suites[[arguments[[2]]]]
directory <- arguments[[3]]
own_engines <- c("auto", "dnn", "boosted_trees")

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

# A model's intervals leave the share of the test rows that they cover in a file of its own.
fit_split <- function(split, task, path) {
  if (task == "cox") {
    split$train$target <- survival::Surv(split$train$target[, 1], split$train$target[, 2])
  }
  family <- switch(task,
    numbers = , classes = , cox = NULL, poisson = stats::poisson(), family_quantile(as.double(task))
  )
  for (kind in own_engines) {
    make <- get(paste0(kind, if (task == "classes") "_classifier" else "_regressor"))
    set.seed(1)
    seconds <- sum(system.time(model <- fit(make(family = family), target ~ ., split$train))[1:2])
    predict_test <- function(...) suppressWarnings(predict(model, split$test, ...))
    predicted <- as.matrix(predict_test(type = switch(task, classes = "prob", cox = "link")))
    if (task == "cox") predicted <- exp(predicted)
    lines <- c(seconds, apply(predicted, 1, paste, collapse = " "))
    writeLines(lines, paste0(path, ".", kind, ".txt"))
    if (task != "numbers" || kind != "auto") next
    limits <- predict_test(type = "pred_int", level = 0.9)
    is_covered <- limits$.pred_lower <= split$test$target & split$test$target <= limits$.pred_upper
    writeLines(format(mean(is_covered)), paste0(path, ".coverage"))
  }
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

draw_loss_and_time <- function(seconds, losses) {
  labels <- c(
    auto = "auto_*()", dnn = "dnn_*()", boosted_trees = "boosted_trees_*()", catboost = "CatBoost",
    lightgbm = "LightGBM", xgboost = "XGBoost"
  )[names(losses)]
  colours <- ifelse(names(losses) %in% own_engines, "#1f6fb2", "grey40")
  graphics::par(mar = c(4.2, 4.5, 1, 1), las = 1, bty = "l")
  reference <- if ("catboost" %in% names(losses)) "CatBoost's" else "the best peer's"
  plot(
    seconds, losses, log = "x", pch = 19, cex = 1.4, col = colours,
    xlim = range(seconds) * c(0.7, 1.5), ylim = range(losses) + c(-0.02, 0.02),
    xlab = "Processor seconds for a fit", ylab = paste("Test loss, over", reference)
  )
  graphics::abline(h = 1, col = "grey80", lty = 2)
  graphics::text(
    seconds, losses, ifelse(is.na(labels), names(losses), labels),
    pos = ifelse(names(losses) %in% own_engines, 1, 3), col = colours
  )
}

# Ratios are to CatBoost or, where that has not run, to the best peer on each table.
report <- function() {
  scores <- lapply(over_splits(score_split), function(splits) Reduce(`+`, splits) / length(splits))
  engines <- unique(c(own_engines, unlist(lapply(scores, colnames))))
  measure <- function(row) do.call(rbind, lapply(scores, function(x) x[row, ][engines]))
  losses <- measure(1)
  base <- match("catboost", engines)
  peers <- losses[, if (is.na(base)) -seq_along(own_engines) else base, drop = FALSE]
  best <- apply(peers, 1, min, na.rm = TRUE)
  cells <- function(x) ifelse(is.na(x), "-", sprintf("%.3f", x))
  geometric <- function(x) cells(exp(colMeans(log(x))))
  print_rows(rbind(
    c("Table", "Reference loss", engines), c("---", rep("--:", length(engines) + 1)),
    cbind(names(scores), signif(best, 4), cells(losses / best)),
    c("Geometric mean", "", geometric(losses / best)),
    c("Seconds for a fit, likewise", "", geometric(measure(2)))
  ))
  covered <- unlist(lapply(over_splits(function(split, task, path) {
    if (task == "numbers") scan(paste0(path, ".coverage"), quiet = TRUE)
  }), function(shares) if (length(unlist(shares)) > 0) mean(unlist(shares))))
  if (length(covered) > 0) {
    cat("\nThe 90% intervals cover:", paste(names(covered), cells(covered)), "\n")
  }
  grDevices::png(file.path(directory, "loss-and-time.png"), 980, 590, res = 140)
  fits_all <- !is.na(colMeans(losses))
  mean_of <- function(x) exp(colMeans(log(x)))[fits_all]
  draw_loss_and_time(mean_of(measure(2)), mean_of(losses / best))
  invisible(grDevices::dev.off())
}

if (arguments[[1]] == "fit") {
  library(tenterhook)
  options(tenterhook.threads = 1, tenterhook.quiet = TRUE)
}
invisible(switch(arguments[[1]],
  write = over_splits(write_split), fit = over_splits(fit_split), report = report()
))
