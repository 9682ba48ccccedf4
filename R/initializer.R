#' Initializers
#'
#' How a variable gets its first value. The random ones draw from a stream keyed
#' by the seed and the variable's name, so adding a layer does not change the
#' others' weights.
#'
#' The Glorot, He and LeCun initializers are cases of
#' `initializer_variance_scaling()`, whose variance is `scale` over the number of
#' inputs (`"fan_in"`), of outputs (`"fan_out"`) or their mean (`"fan_avg"`).
#' `initializer_orthogonal()` gives `gain` times a random matrix with orthonormal
#' rows or columns.
#' Where a layer takes an initializer, its name without `initializer_` works too.
#'
#' @param value A number, or an array of the variable's shape.
#' @param mean,stddev,minval,maxval,scale,gain Numbers.
#' @param mode A string: `"fan_in"`, `"fan_out"` or `"fan_avg"`.
#' @param distribution A string: `"truncated_normal"`, `"untruncated_normal"` or
#'   `"uniform"`.
#' @param seed A whole number that fixes the values by itself, or `NULL` to follow
#'   the seed of the estimator or session.
#' @returns An initializer.
#' @examples
#' draw <- function(initializer) as.array(variable(initializer, shape = c(200, 50)))
#' initializers <- list(
#'   zeros = initializer_zeros(), ones = initializer_ones(), constant = initializer_constant(0.5),
#'   uniform = initializer_random_uniform(), normal = initializer_random_normal(),
#'   truncated = initializer_truncated_normal(), scaling = initializer_variance_scaling(3),
#'   glorot_uniform = initializer_glorot_uniform(), glorot_normal = initializer_glorot_normal(),
#'   he_uniform = initializer_he_uniform(), he_normal = initializer_he_normal(),
#'   lecun_uniform = initializer_lecun_uniform(), lecun_normal = initializer_lecun_normal(),
#'   orthogonal = initializer_orthogonal()
#' )
#' weights <- lapply(initializers, draw)
#' round(cbind(sd = sapply(weights, sd), max = sapply(weights, max)), 3)
#' @name initializers
NULL

#' @rdname initializers
#' @export
initializer_constant <- function(value = 0) {
  if (is.numeric(value) && length(value) > 1) return(values_initializer(value, "value"))
  check_number(value)
  new_recipe("initializer", "constant", value = value)
}

#' @rdname initializers
#' @export
initializer_zeros <- function() initializer_constant(0)

#' @rdname initializers
#' @export
initializer_ones <- function() initializer_constant(1)

random_initializer <- function(kind, seed, ...) {
  check_seed(seed)
  new_recipe("initializer", kind, ..., seed = as_setting_integer(seed))
}

#' @rdname initializers
#' @export
initializer_random_uniform <- function(minval = -0.05, maxval = 0.05, seed = NULL) {
  check_number(minval)
  check_number(maxval, min = minval)
  random_initializer("uniform", seed, minval = minval, maxval = maxval)
}

#' @rdname initializers
#' @export
initializer_random_normal <- function(mean = 0, stddev = 0.05, seed = NULL) {
  check_normal(mean, stddev)
  random_initializer("normal", seed, mean = mean, stddev = stddev)
}

#' @rdname initializers
#' @export
initializer_truncated_normal <- function(mean = 0, stddev = 0.05, seed = NULL) {
  check_normal(mean, stddev)
  random_initializer("truncated_normal", seed, mean = mean, stddev = stddev)
}

#' @rdname initializers
#' @export
initializer_variance_scaling <- function(scale = 1, mode = "fan_in",
                                         distribution = "truncated_normal", seed = NULL) {
  check_number(scale, above = 0)
  check_choice(mode, c("fan_in", "fan_out", "fan_avg"))
  check_choice(distribution, c("truncated_normal", "untruncated_normal", "uniform"))
  random_initializer(
    "variance_scaling", seed, scale = scale, mode = mode, distribution = distribution
  )
}

#' @rdname initializers
#' @export
initializer_glorot_uniform <- function(seed = NULL) {
  initializer_variance_scaling(1, "fan_avg", "uniform", seed)
}

#' @rdname initializers
#' @export
initializer_glorot_normal <- function(seed = NULL) {
  initializer_variance_scaling(1, "fan_avg", "truncated_normal", seed)
}

#' @rdname initializers
#' @export
initializer_he_uniform <- function(seed = NULL) {
  initializer_variance_scaling(2, "fan_in", "uniform", seed)
}

#' @rdname initializers
#' @export
initializer_he_normal <- function(seed = NULL) {
  initializer_variance_scaling(2, "fan_in", "truncated_normal", seed)
}

#' @rdname initializers
#' @export
initializer_lecun_uniform <- function(seed = NULL) {
  initializer_variance_scaling(1, "fan_in", "uniform", seed)
}

#' @rdname initializers
#' @export
initializer_lecun_normal <- function(seed = NULL) {
  initializer_variance_scaling(1, "fan_in", "truncated_normal", seed)
}

#' @rdname initializers
#' @export
initializer_orthogonal <- function(gain = 1, seed = NULL) {
  check_number(gain)
  random_initializer("orthogonal", seed, gain = gain)
}

as_initializer <- function(x, arg = caller_arg(x)) {
  if (is.character(x)) {
    known <- sub("initializer_", "", ls(topenv(), pattern = "^initializer_"))
    check_choice(x, known, arg = arg)
    return(do.call(paste0("initializer_", x), list()))
  }
  check_inherits(x, "tenterhook_initializer", "an initializer or its name", arg = arg)
  x
}

values_initializer <- function(values, arg) {
  check_that(values, are_numbers(values), "finite numbers", arg)
  new_recipe("initializer", "values", values = unname(as.array(values)))
}
