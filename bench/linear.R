# Logistic regression on 500,000 rows of 40 numbers and a factor of 26 levels, beside glm(). Each
# fit runs in a process of its own, on one thread. Usage: Rscript bench/linear.R

fits <- list(
  tenterhook = function(data) tenterhook::fit(tenterhook::linear_classifier(), y ~ ., data = data),
  glm = function(data) stats::glm(y ~ ., stats::binomial(), data)
)

megabytes <- function(field) {
  line <- grep(field, readLines("/proc/self/status"), value = TRUE)
  as.double(gsub("[^0-9]", "", line)) / 1024
}

measure <- function(name, rows = 5e5) {
  options(tenterhook.threads = 1)
  set.seed(1)
  data <- as.data.frame(replicate(40, stats::rnorm(rows), simplify = FALSE), col.names = 1:40)
  data$g <- factor(sample(letters, rows, replace = TRUE))
  link <- data$X1 - data$X2 + data$X3 / 2 + (as.integer(data$g) - 13) / 13
  data$y <- stats::rbinom(rows, 1, stats::plogis(link))
  fits[[name]](data[1:2000, ])
  gc()
  writeLines("5", "/proc/self/clear_refs")
  before <- megabytes("VmRSS")
  seconds <- sum(system.time(model <- fits[[name]](data))[1:2])
  cat(sprintf(
    "%-10s %6.2f s %6.0f MB extra, slope %.9f\n", name, seconds, megabytes("VmHWM") - before,
    stats::coef(model)[["X1"]]
  ))
}

chosen <- commandArgs(trailingOnly = TRUE)
script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
if (length(chosen) > 0) {
  measure(chosen)
} else {
  for (name in names(fits)) system2("Rscript", c(script, name), env = "OPENBLAS_NUM_THREADS=1")
}
