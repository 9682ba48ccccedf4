# tools/check-live.sh tests the page itself, in a browser.

# Sets a viewer, and returns functions that give the `pages` that it was asked to show and the
# `data` of the last one.
local_viewer <- function(frame = parent.frame()) {
  skip_if_not(nzchar(chart_library()), "dygraphs is not installed")
  pages <- character()
  withr::local_options(viewer = function(url) pages <<- c(pages, url), .local_envir = frame)
  data <- function() {
    script <- readLines(file.path(dirname(pages[[length(pages)]]), "data.js"), encoding = "UTF-8")
    jsonlite::parse_json(sub("^showRun[(](.*)[)];$", "\\1", script))
  }
  list(pages = function() pages, data = data)
}

test_that("the viewer gets one page, which has the run's series and changes no weight", {
  viewer <- local_viewer()
  panels <- local_panel_count()
  models <- replicate(2, simplify = FALSE, {
    iris_model(optimizer = optimizer_adam(0.05), config = run_config(tf_random_seed = 1))
  })
  name <- '<b>x</b> "\u00e9" {1}'
  history <- watched_run(name, models[[1]], view_metrics = TRUE)
  watched_run(name, models[[2]])
  expect_identical(variable_value(models[[1]]), variable_value(models[[2]]))
  expect_length(viewer$pages(), 1)
  expect_identical(panels(), 0)
  files <- list.files(dirname(viewer$pages()))
  expect_setequal(files, c("index.html", "live.js", "dygraph-combined.js", "data.js"))
  data <- viewer$data()
  expect_true(data$isOver)
  expect_equal(data$mark, history$kept_step)
  expect_identical(
    vapply(data$panels, `[[`, "", "name"), c("loss", "accuracy", "learning_rate", name)
  )
  expect_close(unlist(data$panels[[1]]$lines[[3]]$y), history$evaluations$average_loss)
})

test_that("the page follows a run, and says how it failed", {
  viewer <- local_viewer()
  # The view is due on the first step, after this hook.
  look <- at_step(2, function(context) {
    expect_match(viewer$data()$progress, "^Step 1 of 100,000, .* left$")
    expect_false(viewer$data()$isOver)
    stop("enough")
  })
  expect_error(
    train(cars_model(), cars_input(NULL), steps = 1e5, hooks = look, view_metrics = TRUE), "enough"
  )
  expect_match(viewer$data()$progress, "^Stopped after 2 steps and .*: error$")
})

test_that("the page's data does not grow with the run", {
  history <- train(cars_model(), cars_input(NULL), steps = 5000, hooks = hook_history_saver(1))
  lines <- page_data(history, list(), "")$panels[[1]]$lines
  expect_identical(vapply(lines, function(line) length(line$x), 0L), c(300L, 300L))
  expect_equal(range(lines[[2]]$x), c(1, 5000))
})

test_that("updates get only their share of the time, however slow they are", {
  for (cost in c(0.05, 5)) {
    now <- 0
    updates <- 0
    update <- within_share(clock = function() now, function() {
      now <<- now + cost
      updates <<- updates + 1
    })
    while (now < 5000) {
      now <- now + 0.5
      update()
    }
    expect_lte(abs(updates * cost - 0.02 * now), cost + 0.2)
  }
})

test_that("a failure to draw is told once, and never fails the run", {
  local_viewer()
  withr::local_options(warn = 2, viewer = function(url) {
    warning("The viewer is failing.")
    stop("The {viewer} has failed.")
  })
  messages <- capture_messages(history <- train(cars_model(), cars_input(), view_metrics = TRUE))
  expect_length(messages, 1)
  expect_match(messages, "The {viewer} has failed.", fixed = TRUE)
  expect_identical(history$steps_run, 4)
})

test_that("a script or a document gets only the final plot", {
  withr::local_pdf(NULL)
  panels <- local_panel_count()
  train(cars_model(), cars_input(), view_metrics = TRUE)
  expect_identical(panels(), 1)
  withr::local_options(rlang_interactive = TRUE, viewer = function(url) stop("not here"))
  for (option in c("knitr.in.progress", "rstudio.notebook.executing")) {
    withr::with_options(stats::setNames(list(TRUE), option), {
      expect_silent(train(cars_model(), cars_input(), view_metrics = TRUE))
    })
  }
  expect_identical(panels(), 3)
})
