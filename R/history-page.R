# The live page. Its files are those of inst/live, in a folder of tempdir(), where IDEs can show
# them. The page keeps loading `data.js` as a script, which works with no server.

chart_library <- function() {
  system.file("htmlwidgets", "lib", "dygraphs", "dygraph-combined.js", package = "dygraphs")
}

# Returns a function that writes a history for the page, and opens the page on its first call.
page_display <- function(viewer, title) {
  folder <- tempfile("tenterhook-view-")
  is_open <- FALSE
  function(history, progress) {
    if (!is_open) {
      dir.create(folder)
      own <- list.files(system.file("live", package = "tenterhook"), full.names = TRUE)
      file.copy(c(own, chart_library()), folder, copy.mode = FALSE)
    }
    write_page_data(page_data(history, progress, title), folder)
    if (!is_open) {
      is_open <<- TRUE
      viewer(file.path(folder, "index.html"))
    }
    # RStudio gets the files from R's help server, which answers only while R waits.
    if (!isTRUE(progress$is_over)) Sys.sleep(0.002)
  }
}

# The rename keeps the page from reading half a file.
write_page_data <- function(data, folder) {
  json <- jsonlite::toJSON(data, auto_unbox = TRUE, digits = NA, null = "null")
  draft <- file.path(folder, "draft.js")
  writeLines(enc2utf8(paste0("showRun(", json, ");")), draft, useBytes = TRUE)
  if (!file.rename(draft, file.path(folder, "data.js"))) {
    abort_as("io", "Can't write to {.path {folder}}.")
  }
}

# The data has the same size however long the run is.
page_data <- function(history, progress, title) {
  mark <- history_mark(history, is_running = !isTRUE(progress$is_over))
  axis <- history_axis(history)
  rates <- history[["learning_rates"]]
  panels <- choose_panels(history_series(history))
  notes <- c(
    if (length(rates) > 0) paste("learning rate:", format(rates[[length(rates)]], digits = 3)),
    if (!is.null(mark)) describe_mark(mark, axis)
  )
  list(
    title = title, progress = progress$text, share = progress$share,
    isOver = isTRUE(progress$is_over), notes = I(as.character(notes)), axis = axis,
    mark = mark$step, panels = unname(Map(page_panel, panels, names(panels)))
  )
}

page_panel <- function(panel, name) {
  line <- function(series, label = series$set, colour = series_colours[[series$set]]) {
    list(label = label, colour = colour, x = I(series$step), y = I(signif(series$value, 6)))
  }
  lines <- lapply(panel, function(series) {
    thinned <- thin_series(series, 300)
    if (!can_smooth(series)) return(list(line(thinned)))
    list(line(thinned, "batch", batch_colour), line(smooth_series(series, 300)))
  })
  list(
    name = name, isPositive = is_positive_panel(panel), suitsLog = suits_log_scale(panel),
    lines = do.call(c, lines)
  )
}
