test_that("names are made unique, scoped and found", {
  graph <- new_graph()
  with_graph(graph, {
    constant(1, name = "a")
    constant(2, name = "a")
    with_name_scope("outer", with_name_scope("inner", variable(3, name = "a")))
    try(with_name_scope("failed", stop("no")), silent = TRUE)
    constant(4, name = "b")
  })
  fetches <- list("a", "a_1:0", "outer/inner/a", graph$get_tensor_by_name("b"))
  expect_equal(new_session(graph)$run(fetches), list(1, 2, 3, 4))
  expect_refused(graph$get_tensor_by_name("outer/iner/a"), "outer/inner/a", "not_found")
})

test_that("with_graph() restores the outer graph after an error", {
  value <- compute({
    try(in_graph(stop("no")), silent = TRUE)
    constant(1)
  })
  expect_equal(value, 1)
  expect_true(executing_eagerly())
  expect_refused(with_graph(new_graph, 1), "forget to call it")
})

test_that("a finalized graph can't change", {
  graph <- new_graph()
  x <- with_graph(graph, constant(1))
  graph$finalize()
  expect_refused(x + 1, "final")
  expect_equal(new_session(graph)$run(x), 1)
})

test_that("collections keep their order", {
  values <- compute({
    add_to_collection("mine", variable(1))
    add_to_collection("mine", variable(2, trainable = FALSE))
    list(get_collection("mine"), trainable_variables(), get_collection("none"), global_step())
  })
  expect_equal(values, list(list(1, 2), list(Variable = 1), list(), 0))
})

test_that("gradients agree with finite differences", {
  set.seed(1)
  x <- random_array(3, 4)
  w <- random_array(4, 2)
  objective <- function(x, product) sum(tanh(product(x, w))^2) + mean(exp(x[, 2:3]) / max(x))
  expected <- array(vapply(seq_along(x), function(i) {
    nudge <- replace(0 * x, i, 1e-6)
    (objective(x + nudge, `%*%`) - objective(x - nudge, `%*%`)) / 2e-6
  }, numeric(1)), dim(x))
  slopes <- compute({
    tensor <- constant(x, "float64")
    gradients(objective(tensor, op_matmul), list(x = tensor, unused = constant(1)))
  })
  expect_close(slopes, list(x = expected, unused = NULL), 1e-7)
})

test_that("tensors see old values, assignments act in order, and variables show new values", {
  graph <- new_graph()
  with_graph(graph, {
    v <- variable(c(1, 2))
    change <- op_group(op_assign(v, c(10, 20)), list(op_assign_add(v, v), op_assign_sub(v, 3:4)))
    doubled <- v * 2
    reset <- global_variables_initializer()
  })
  session <- new_session(graph)
  expect_warning(results <- session$run(list(v, doubled, change)), "3 times")
  expect_equal(results, list(c(8, 18), c(2, 4), NULL))
  session$run(reset)
  expect_equal(session$run(v), c(1, 2))
  expect_refused(op_assign(v, 1:3), "(3)")
  expect_refused(op_assign(doubled, 1:2), "variable")
})

test_that("a variable's shape goes only with an initializer", {
  expect_identical(compute(variable(initializer_ones(), c(2, 1), "float64")), matrix(1, 2, 1))
  expect_refused(in_graph(variable(1, shape = 2)), "only with an initializer")
})

test_that("a graph that was saved is an error to use", {
  graph <- new_graph()
  x <- unserialize(serialize(with_graph(graph, constant(1)), NULL))
  expect_error(x + 1, class = "tenterhook_error")
  expect_error(new_session(unserialize(serialize(graph, NULL))), class = "tenterhook_error")
})
