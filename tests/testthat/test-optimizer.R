reference_optimizer <- function(case) {
  if (case$api == "v1" && case$by_name) return(as_optimizer(case$name, 0.2))
  arguments <- case$arguments
  names(arguments) <- sub("^beta([12])", "beta_\\1", sub("^use_", "", names(arguments)))
  kind <- if (case$name == "Momentum") "sgd" else tolower(case$name)
  if (case$api == "v1" && kind == "rmsprop") arguments$epsilon <- 1e-10
  optimizer <- do.call(paste0("optimizer_", kind), arguments)
  if (case$api == "v1") as_tf1_optimizer(optimizer) else optimizer
}

# The engine's name for each of the reference's slots.
slot_names <- function(case) {
  if (length(case$slots) == 0) return(character())
  switch(tolower(case$name),
    sgd = , momentum = c(momentum = "Momentum"),
    adagrad = c(accumulator = "Adagrad"),
    adam = c(m = "Adam", v = "Adam_1"),
    ftrl = stats::setNames(c("Ftrl", "Ftrl_1"), names(case$slots)),
    rmsprop = {
      slots <- intersect(c("rms", "mg", "momentum"), names(case$slots))
      stats::setNames(c("RMSProp", "RMSProp_1", "RMSProp_2")[seq_along(slots)], slots)
    }
  )
}

test_that("optimizers follow TensorFlow's trajectories", {
  reference <- read_reference()
  # Keras decays the slots of unused rows here. The engine never does.
  differs <- function(case) {
    case$api == "v2" && tolower(case$name) == "rmsprop" && case$gradients == "sparse" &&
      is.null(case$arguments$momentum)
  }
  cases <- Filter(Negate(differs), reference$trajectories)
  expect_length(cases, 54)
  for (case in cases) {
    label <- paste(case$api, case$name, case$gradients, toString(names(case$arguments)))
    slots <- slot_names(case)
    got <- descend(reference_optimizer(case), reference$initial, reference[[case$gradients]], slots)
    expect_close(got$path, lapply(case$variable, two_columns), 2e-5, info = label)
    for (slot in names(slots)) {
      expect_close(got$slots[[slot]], two_columns(case$slots[[slot]]), 2e-5, info = label)
    }
  }
})

# The weights after `update(w, g, t)` has been applied for each gradient. Only the rows in a sparse
# gradient are passed to it, as `rows`.
replay <- function(reference, kind, update) {
  w <- two_columns(reference$initial)
  for (t in seq_along(reference[[kind]])) {
    gradient <- reference[[kind]][[t]]
    ids <- (gradient$indices %||% 0:4) + 1
    rows <- sort(unique(ids))
    g <- unname(rowsum(two_columns(gradient$values), ids))
    w[rows, ] <- update(w[rows, , drop = FALSE], g, t, rows)
  }
  w
}

expect_replays <- function(optimizer, update, kind = "dense") {
  reference <- read_reference()
  got <- descend(optimizer, reference$initial, reference[[kind]])$path[[5]]
  expect_close(got, replay(reference, kind, update))
}

plain_adam <- function(decay = 0, amsgrad = FALSE) {
  m <- v <- peak <- matrix(0, 5, 2)
  function(w, g, t, rows) {
    m[rows, ] <<- 0.9 * m[rows, ] + 0.1 * g
    v[rows, ] <<- 0.5 * v[rows, ] + 0.5 * g^2
    peak <<- if (amsgrad) pmax(peak, v) else v
    rate <- 0.1 * sqrt(1 - 0.5^t) / (1 - 0.9^t)
    w * (1 - 0.1 * decay) - rate * m[rows, ] / (sqrt(peak[rows, ]) + 1e-7)
  }
}

test_that("the variants of Adam follow their definitions", {
  expect_replays(optimizer_adam_w(0.1, 0.3, beta_2 = 0.5), plain_adam(decay = 0.3))
  expect_replays(optimizer_adam(0.1, beta_2 = 0.5, amsgrad = TRUE), plain_adam(amsgrad = TRUE))
  expect_replays(optimizer_adam(0.1, beta_2 = 0.5, lazy = TRUE), plain_adam(), "sparse")
})

test_that("Adadelta and RMSProp follow their definitions, and decay only the rows used", {
  for (kind in c("dense", "sparse")) {
    squares <- moves <- matrix(0, 5, 2)
    expect_replays(optimizer_adadelta(0.5, 0.9, 0.01), kind = kind, function(w, g, t, rows) {
      squares[rows, ] <<- 0.9 * squares[rows, ] + 0.1 * g^2
      move <- g * sqrt(moves[rows, ] + 0.01) / sqrt(squares[rows, ] + 0.01)
      moves[rows, ] <<- 0.9 * moves[rows, ] + 0.1 * move^2
      w - 0.5 * move
    })
    squares <- matrix(0, 5, 2)
    expect_replays(optimizer_rmsprop(0.1), kind = kind, function(w, g, t, rows) {
      squares[rows, ] <<- 0.9 * squares[rows, ] + 0.1 * g^2
      w - 0.1 * g / (sqrt(squares[rows, ]) + 1e-7)
    })
  }
})

test_that("clipping limits each element, each variable or all together", {
  step_of <- function(...) {
    -unlist(compute({
      a <- variable(c(0, 0))
      b <- variable(0)
      list(a, b, minimize(optimizer_sgd(1, ...), sum(a * c(3, -4)) + 12 * b))
    }))
  }
  expect_close(step_of(clipvalue = 3.5), c(3, -3.5, 3.5))
  expect_close(step_of(clipnorm = 6), c(3, -4, 6))
  expect_close(step_of(clipnorm = 1), c(0.6, -0.8, 1))
  expect_close(step_of(global_clipnorm = 6.5), c(1.5, -2, 6))
  expect_close(step_of(global_clipnorm = 20), c(3, -4, 12))
})

test_that("a sparse gradient's repeated rows are summed before clipping", {
  expect_replays(optimizer_sgd(1, clipnorm = 1), kind = "sparse", function(w, g, t, rows) {
    w - g / max(1, sqrt(sum(g^2)))
  })
})

test_that("minimize() moves only the variables asked for, and not the global step", {
  got <- compute({
    a <- variable(1)
    b <- variable(1)
    list(a, b, global_step(), minimize(optimizer_sgd(0.5), a * b, var_list = a))
  })
  expect_equal(got, list(0.5, 1, 0, NULL))
})

test_that("bad settings are named", {
  expect_refused(optimizer_sgd(-1), "`learning_rate`")
  expect_refused(optimizer_sgd(nesterov = TRUE), "`momentum`")
  expect_refused(optimizer_adam(beta_1 = 1), "`beta_1`")
  expect_refused(optimizer_ftrl(0), "`learning_rate`")
  expect_refused(optimizer_adam(clipnorm = 1, clipvalue = 1), "only one")
  expect_refused(in_graph(minimize(optimizer_adam, variable(1))), "forget to call it")
  expect_refused(in_graph(minimize(optimizer_adam(), constant(1))), "variable")
})

test_that("recipes print their settings", {
  expect_snapshot({
    optimizer_adam(learning_rate_schedule_cosine_decay(0.1, 100), clipnorm = 1)
    learning_rate_schedule_piecewise_constant_decay(c(10, 20), c(0.1, 0.01, 0.001))
    initializer_he_normal(seed = 1)
    regularizer_l2()
  })
})
