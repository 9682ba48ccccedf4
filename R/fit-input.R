# The input that fit() learns from. It has no row of weight 0, and its order does not matter: a
# small dataset becomes a table, and a large one is shuffled into temporary files.

# The files last until `frame` exits.
fitting_input <- function(model, table, validation, config, seed, frame = parent.frame()) {
  formula <- table$formula
  key <- model$weight_column$key
  data <- table_data(table, c(model$keys, key, model$fold_keys))
  all_columns <- if (is_dataset(data)) data$.sample$data else as.list(data)
  codes <- formula_codes(formula, all_columns, with_response = TRUE)
  read <- lapply(c(codes$features, codes$response), function(code) {
    if (is.symbol(code)) return(as.character(code))
    columns_read_by(code, all_columns, environment(formula))
  })
  read <- c(unlist(read, use.names = FALSE), if (rlang::quo_is_null(table$weights)) key)
  read <- c(read, unname(model$fold_keys))
  first <- select_columns(read, all_columns, "data")
  rows <- if (is_dataset(data)) {
    gather_rows(data, names(first), key, table, validation, config, seed, frame)
  } else {
    table_rows(first, key, table)
  }
  has_subset <- !rlang::quo_is_null(table$subset)
  if (rows$chunk$rows == 0) {
    if (NROW(first[[1]]) == 0) abort_data("The input has no rows.")
    if (has_subset) abort_data("{.arg subset} leaves no row to learn from.")
    abort_data("Every row has a weight of 0.")
  }
  chosen <- rows$chunk$data
  # As in lm(), terms such as poly() learn from all the rows, before any subset is taken.
  learns_from_all <- has_subset && !is_dataset(data)
  parts <- formula_columns(formula, if (learns_from_all) first else chosen, codes = codes)
  if (learns_from_all) parts <- parts_on_subset(parts, chosen)
  parts$features[key] <- chosen[key]
  input <- new_input(parts$features, parts$response)
  input[c("terms", "variables")] <- parts[c("terms", "variables")]
  input$fold_columns <- chosen[model$fold_keys]
  input <- with_calendar_parts(input, model, chosen)
  if (is.null(rows$spool)) return(replace(input, "places", list(if (!is.null(rows$dataset)) rows)))
  input$stream <- c(rows, shuffle_buffer = 1e6, total_rows = sum(rows$spool$rows))
  survey_stream(input, learns_levels = TRUE, has_classes = model$response$has_classes)
}

parts_on_subset <- function(parts, data) {
  terms <- if (!is.null(parts$terms)) lapply(parts$terms, with_part_levels, data)
  columns <- function(old) table_columns(as.character(names(old)), data, terms, "data", TRUE)
  response <- lapply(columns(parts$response), function(x) if (is.factor(x)) droplevels(x) else x)
  list(
    features = columns(parts$features), response = response, terms = terms,
    variables = data[names(parts$variables)]
  )
}

# Returns a `chunk` of the rows, and a `dataset` that can name them if they have moved.
table_rows <- function(data, key, table) {
  count <- common_rows(data)
  whole <- list(data = data, rows = count, files = seq_len(count), lines = seq_len(count))
  chunk <- without_zero_weights(chosen_rows(whole, table), key)
  name_place <- function(file, line) paste("row", format(line, scientific = FALSE))
  list(
    chunk = chunk,
    dataset = if (!identical(chunk$lines, whole$lines)) list(.name_place = name_place)
  )
}

without_zero_weights <- function(chunk, key) {
  weights <- if (!is.null(key)) as_plain_columns(chunk$data[key])[[1]]
  if (!is.numeric(weights) && !is.logical(weights) && !is.raw(weights)) return(chunk)
  is_zero <- rowSums(as.matrix(is.na(weights) | weights != 0)) == 0
  if (any(is_zero)) chunk_rows(chunk, which(!is_zero)) else chunk
}

count_values <- function(chunk) {
  sum(vapply(chunk$data, function(x) if (is.list(x)) sum(lengths(x), length(x)) else length(x), 0))
}

# Returns all the rows as one `chunk` if they are few. Otherwise the chunk is the first of the
# shuffled `dataset`, whose files the `spool` lists.
gather_rows <- function(dataset, columns, key, table, validation, config, seed, frame) {
  others <- intersect(
    c(all.vars(table$weights), all.vars(table$subset)), names(dataset$.sample$data)
  )
  read <- function(visit) {
    each_chunk(dataset, union(columns, others), function(chunk) {
      chunk <- without_zero_weights(chosen_rows(chunk, table), key)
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
