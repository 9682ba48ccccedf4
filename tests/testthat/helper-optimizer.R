read_reference <- function() {
  testthat::skip_if_not_installed("jsonlite")
  path <- testthat::test_path("fixtures", "optimizers.json")
  jsonlite::fromJSON(path, simplifyDataFrame = FALSE, simplifyMatrix = FALSE)
}

two_columns <- function(values) matrix(values, ncol = 2, byrow = TRUE)

# Applies each gradient in turn, through a loss that is linear in the variable. Gives the variable
# after each step, and the slots after the last.
descend <- function(optimizer, initial, gradients, slots = character()) {
  is_sparse <- !is.null(gradients[[1]]$indices)
  graph <- new_graph()
  step <- with_graph(graph, {
    w <- variable(two_columns(initial), name = "w")
    used <- if (is_sparse) op_gather(w, placeholder("int32", NA, "indices")) else w
    minimize(optimizer, sum(used * placeholder(shape = c(NA, 2), name = "values")))
  })
  session <- new_session(graph)
  path <- lapply(gradients, function(gradient) {
    gradient$values <- two_columns(gradient$values)
    session$run(list(w, step), gradient)[[1]]
  })
  list(path = path, slots = lapply(slots, function(slot) session$run(paste0("w/", slot))))
}
