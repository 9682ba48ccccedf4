#' Sums of products, by naming dimensions
#'
#' `op_einsum("ij,jk->ik", a, b)` is a matrix product. Each letter names a dimension, the operands
#' are multiplied along the letters that they share, and the result is summed over those that do not
#' follow the arrow.
#'
#' A letter that an operand has twice takes its diagonal. `...` stands for any other dimensions,
#' which are matched from the last and may stretch from 1. With no arrow, the result has those, and
#' then the letters that occur once, in the order of ASCII. Operands are multiplied from left to
#' right, each pair by one matrix product.
#'
#' @param subscripts A string.
#' @param ... Tensors, or numeric values.
#' @returns A floating-point tensor.
#' @examples
#' a <- matrix(1:6, 2)
#' op_einsum("ij,kj->ik", a, a)
#' op_einsum("ii", diag(3))
#' @export
op_einsum <- function(subscripts, ...) {
  check_string(subscripts)
  if (...length() == 0) abort_argument("{.fn op_einsum} needs a tensor.")
  tensors <- promote(list(...), "float32")
  parsed <- parse_subscripts(subscripts, vapply(tensors, rank_of, 0L))
  check_subscript_sizes(unlist(parsed$inputs), unlist(lapply(tensors, dim)))
  terms <- Map(without_repeats, tensors, parsed$inputs)
  result <- terms[[1]]
  for (i in seq_along(terms)[-1]) {
    needed <- c(parsed$output, unlist(parsed$inputs[-seq_len(i)]))
    result <- contract(result, terms[[i]], needed)
  }
  arranged(summed_to(result, parsed$output), parsed$output)
}

# Returns the labels of each of the `inputs` and of the `output`. The dimensions behind `...` are
# labelled by their places from the end.
parse_subscripts <- function(subscripts, ranks) {
  refuse <- function(problem) abort_argument("{.arg subscripts} {.val {subscripts}} {problem}.")
  text <- gsub(" ", "", subscripts, fixed = TRUE)
  term <- "[a-zA-Z]*(\\.{3})?[a-zA-Z]*"
  if (!grepl(paste0("^", term, "(,", term, ")*(->", term, ")?$"), text, perl = TRUE)) {
    refuse("must be letters, with commas between operands and `->` before the result")
  }
  parts <- strsplit(paste0(gsub("->", ",", text, fixed = TRUE), ","), ",", fixed = TRUE)[[1]]
  parts <- strsplit(sub("...", ".", parts, fixed = TRUE), "")
  has_arrow <- grepl("->", text, fixed = TRUE)
  if (length(parts) - has_arrow != length(ranks)) {
    refuse(paste("is for", length(parts) - has_arrow, "operand(s), not", length(ranks)))
  }
  expand <- function(labels, count) {
    if (!"." %in% labels) return(labels)
    append(labels[labels != "."], as.character(rev(seq_len(max(count, 0)))), match(".", labels) - 1)
  }
  inputs <- Map(function(x, rank) expand(x, rank - length(x) + 1), parts[seq_along(ranks)], ranks)
  wrong <- which(lengths(inputs) != ranks)[1]
  if (!is.na(wrong)) {
    refuse(paste("does not fit operand", wrong, "with", ranks[[wrong]], "dimension(s)"))
  }
  labels <- as.character(unlist(inputs))
  once <- intersect(c(LETTERS, letters), setdiff(labels, labels[duplicated(labels)]))
  output <- if (has_arrow) parts[[length(parts)]] else c(".", once)
  output <- expand(output, length(setdiff(labels, c(LETTERS, letters))))
  if (anyDuplicated(output) || !all(output %in% labels)) {
    refuse("must have each letter of the result once, and in an operand")
  }
  list(inputs = inputs, output = output)
}

check_subscript_sizes <- function(labels, sizes) {
  counts <- !is.na(sizes) & (labels %in% c(LETTERS, letters) | sizes != 1)
  for (label in unique(labels[counts])) {
    found <- unique(sizes[counts & labels == label])
    if (length(found) == 1) next
    if (!label %in% c(LETTERS, letters)) label <- "..."
    abort_argument("In {.arg subscripts}, {.val {label}} has the different sizes {found}.")
  }
}

# A term is a tensor `x` with the `labels` of its dimensions.
without_repeats <- function(x, labels) {
  while ((later <- anyDuplicated(labels)) > 0) {
    is_diagonal <- positions_along(x, later) == positions_along(x, match(labels[[later]], labels))
    x <- op_sum(op_where(is_diagonal, x, 0), later)
    labels <- labels[-later]
  }
  list(x = x, labels = labels)
}

summed_to <- function(term, kept) {
  is_kept <- term$labels %in% kept
  if (all(is_kept)) {
    term
  } else {
    list(x = op_sum(term$x, which(!is_kept)), labels = term$labels[is_kept])
  }
}

arranged <- function(term, labels) {
  if (identical(term$labels, labels)) term$x else op_transpose(term$x, match(labels, term$labels))
}

# Multiplies two terms, and sums over the labels that are not `needed` later.
contract <- function(left, right, needed) {
  # The dimensions behind `...` may stretch, which those of a product's sum can't.
  needed <- c(needed, setdiff(c(left$labels, right$labels), c(LETTERS, letters)))
  left <- summed_to(left, c(needed, right$labels))
  right <- summed_to(right, c(needed, left$labels))
  shared <- intersect(left$labels, right$labels)
  stack <- intersect(shared, needed)
  depth <- setdiff(shared, needed)
  rows <- setdiff(left$labels, shared)
  columns <- setdiff(right$labels, shared)
  sizes <- function(term, labels) op_shape(term$x)[match(labels, term$labels)]
  as_stack <- function(term, first, second) {
    merged <- lapply(list(first, second), function(labels) Reduce(`*`, sizes(term, labels), 1L))
    op_reshape(arranged(term, c(stack, first, second)), c(sizes(term, stack), merged))
  }
  product <- op_matmul(as_stack(left, rows, depth), as_stack(right, depth, columns))
  shape <- c(op_shape(product)[seq_along(stack)], sizes(left, rows), sizes(right, columns))
  list(x = op_reshape(product, shape), labels = c(stack, rows, columns))
}
