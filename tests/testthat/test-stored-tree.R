test_that("a tree of plain data comes back as it was, and a damaged one is an error", {
  tree <- list(
    a = NULL, b = list(c(x = 1.5, y = NA), diag(2) > 0, NA_character_, 1:2), regularizer_l2()
  )
  flat <- flatten_tree(tree)
  expect_identical(restore_tree(flat), tree)

  is_refused <- function(part, values) {
    damaged <- replace(flat, part, list(values))
    inherits(tryCatch(restore_tree(damaged), error = identity), "tenterhook_data_loss")
  }
  for (value in c(-1L, NA, .Machine$integer.max)) {
    refuses_at <- function(i) is_refused("nodes", replace(flat$nodes, i, value))
    expect_identical(Filter(Negate(refuses_at), seq_along(flat$nodes)), integer())
  }
  for (part in names(flat)) {
    expect_true(is_refused(part, utils::head(flat[[part]], -1)), label = paste("too few", part))
    expect_true(is_refused(part, rep(flat[[part]], 2)), label = paste("too many", part))
  }
})
