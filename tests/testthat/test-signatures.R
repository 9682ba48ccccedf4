test_that("every export of tfestimators has its name, arguments and defaults", {
  # These belong to other packages, and follow the versions that are installed.
  reexported <- c(
    "%>%", "contains", "ends_with", "everything", "last_col", "matches", "num_range", "one_of",
    "starts_with", "glimpse"
  )
  new_defaults <- list(eval_spec = "steps")
  for (line in readLines(test_path("fixtures", "signatures.txt"))) {
    name <- sub("[(].*", "", line)
    generic <- sub("[.].*", "", name)
    expect_true(generic %in% getNamespaceExports("tenterhook") || generic != name, label = name)
    if (name %in% reexported) next

    method <- sub("tf_estimator$", "tenterhook_estimator", name)
    ours <- as.list(formals(sub("tf_estimator_history", "tenterhook_history", method)))
    theirs <- as.list(str2lang(paste0(sub("^[^(]*", "function", line), " NULL"))[[2]])
    expect_identical(
      as.character(names(ours)[seq_along(theirs)]), as.character(names(theirs)), label = name
    )
    kept <- setdiff(names(Filter(Negate(rlang::is_missing), theirs)), new_defaults[[name]])
    for (arg in kept) expect_identical(deparse(ours[[arg]]), deparse(theirs[[arg]]), label = name)
  }
})
