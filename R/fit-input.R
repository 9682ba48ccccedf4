# The input that fit() learns from. It has no row of weight 0, and its order does not matter: a
# small dataset becomes a table, and a large one is shuffled into temporary files.

# The files last until `frame` exits.
fitting_input <- function(model, formula, data, validation, config, seed, frame = parent.frame()) {
  if (is.matrix(data)) data <- matrix_columns(data, "data")
  is_usable <- is.list(data) || is_dataset(data)
  check_that(data, is_usable, "a data frame, a list, a matrix or a dataset", "data")
  first <- if (is_dataset(data)) data$.sample$data else as.list(data)
  codes <- formula_codes(formula, first, with_response = TRUE)
  key <- model$weight_column$key
  read <- lapply(c(codes$features, codes$response), function(code) {
    if (is.symbol(code)) as.character(code) else columns_read_by(code, first, environment(formula))
  })
  first <- select_columns(c(unlist(read, use.names = FALSE), key), first, "data")
  rows <- if (is_dataset(data)) {
    gather_rows(data, names(first), key, validation, config, seed, frame)
  } else {
    table_rows(first, key)
  }
  if (rows$chunk$rows == 0) {
    is_empty <- NROW(first[[1]]) == 0
    abort_data(if (is_empty) "The input has no rows." else "Every row has a weight of 0.")
  }
  parts <- formula_columns(formula, rows$chunk$data, codes = codes)
  parts$features[key] <- rows$chunk$data[key]
  input <- new_input(parts$features, parts$response)
  input[c("terms", "variables")] <- parts[c("terms", "variables")]
  if (is.null(rows$spool)) return(replace(input, "places", list(if (!is.null(rows$dataset)) rows)))
  input$stream <- c(rows, shuffle_buffer = 1e6, total_rows = sum(rows$spool$rows))
  survey_stream(input, learns_levels = TRUE, has_classes = model$response$has_classes)
}

# Returns a `chunk` of the rows, and a `dataset` that can name them if they have moved.
table_rows <- function(data, key) {
  count <- common_rows(data)
  whole <- list(data = data, rows = count, files = seq_len(count), lines = seq_len(count))
  chunk <- without_zero_weights(whole, key)
  name_place <- function(file, line) paste("row", format(line, scientific = FALSE))
  list(chunk = chunk, dataset = if (chunk$rows < count) list(.name_place = name_place))
}

without_zero_weights <- function(chunk, key) {
  weights <- if (!is.null(key)) as_plain_columns(chunk$data[key])[[1]]
  if (!is.numeric(weights) && !is.logical(weights)) return(chunk)
  is_zero <- rowSums(as.matrix(is.na(weights) | weights != 0)) == 0
  if (any(is_zero)) chunk_rows(chunk, which(!is_zero)) else chunk
}

count_values <- function(chunk) {
  sum(vapply(chunk$data, function(x) if (is.list(x)) sum(lengths(x), length(x)) else length(x), 0))
}

# Returns all the rows as one `chunk` if they are few. Otherwise the chunk is the first of the
# shuffled `dataset`, whose files the `spool` lists.
gather_rows <- function(dataset, columns, key, validation, config, seed, frame) {
  read <- function(visit) {
    each_chunk(dataset, columns, function(chunk) {
      chunk <- without_zero_weights(chunk, key)
      if (chunk$rows > 0) visit(chunk)
      TRUE
    })
  }
  chunks <- list()
  rows <- values <- 0
  read(function(chunk) {
    rows <<- rows + chunk$rows
    values <<- values + count_values(chunk)
    if (values <= the$most_values_in_memory) {
      chunks[[length(chunks) + 1]] <<- chunk
    } else if (!is.null(chunks)) {
      inform_user("Reading the data twice, to shuffle it into temporary files.")
      chunks <<- NULL
    }
  })
  if (rows == 0) return(list(chunk = list(rows = 0)))
  # Ranks that share out files need some, however few the rows.
  ranks <- if (identical(config$train_distribute$shard, "files")) job_of(config)$size
  if (!is.null(chunks) && is.null(ranks)) {
    return(list(dataset = dataset, chunk = bind_chunks(chunks)))
  }
  files <- max(rows / 1e5, 2 * values / the$most_values_in_memory, ranks)
  spool <- spool_rows(read, files, validation_share(validation, rows), ranks %||% 1, seed, frame)
  spool$name_place <- dataset$.name_place
  spool$identity <- list(dataset$.identify(), seed)
  shuffled <- spooled_dataset(spool)
  list(dataset = shuffled, chunk = shuffled$.sample, spool = spool)
}
