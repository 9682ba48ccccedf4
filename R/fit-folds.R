# The folds of an ensemble. Each has the numbers of its `training` rows and of those `held_out`.

make_folds <- function(model, input, seed) {
  rows <- input$rows
  count <- min(max(1e5 %/% rows, 1), 5)
  share <- if (count > 1) 0.2 else max(1e4 / rows, 0.05)
  columns <- Map(fold_column, input$fold_columns, model$fold_keys, names(model$fold_keys))
  names(columns) <- names(model$fold_keys)
  if (rows < 5) abort_data("An ensemble needs at least 5 rows, but the data has {rows}.")
  folds <- if (is.null(columns[["time"]])) {
    fold_of <- if (is.null(columns[["groups"]])) {
      order <- shuffled_by_class(model, input, seed)
      # Each round of so many rows gives one to every fold.
      replace(integer(rows), order, (seq_len(rows) - 1) %% round(1 / share) + 1)
    } else {
      deal_groups(columns$groups, round(1 / share), seed)
    }
    lapply(seq_len(count), function(i) {
      list(training = which(fold_of != i), held_out = which(fold_of == i))
    })
  } else {
    later_folds(columns$time, columns[["groups"]], count, min(share, 0.08))
  }
  folds <- Filter(function(fold) all(lengths(fold) > 0), folds)
  if (length(folds) > 0) return(folds)
  abort_data("The rows have too few distinct values of {.var {model$fold_keys}} to hold any out.")
}

# Returns the times as numbers, or the groups as ids from 1.
fold_column <- function(x, key, arg) {
  x <- as_plain_columns(stats::setNames(list(x), key))[[1]]
  if (inherits(x, "POSIXlt")) x <- as.POSIXct(x)
  is_usable <- is.atomic(x) && NCOL(x) == 1 && (arg == "groups" || !holds_labels(x))
  if (!is_usable) {
    abort_data("{.arg {arg}} needs one {if (arg == 'time') 'number, date or time' else 'value'} for
                each row, which {.var {key}} does not have.")
  }
  row <- first_bad_row(is.na(x))
  if (!is.na(row)) abort_data("The {.arg {arg}} column {.var {key}} is missing in {name_row(row)}.")
  if (arg == "time") return(as.double(x))
  words <- category_text(x)
  match(words, unique(words))
}

# Returns each row's fold. The largest groups go first, each to the fold that has the fewest rows.
deal_groups <- function(groups, count, seed) {
  sizes <- tabulate(groups)
  filled <- numeric(count)
  fold_of <- integer(length(sizes))
  for (group in order(-sizes, uniform_numbers(length(sizes), seed))) {
    fold <- fold_of[[group]] <- which.min(filled)
    filled[[fold]] <- filled[[fold]] + sizes[[group]]
  }
  fold_of[groups]
}

# Each of the last stretches of time has about this `share` of the rows.
later_folds <- function(times, groups, count, share) {
  starts <- if (is.null(groups)) times else stats::ave(times, groups, FUN = min)
  sorted <- sort(starts)
  cuts <- sorted[floor(length(sorted) * (1 - count:1 * share)) + 1]
  cuts <- c(unique(pmax(cuts, sorted[sorted > sorted[[1]]][1])), Inf)
  lapply(seq_len(length(cuts) - 1), function(i) {
    list(
      training = which(times < cuts[[i]]),
      held_out = which(starts >= cuts[[i]] & starts < cuts[[i + 1]])
    )
  })
}
