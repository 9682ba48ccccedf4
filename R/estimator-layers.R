# The table of layers in a model's summary.

layer_weight_names <- c(
  "kernel", "recurrent_kernel", "bias", "biases", "weights", "embeddings", "embedding_weights",
  "gamma", "beta", "moving_mean", "moving_variance"
)

# `shapes` are those of the stored variables. `built` is what cpp_graph_layers() said of the graph
# of the last training run, or NULL.
layer_table <- function(shapes, built = NULL) {
  shapes <- shapes[!is_training_state(as.character(names(shapes)))]
  variables <- as.character(names(shapes))
  outputs <- if (length(shapes) > 0) outermost_layers(built$outputs)
  owners <- enclosing_layer(variables, names(outputs))
  weight_suffix <- paste0("/(", paste(layer_weight_names, collapse = "|"), ")$")
  owners[is.na(owners)] <- sub(weight_suffix, "", variables[is.na(owners)])
  layers <- union(names(outputs), owners)

  serials <- c(vapply(outputs, `[[`, 0, 1), built$serials[match(variables, built$variables)])
  places <- if (is.null(built)) order_by_name(layers) else
    order(serials[match(layers, c(names(outputs), owners))])
  layers <- layers[places]
  rows <- unname(split(seq_along(owners), factor(owners, layers)))
  main_shape <- function(own) {
    if (length(own) == 0) NA_character_ else format_shape(own[[which.max(lengths(own))]])
  }
  output_shape <- function(output) if (is.null(output)) NA_character_ else format_shape(output[-1])
  sizes <- vapply(shapes, prod, 0)
  # The exact solver writes its weights from outside the graph.
  is_changed <- variables %in% built$written
  is_frozen <- function(rows) {
    if (length(rows) > 0 && any(is_changed)) !any(is_changed[rows]) else NA
  }
  tibble::tibble(
    layer = layers,
    shape = vapply(rows, function(rows) main_shape(shapes[rows]), ""),
    parameters = vapply(rows, function(rows) sum(sizes[rows]), 0),
    output = vapply(as.list(outputs)[layers], output_shape, "", USE.NAMES = FALSE),
    frozen = vapply(rows, is_frozen, NA)
  )
}

# Drops the layers that are parts of another, such as the projections of an attention layer.
outermost_layers <- function(outputs) {
  serials <- vapply(outputs, `[[`, 0, 1)
  outer <- enclosing_layer(as.character(names(outputs)), names(outputs))
  outputs[is.na(outer) | serials > serials[outer]]
}

# Returns, for each name, the nearest of the `layers` that is a scope above it, or NA.
enclosing_layer <- function(names, layers) {
  found <- rep(NA_character_, length(names))
  while (any(is_open <- is.na(found) & grepl("/", names, fixed = TRUE))) {
    names[is_open] <- sub("/[^/]*$", "", names[is_open])
    is_found <- is_open & names %in% layers
    found[is_found] <- names[is_found]
  }
  found
}

# Embeddings go first, and layer 10 goes after layer 9.
order_by_name <- function(layers) {
  stems <- sub("_[0-9]+$", "", layers)
  order(!grepl("input_layer", layers), stems, nchar(layers), method = "radix")
}

print_layers <- function(layers) {
  shown <- utils::head(layers, 200)
  names <- sub("^dnn/input_from_feature_columns/input_layer/", "", shown$layer)
  column <- function(title, cells, ...) {
    if (!all(is.na(cells))) format(c(title, ifelse(is.na(cells), "", cells)), ...)
  }
  columns <- drop_null(list(
    column("Layer", sub("^linear/linear_model/", "linear/", names)),
    column("Output", shown$output),
    column("Weights", shown$shape),
    column("Parameters", format_count(shown$parameters), justify = "right"),
    column("", ifelse(shown$frozen, "frozen", NA))
  ))
  cat("", trimws(do.call(paste, c(columns, sep = "  ")), "right"), sep = "\n")
  if (nrow(layers) > nrow(shown)) cat("... and", format_count(nrow(layers) - nrow(shown)), "more\n")
  frozen <- sum(layers$parameters[which(layers$frozen)])
  cat(
    "Total parameters: ", format_count(sum(layers$parameters)),
    if (frozen > 0) paste0(", of which ", format_count(frozen), " are frozen"), "\n", sep = ""
  )
}
