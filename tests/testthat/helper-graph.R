# Builds `code` in a new graph and runs it once.
compute <- function(code, feed_dict = NULL, seed = 1) {
  graph <- new_graph()
  fetches <- with_graph(graph, code)
  new_session(graph, run_config(tf_random_seed = seed))$run(fetches, feed_dict)
}

in_graph <- function(code) with_graph(new_graph(), code)

# float32 keeps about seven digits.
expect_close <- function(object, expected, tolerance = 1e-5, ...) {
  testthat::expect_equal(object, expected, tolerance = tolerance, ...)
}

expect_computes <- function(code, expected, ...) {
  expect_close(compute(code), expected, label = deparse1(substitute(code)), ...)
}

expect_refused <- function(object, regexp, kind = "invalid_argument") {
  error <- testthat::expect_error(object, class = paste0("tenterhook_", kind))
  testthat::expect_s3_class(error, "tenterhook_error")
  testthat::expect_match(gsub("\\s+", " ", conditionMessage(error)), regexp, fixed = TRUE)
  invisible(error)
}

random_array <- function(...) array(stats::rnorm(prod(...)), c(...))

softmax_rows <- function(x) exp(x) / rowSums(exp(x))
