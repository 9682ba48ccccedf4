# The network that fit() chooses for a table when no `hidden_units` are stated.

# If the response has wild values too, those of a feature may be what explains them.
network_columns <- function(data, embeds = TRUE) {
  response <- data$profiles$response
  drops_wild <- is.null(response) || is.null(moments_of(response, drops_wild = TRUE)$example)
  choose_columns(data$profiles$features, columns_for, embeds, drops_wild, data$is_solved)
}

# Returns how many numbers or ids one of those columns has.
count_inputs <- function(column) {
  leaf <- if (column$kind %in% c("indicator", "embedding")) column$column else column
  if (leaf$kind == "weighted") leaf <- leaf$column
  leaf[["num_buckets"]] %||% max(length(leaf[["vocabulary"]]), prod(leaf[["shape"]]))
}

# Returns the network's `args`, and whether it `learns_scales`.
# `columns` are from network_columns(), or NULL if the user has stated some.
# A network that `is_smooth` makes other errors than the usual one, which is what an ensemble needs.
default_network <- function(columns, data, is_smooth = FALSE) {
  width <- c(64, 96, 128)[[1 + findInterval(data$training_rows, c(2e4, 2e5))]]
  intervals <- if (is_smooth) 0 else 24
  args <- drop_null(list(
    hidden_units = rep(width, 3),
    activation_fn = if (is_smooth) "swish",
    feature_columns = if (!is.null(columns)) with_embedded_numbers(columns, data$input, intervals)
  ))
  # A scale for each input would make a sparse matrix dense.
  is_dense <- !is.null(columns) && !sparse_key %in% names(data$input$features)
  list(args = args, learns_scales = is_dense)
}

# Joins the numeric columns into one that squashes each number, and cuts it at its quantiles. A wide
# table gets fewer `intervals`, so that its first layer stays small.
with_embedded_numbers <- function(columns, input, intervals) {
  is_number <- vapply(columns, function(x) x$kind == "numeric" && length(x$shape) == 1, NA)
  numbers <- unname(columns[is_number])
  if (length(numbers) == 0) return(columns)
  intervals <- min(intervals, 600 %/% sum(vapply(numbers, `[[`, 0, "shape")))
  rows <- spread_places(input$rows, 20000)
  boundaries <- lapply(numbers, function(column) {
    if (intervals < 2) return(rep(list(numeric()), column$shape))
    x <- rows_of(input$features[[column$key]], rows)
    if (is_list_column(x)) attr(x, "width") <- column$shape
    x <- scale(matrix(as_numbers(x, column$key), length(rows)), column$center, column$scale)
    lapply(asplit(pmin(pmax(x, -1e6), 1e6), 2), squashed_quantiles, intervals)
  })
  others <- unname(columns[!is_number])
  name <- utils::tail(make.unique(c(vapply(others, `[[`, "", "name"), "numbers"), "_"), 1)
  c(others, list(new_feature_column(
    "numeric_embedding", name, keys = numbers, is_standardized = TRUE,
    boundaries = unname(unlist(boundaries, recursive = FALSE))
  )))
}

# The engine squashes in the same way. A number with one interval says nothing more by it.
squashed_quantiles <- function(x, intervals) {
  edges <- stats::quantile(x / sqrt(1 + x^2 / 9), 0:intervals / intervals, TRUE, names = FALSE)
  edges <- unique(round(edges, 4))
  if (length(edges) > 2) edges else numeric()
}
