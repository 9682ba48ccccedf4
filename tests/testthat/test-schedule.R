rates_of <- function(schedule, steps) {
  record <- recorder("learning_rate")
  input <- input_fn(list(wt = 0, hp = 0, mpg = 0), c("wt", "hp"), "mpg", 1, num_epochs = steps)
  train(cars_model(optimizer_sgd(schedule)), input, hooks = record$hook)
  unlist(record$results())
}

test_that("schedules give TensorFlow's rates", {
  cases <- read_reference()$schedules
  expect_length(cases, 14)
  for (case in cases) {
    arguments <- case$arguments
    names(arguments) <- sub("^learning_rate$", "initial_learning_rate", names(arguments))
    if (case$schedule == "natural_exp_decay") arguments$decay_rate <- exp(-arguments$decay_rate)
    name <- switch(case$schedule,
      natural_exp_decay = "exponential_decay", piecewise_constant = "piecewise_constant_decay",
      case$schedule
    )
    schedule <- do.call(paste0("learning_rate_schedule_", name), arguments)
    expect_close(rates_of(schedule, 27), case$rates, info = case$schedule)
  }
})

test_that("a warm-up rises in a line before the cosine falls", {
  schedule <- learning_rate_schedule_cosine_decay(0, 4, warmup_target = 1, warmup_steps = 2)
  expect_close(rates_of(schedule, 8), c(0, 0.5, (1 + cos(pi * 0:4 / 4)) / 2, 0))
})

test_that("a single boundary works", {
  schedule <- learning_rate_schedule_piecewise_constant_decay(1L, c(0.5, 0.25))
  expect_equal(rates_of(schedule, 3), c(0.5, 0.5, 0.25))
})

test_that("bad settings are named", {
  expect_refused(learning_rate_schedule_exponential_decay(0.1, 0, 0.5), "`decay_steps`")
  expect_refused(learning_rate_schedule_cosine_decay_restarts(0.1, 0), "`first_decay_steps`")
  expect_refused(learning_rate_schedule_cosine_decay(0.1, 5, warmup_steps = 2), "needs both")
  expect_refused(learning_rate_schedule_piecewise_constant_decay(2:1, 1:3), "`boundaries`")
  expect_refused(learning_rate_schedule_piecewise_constant_decay(1:2, 1:2), "`values`")
})
