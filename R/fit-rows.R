# The rows that fit() is given: as `x` and `y`, with `weights`, or in a `subset`. Together with the
# `formula` and the `data`, these make a `table`, which a fitted model remembers for the session.

weights_key <- "(weights)"

table_of_xy <- function(x, y) {
  is_matrix <- is.matrix(x) || is_sparse(x)
  check_that(x, is_matrix || is.data.frame(x), "a data frame, a matrix or a sparse matrix", "x")
  if (is.data.frame(y)) y <- if (ncol(y) == 1) y[[1]] else as.matrix(y)
  check_that(y, is.atomic(y) && !is.null(y), "a vector, a factor or a matrix", "y")
  if (NROW(y) != nrow(x)) abort_data("{.arg y} has {NROW(y)} row{?s}, but {.arg x} has {nrow(x)}.")
  unnamed_columns <- if (is_matrix && is.null(colnames(x))) ncol(x)
  x <- with_positional_names(x, unnamed_columns, "x")
  name <- utils::tail(make.unique(c(colnames(x), "y")), 1)
  formula <- rlang::new_formula(as.symbol(name), quote(.), baseenv())
  data <- if (is_sparse(x)) formula_table(formula, x) else if (is_matrix) matrix_columns(x, "x")
  data <- data %||% as.list(x)
  data[[name]] <- y
  list(formula = formula, data = data, unnamed_columns = unnamed_columns)
}

# Returns the table's data as a list of columns or a dataset.
table_data <- function(table, also = NULL) {
  data <- table$data
  if (is.matrix(data)) return(matrix_columns(data, "data"))
  if (is_sparse(data)) {
    return(
      formula_table(table$formula, data, c(also, all.vars(table$weights), all.vars(table$subset)))
    )
  }
  check_that(
    data, is.list(data) || is_dataset(data), "a data frame, a list, a matrix or a dataset", "data"
  )
  data
}

with_fit_weights <- function(model, weights) {
  if (rlang::quo_is_null(weights)) return(model)
  if (is.null(model$origin)) {
    abort_argument("A model function can't take {.arg weights}. Give it a feature that holds them.")
  }
  if (!is.null(model$weight_column)) {
    abort_argument("Give {.arg weights} or the model's {.arg weight_column}, not both.")
  }
  replace(model, "weight_column", list(as_weight_column(weights_key)))
}

has_fit_weights <- function(model) "weight_column" %in% model$origin$chosen

evaluate_in_rows <- function(quosure, data, arg) {
  used <- as.list(data)[names(data) %in% all.vars(quosure)]
  tryCatch(rlang::eval_tidy(quosure, used), error = function(error) {
    abort_as("invalid_argument", "Can't compute {.arg {arg}}.", parent = error)
  })
}

# Returns the `weights` and the `subset` of a table, for the rows of some `data`.
row_values <- function(table, data) {
  list(
    weights = evaluate_in_rows(table$weights, data, "weights"),
    subset = evaluate_in_rows(table$subset, data, "subset")
  )
}

# Unless the data is a dataset, those two are computed once, since they may be random or change
# later.
with_row_values <- function(table) {
  is_plain <- rlang::quo_is_null(table$weights) && rlang::quo_is_null(table$subset)
  if (!is_plain && !is_dataset(table$data)) table$values <- row_values(table, table_data(table))
  table
}

# Returns a chunk with the table's weights among its columns, and with only the rows of its subset.
chosen_rows <- function(chunk, table) {
  is_whole <- !is_dataset(table$data)
  values <- if (is_whole) table$values else row_values(table, chunk$data)
  if (!rlang::quo_is_null(table$weights)) {
    weights <- values$weights %||% rep(1, chunk$rows)
    weights <- as_plain_columns(list(weights = weights))[[1]]
    is_valid <- (is.numeric(weights) || is.logical(weights)) && length(weights) == chunk$rows
    check_that(weights, is_valid, "a number for each row", "weights")
    chunk$data[[weights_key]] <- as.double(weights)
  }
  subset <- values$subset
  if (is.null(subset)) return(chunk)
  is_flags <- is.logical(subset) && length(subset) == chunk$rows
  is_places <- is_whole && are_whole(subset) && all(abs(subset) <= chunk$rows) &&
    (all(subset >= 0) || all(subset <= 0))
  what <- if (is_whole) "a flag for each row, or numbers of rows" else "a flag for each row"
  check_that(subset, is_flags || is_places, what, "subset")
  chunk_rows(chunk, if (is_flags) which(subset) else seq_len(chunk$rows)[subset])
}

# The weights' cache is never saved, and is emptied when they change.
remember_fitting <- function(object, arguments) {
  cache <- .Call(cpp_weights_cache, weights_of(object))
  cache[["(fitting)"]] <- arguments
}

fitting_arguments <- function(object, generic) {
  check_trained(object)
  .Call(cpp_weights_cache, weights_of(object))[["(fitting)"]] %||% abort_as("unavailable", c(
    "{.fn {generic}} needs the data that {.fn fit} was given, which this model does not have.",
    i = "A model keeps it only until it is saved or trained on. Use {.fn augment} or {.fn fit} with
         the data."
  ))
}

# Returns the input of the rows that a model was fitted on, with those of weight 0 too.
fitted_rows <- function(object, generic) {
  table <- fitting_arguments(object, generic)
  state <- state_of(object)
  if (is_dataset(table$data) || is.null(state$model$origin)) {
    abort_as("unavailable", c(
      "{.fn {generic}} needs a canned model that was fitted on a table.",
      i = "Use {.fn predict} or {.fn evaluate} with the data."
    ))
  }
  data <- as.list(table_data(table, c(state$model$keys, state$model$weight_column$key)))
  keys <- unique(c(state$model$keys, state$model$weight_column$key))
  response <- state$blueprint$labels$keys
  terms <- state$blueprint$terms
  read <- unlist(lapply(c(keys, response), function(key) terms[[key]]$columns %||% key))
  columns <- data[intersect(names(data), read)]
  chunk <- chosen_rows(list(data = columns, rows = common_rows(columns)), table)
  suppressWarnings(
    table_input(chunk$data, keys, response, terms, "data"), "tenterhook_unknown_values"
  )
}
