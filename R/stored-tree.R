# Nested lists of plain vectors as a few flat vectors, and back. Nothing is serialized or evaluated.
#
# `nodes` has three numbers for each node, in depth-first order: its position in `node_types`, its
# length, and whether a list of its attributes follows its elements. The elements of a character
# vector are the next `strings`, and those of any other vector the next `numbers`. If any string is
# NA, `missing` has a flag for each.
#
# A checkpoint's `tenterhook/format_version` covers this layout, and what the trees hold.

node_types <- c("NULL", "list", "logical", "integer", "double", "character", "lost")

max_tree_depth <- 60

flatten_tree <- function(tree) {
  nodes <- values <- list()
  visit <- function(x) {
    type <- match(typeof(x), node_types, nomatch = length(node_types))
    is_lost <- type == length(node_types)
    kept <- if (!is_lost) stored_attributes(attributes(x))
    nodes[[length(nodes) + 1]] <<- c(type, if (is_lost) 0L else length(x), !is.null(kept))
    if (node_types[[type]] == "list") {
      lapply(unclass(x), visit)
    } else if (!is_lost && length(x) > 0) {
      values[[length(values) + 1]] <<- x
    }
    if (!is.null(kept)) visit(unname(kept))
  }
  visit(tree)
  values <- lapply(values, unclass)
  is_text <- vapply(values, is.character, NA)
  strings <- unlist(values[is_text], use.names = FALSE)
  drop_null(list(
    nodes = as.integer(unlist(nodes)),
    numbers = if (!all(is_text)) as.double(unlist(values[!is_text], use.names = FALSE)),
    strings = if (length(strings) > 0) replace(strings, is.na(strings), ""),
    missing = if (anyNA(strings)) is.na(strings)
  ))
}

# Only our own classes are kept, so that a file can't choose which methods R calls.
stored_attributes <- function(attributes) {
  if (is.null(attributes)) return(NULL)
  classes <- as.character(attributes[["class"]])
  kept <- list(
    names = attributes[["names"]], dim = attributes[["dim"]],
    class = classes[startsWith(classes, "tenterhook_")]
  )
  if (any(lengths(kept) > 0)) kept
}

restore_tree <- function(flat) {
  taken <- c(nodes = 0, numbers = 0, strings = 0)
  take <- function(name, count) {
    stopifnot(count >= 0, taken[[name]] + count <= length(flat[[name]]))
    taken[[name]] <<- taken[[name]] + count
    flat[[name]][seq_len(count) + (taken[[name]] - count)]
  }
  visit <- function(depth) {
    node <- take("nodes", 3)
    stopifnot(depth <= max_tree_depth, node >= 0, node[[2]] <= sum(lengths(flat)), node[[3]] <= 1)
    type <- node_types[[node[[1]]]]
    x <- switch(type,
      "NULL" = NULL,
      lost = structure(list(), class = "tenterhook_lost"),
      list = lapply(seq_len(node[[2]]), function(i) visit(depth + 1)),
      as.vector(take(if (type == "character") "strings" else "numbers", node[[2]]), type)
    )
    if (node[[3]] == 1) {
      kept <- stored_attributes(stats::setNames(visit(depth + 1), c("names", "dim", "class")))
      attributes(x) <- kept[lengths(kept) > 0]
    }
    x
  }
  visit_all <- function() {
    if (!is.null(flat$missing)) {
      stopifnot(is.logical(flat$missing), length(flat$missing) == length(flat$strings))
      flat$strings[flat$missing] <<- NA
    }
    tree <- visit(1)
    stopifnot(taken == lengths(flat[names(taken)]))
    tree
  }
  tryCatch(visit_all(), error = function(error) {
    abort_as("data_loss", "The checkpoint's description of its model is damaged.")
  })
}

# Returns the tree that `c(name = flatten_tree(tree))` put among some entries, or NULL.
tree_named <- function(name, entries) {
  own <- entries[startsWith(names2(entries), paste0(name, "."))]
  if (length(own) > 0) restore_tree(stats::setNames(own, substring(names(own), nchar(name) + 2)))
}

# Whether a restored tree held something that is not plain data.
has_lost_part <- function(x) {
  inherits(x, "tenterhook_lost") || (is.list(x) && any(vapply(unclass(x), has_lost_part, NA)))
}
