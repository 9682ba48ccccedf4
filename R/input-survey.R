# First passes over a stream, for what its first rows can't tell.

# Calls `visit(window)` with the input on each chunk in turn, and returns the number of rows.
scan_stream <- function(input, purpose, visit = function(window) NULL) {
  dataset <- input$stream$dataset
  # The first rows may be all that there are.
  if (dataset$.sample$rows == sample_size$rows) inform_user("Reading the data once, to {purpose}.")
  rows <- 0
  each_chunk(dataset, stream_columns(input), function(chunk) {
    rows <<- rows + chunk$rows
    visit(input_on(input, chunk))
    TRUE
  })
  rows
}

count_rows <- function(input) {
  if (!is.null(input[["chosen"]])) return(length(input$chosen))
  if (!is_stream(input)) return(input$rows)
  input$stream$total_rows %||% scan_stream(input, "count its rows")
}

# Adds to the first rows one with each later value that the model must know of beforehand: each
# length of a list column and, if it `learns_levels`, each label of the response and level of a
# factor that a formula computes. With `has_classes`, the response's numbers are labels too.
survey_stream <- function(input, learns_levels, has_classes = FALSE, knows_response = FALSE) {
  if (isTRUE(input$stream$is_surveyed)) return(input)
  parts <- function(input) c(input$features, input$response)
  is_response <- rep(c(FALSE, TRUE), lengths(input[c("features", "response")]))
  is_computed <- names(parts(input)) %in% names(input$terms)
  is_labelled <- learns_levels & (
    (is_computed & vapply(parts(input), is.factor, NA)) |
      (is_response & !knows_response & (has_classes | vapply(parts(input), is.character, NA)))
  )
  is_surveyed <- is_labelled | vapply(parts(input), is_list_column, NA)
  labels_of <- function(input) if (learns_levels) interaction_labels(input)
  if (!any(is_surveyed) && length(labels_of(input)) == 0) return(input)

  values_of <- function(input) {
    values <- c(parts(input)[is_surveyed], labels_of(input))
    lapply(values, function(x) if (is.list(x)) lengths(x) else as.character(x))
  }
  seen <- lapply(values_of(input), unique)
  first <- input$stream$chunk
  first$data <- first$data[stream_columns(input)]
  chunks <- list(first)
  purpose <- paste("see all of", toString(paste0("`", names(seen), "`"), width = 60))
  unwarned <- function(code) suppressWarnings(code, "tenterhook_unknown_values")
  total_rows <- unwarned(scan_stream(input, purpose, function(window) {
    values <- values_of(window)
    is_new <- Map(function(x, known) !duplicated(x) & !x %in% known, values, seen)
    seen <<- Map(function(known, x, new) c(known, x[new]), seen, values, is_new)
    check_few_values(seen)
    rows <- sort(unique((unlist(lapply(is_new, which)) - 1) %% window$rows + 1))
    if (length(rows) > 0) chunks[[length(chunks) + 1]] <<- chunk_rows(window$stream$chunk, rows)
  }))
  chunk <- bind_chunks(chunks)
  read <- intersect(names(input$terms), names(input$features)[learns_levels])
  input$terms[read] <- lapply(input$terms[read], with_part_levels, chunk$data)
  input <- input_on(input, chunk)
  input$stream[c("is_surveyed", "total_rows")] <- list(TRUE, total_rows)
  input
}

check_few_values <- function(seen) {
  most <- 1e5
  name <- names(seen)[lengths(seen) > most][1]
  if (is.na(name)) return(invisible())
  abort_as("resource_exhausted", "{.var {name}} has more than {format_count(most)} classes.")
}
