# A nest is a tensor, NULL, or a list of nests.

# Makes a nest of tensors from one that may also hold R's values.
as_tensors <- function(x, arg) {
  check_given(x, arg)
  if (is_bare_list(x)) lapply(x, as_tensors, arg) else if (!is.null(x)) as_tensor(x, arg = arg)
}

leaves_of <- function(nest) {
  if (is_tensor(nest)) list(nest) else Reduce(c, lapply(unname(nest), leaves_of), list())
}

# Returns the nest with the first of `leaves` in place of its own.
with_leaves <- function(nest, leaves) {
  taken <- 0
  fill <- function(x) {
    if (is_tensor(x)) leaves[[taken <<- taken + 1]] else if (!is.null(x)) lapply(x, fill)
  }
  fill(nest)
}

# Like as_tensors(), for a nest that must match `model`, which messages call `what`. Elements with
# names are matched by them, and R's values take the model's dtypes.
tensors_like <- function(x, model, arg, what) {
  refuse <- function(wanted) {
    abort_argument("{.code {arg}} must be like {what}, which has {wanted}, not {describe(x)}.")
  }
  if (is.null(model)) return(if (!is.null(x)) refuse("`NULL`"))
  if (is_tensor(model)) return(leaf_like(x, model, arg, refuse))
  if (!is_bare_list(x) || length(x) != length(model)) refuse(paste("a list of", length(model)))
  if (!is.null(names(x)) && !is.null(names(model)) && !identical(names(x), names(model))) {
    places <- match(names(model), names(x))
    if (anyNA(places) || anyDuplicated(places)) refuse(paste("the names", toString(names(model))))
    x <- x[places]
  }
  Map(function(own, given) tensors_like(given, own, arg, what), model, x)
}

leaf_like <- function(x, model, arg, refuse) {
  if (is_bare_list(x) || is.null(x)) refuse(format(model))
  x <- as_tensor(x, if (is_plain_numbers(x)) dtype_of(model), arg = arg)
  fits <- dtype_of(x) == dtype_of(model) && rank_of(x) == rank_of(model) &&
    all(dim(x) == dim(model), na.rm = TRUE)
  if (!fits) refuse(paste(dtype_of(model), format_shape(dim(model))))
  x
}
