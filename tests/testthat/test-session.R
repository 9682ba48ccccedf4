doubling_session <- function() {
  graph <- new_graph()
  with_graph(graph, {
    x <- placeholder(shape = c(NA, 2), name = "x")
    y <- op_identity(x * variable(2, name = "factor"), name = "y")
    op_identity(sum(y) + placeholder(name = "offset"), name = "total")
  })
  new_session(graph)
}

test_that("results have the nesting and names of the fetches", {
  session <- doubling_session()
  y <- session$graph$get_tensor_by_name("y")
  fetches <- list(
    a = y, b = list("factor", c = list(d = "total:0"), list()), c(e = "total", "factor")
  )
  expect_equal(
    session$run(fetches, list(x = diag(2), offset = 1)),
    list(a = 2 * diag(2), b = list(2, c = list(d = 5), list()), list(e = 5, 2))
  )
})

test_that("one named fetch keeps its name", {
  expect_equal(doubling_session()$run(c(a = "factor")), list(a = 2))
})

test_that("the batch size may change from run to run", {
  session <- doubling_session()
  for (rows in c(3, 1, 0, 40, 3)) {
    x <- matrix(seq_len(2 * rows), rows, 2)
    expect_equal(session$run("y", list(x = x)), 2 * x)
  }
})

test_that("any tensor can be fed, which cuts off what it depends on", {
  expect_equal(doubling_session()$run("total", list(y = diag(2), offset = 1)), 3)
})

test_that("assigning changes one session only, and no earlier result", {
  session <- doubling_session()
  before <- session$run("factor")
  session$assign("factor", 5)
  other <- new_session(session$graph)
  expect_equal(c(before, session$run("factor"), other$run("factor")), c(2, 5, 2))
  expect_refused(session$assign("factor", 1:2), "factor")
  expect_refused(session$assign("y", diag(2)), "variable")
})

test_that("a callable feeds its arguments in order, or by name", {
  total <- doubling_session()$make_callable("total", c(x = "x", shift = "offset"))
  expect_equal(total(diag(2), 10), 14)
  expect_equal(total(shift = 10, diag(2)), 14)
  expect_refused(total(diag(2)), "feeds 2 tensors")
  expect_refused(total(diag(2), shfit = 10), "shfit")
})

test_that("bad fetches and feeds name the cause and leave the session usable", {
  session <- doubling_session()
  expect_refused(session$run("y"), "`x`")
  expect_refused(session$run("y", list(x = diag(3))), "(3, 3)")
  expect_refused(session$run("y", list(x = "a")), "x")
  expect_refused(session$run("y", list(diag(2))), "`feed_dict`")
  expect_refused(session$run("factr"), "factor", "not_found")
  expect_refused(session$run(in_graph(constant(1))), "graph")
  expect_error(session$run(1), class = "tenterhook_invalid_argument")
  expect_equal(session$run("factor"), 2)
})

test_that("a closed session refuses to run", {
  session <- doubling_session()
  expect_snapshot({
    session$graph
    session
    session$close()
    session
  })
  session$close()
  expect_refused(session$run("factor"), "closed", "unavailable")
})

test_that("a misspelt member is an error, not NULL", {
  session <- doubling_session()
  expect_refused(session$rn("factor"), "`rn`", "not_found")
  expect_refused(session$graph$get_tensor("y"), "get_tensor_by_name", "not_found")
})
