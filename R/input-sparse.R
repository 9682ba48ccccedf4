# Sparse matrices as data. The columns that a formula or a model names are taken out one by one. All
# the others stay together as one sparse feature, which the engine reads as ids with weights.

sparse_key <- "(sparse)"

is_sparse <- function(x) isS4(x) && inherits(x, "sparseMatrix")

as_compressed <- function(x) {
  if (inherits(x, "dgCMatrix")) return(x)
  methods::as(methods::as(methods::as(x, "CsparseMatrix"), "generalMatrix"), "dMatrix")
}

sparse_names <- function(x, arg) {
  names <- colnames(x) %||% abort_argument("A matrix given as {.arg {arg}} needs column names.")
  repeated <- unique(names[duplicated(names)])
  if (length(repeated) > 0) abort_data("There are several columns called {.var {repeated}}.")
  as_utf8(names)
}

# Returns the columns of a compressed matrix that have these `names`, as a list of plain vectors.
dense_columns <- function(x, names) {
  places <- stats::setNames(match(names, as_utf8(colnames(x))), names)
  lapply(places[!is.na(places)], function(j) {
    entries <- x@p[[j]] + seq_len(x@p[[j + 1]] - x@p[[j]])
    replace(numeric(nrow(x)), x@i[entries] + 1L, x@x[entries])
  })
}

# Returns the table that a formula reads. `also` are other columns to take out of the matrix.
formula_table <- function(formula, x, also = NULL) {
  x <- as_compressed(x)
  names <- sparse_names(x, "data")
  named <- names %in% as_utf8(c(all.vars(formula), also))
  has_rest <- "." %in% all.vars(formula[[length(formula)]]) && !all(named)
  rest <- if (has_rest) list(if (any(named)) x[, !named, drop = FALSE] else x)
  c(dense_columns(x, names[named]), stats::setNames(as.list(rest), sparse_key[has_rest]))
}

# Returns new data as a table that has a model's `keys`, or what its terms make them from.
sparse_table <- function(data, keys, blueprint, arg) {
  wanted <- blueprint$features[[sparse_key]]$names[sparse_key %in% keys]
  if (is_dataset(data)) abort_argument("A model of a sparse matrix can't read a dataset.")
  if (!is_sparse(data)) {
    table <- if (is.matrix(data)) matrix_columns(data, arg) else as.list(data)
    if (sparse_key %in% names(table)) return(table)
    columns <- as_plain_columns(select_columns(wanted, table, arg))
    rest <- do.call(cbind, Map(as_numbers, columns, wanted))
    table[[sparse_key]] <- as_compressed(Matrix::Matrix(rest + 0, sparse = TRUE))
    return(table)
  }
  data <- as_compressed(data)
  names <- sparse_names(data, arg)
  table <- dense_columns(data, unique(c(keys, unlist(lapply(blueprint$terms, `[[`, "columns")))))
  places <- match(as_utf8(as.character(wanted)), names)
  if (anyNA(places)) abort_no_column(wanted[is.na(places)], names)
  if (length(places) > 0) table[[sparse_key]] <- data[, places, drop = FALSE]
  table
}

# Gives an input those `keys` that are still inside its sparse feature.
with_sparse_columns <- function(input, keys) {
  rest <- input$features[[sparse_key]]
  if (is.null(rest)) return(input)
  input$features <- c(input$features, dense_columns(rest, setdiff(keys, names(input$features))))
  input
}

# Returns the `ids` and the `values` of each row's entries, as ragged columns.
sparse_rows <- function(x, scale = NULL) {
  by_row <- Matrix::t(x)
  counts <- diff(by_row@p)
  values <- if (is.null(scale)) by_row@x else by_row@x / scale[by_row@i + 1L]
  list(
    ids = as_ragged(by_row@i, counts, max(counts, 1), -1L),
    values = as_ragged(values, counts, max(counts, 1), 0)
  )
}

# Dividing by a power of 2 brings each column's largest value near 1, and loses no digit.
sparse_scales <- function(x) {
  sizes <- abs(x@x)
  sizes[!is.finite(sizes)] <- 0
  rising <- order(sizes)
  largest <- replace(numeric(ncol(x)), rep(seq_len(ncol(x)), diff(x@p))[rising], sizes[rising])
  2^ceiling(log2(ifelse(largest > 0, largest, 1)))
}

sparse_column <- function(scales) {
  ids <- new_feature_column(
    "identity", sparse_key, key = sparse_key, num_buckets = length(scales), default_value = NULL
  )
  new_feature_column(
    "weighted", "sparse", column = ids, key = sparse_key, dtype = "float32", scale = scales
  )
}

# A model that was fitted on a matrix with `count` unnamed columns takes them by position.
with_positional_names <- function(x, count, arg) {
  is_unnamed <- (is.matrix(x) || is_sparse(x)) && is.null(colnames(x))
  if (is.null(count) || !is_unnamed) return(x)
  if (ncol(x) != count) {
    abort_data("{.arg {arg}} has {ncol(x)} column{?s}, but the model was fitted on {count}.")
  }
  `colnames<-`(x, paste0("V", seq_len(count)))
}
