# How fit() scales numbers. A lane is one element of a column's rows. Of its finite values, it keeps
# the `extremes` at both ends and the moments of the `rest`, so that wild ones can be left out
# later.

add_to_lane <- function(lane, values) {
  if (!is.null(lane)) values <- c(lane$extremes, values)
  own <- .Call(cpp_split_extremes, as.double(values), 100)
  finite <- own$rest[[1]] + length(own$extremes)
  is_complete <- !isFALSE(lane$is_complete) && finite == length(values)
  list(rest = join_moments(lane$rest, own$rest), extremes = own$extremes, is_complete = is_complete)
}

# Returns the count, the mean, and the root of the mean squared deviation, of numbers of any size.
moments <- function(values) {
  if (length(values) == 0) return(c(0, 0, 0))
  center <- mean.default(values)
  c(length(values), center, root_mean_square(values / 2 - center / 2, 1 / length(values)) * 2)
}

root_mean_square <- function(x, shares) {
  unit <- max(abs(range(x)))
  if (unit == 0) 0 else unit * sqrt(sum((x / unit)^2 * shares))
}

join_moments <- function(a, b) {
  if (is.null(a) || a[[1]] == 0 || b[[1]] == 0) return(if (b[[1]] == 0) a %||% b else b)
  share <- b[[1]] / (a[[1]] + b[[1]])
  half_gap <- b[[2]] / 2 - a[[2]] / 2
  shares <- c(1 - share, share, 4 * share * (1 - share))
  spread <- root_mean_square(c(a[[3]], b[[3]], half_gap), shares)
  c(a[[1]] + b[[1]], a[[2]] + half_gap * share + half_gap * share, spread)
}

# Returns the `lowest` and `highest` value that is not wild, and which of the extremes are `wild`;
# or NULL. Wild values are few, lie beyond a wide gap, and would multiply the scale.
find_wild <- function(lane) {
  values <- lane$extremes
  count <- length(values) + (lane$rest[1] %||% 0)
  if (count < 10) return(NULL)
  trimmed <- min(100, max(1, count %/% 20))
  core <- sort.int(values, partial = unique(c(trimmed + 1, length(values) - trimmed)))
  core <- core[c(trimmed + 1, length(values) - trimmed)]
  center <- core[[1]] / 2 + core[[2]] / 2
  reach <- abs(core[[2]] - center)
  distances <- abs(values - center)
  if (reach == 0 || max(distances) <= 20 * reach) return(NULL)
  steps <- c(sort(distances[distances > reach], decreasing = TRUE), reach)
  gap <- utils::tail(which(steps[-length(steps)] > 20 * steps[-1]), 1)
  if (length(gap) == 0) return(NULL)
  wild <- distances >= steps[[gap]]
  if (lane_moments(lane)[[3]] <= 3 * lane_moments(lane, wild)[[3]]) return(NULL)
  margin <- 10 * steps[[gap + 1]]
  list(lowest = center - margin, highest = center + margin, wild = wild)
}

lane_moments <- function(lane, wild = NULL) {
  join_moments(lane$rest, moments(if (is.null(wild)) lane$extremes else lane$extremes[!wild]))
}

# Returns the `center` and `scale` of each lane. If it `drops_wild` values, and there are some, it
# also returns the limits of the others and an `example`.
moments_of <- function(profile, drops_wild = FALSE) {
  lanes <- profile$lanes
  wild <- if (drops_wild && length(profile$shape) == 1) lapply(lanes, find_wild) else list(NULL)
  sums <- mapply(function(lane, own) lane_moments(lane, own$wild), lanes, wild)
  center <- sums[2, ]
  scale <- sums[3, ] * sqrt(sums[1, ] / pmax(sums[1, ] - 1, 1))
  is_constant <- !is.finite(scale) | scale <= 1e-14 * abs(center)
  result <- list(center = center, scale = replace(scale, is_constant, 1))
  first <- Position(Negate(is.null), wild)
  if (is.na(first)) return(result)
  limit <- function(name, none) vapply(wild, function(own) own[[name]] %||% none, 0)
  c(result, list(
    lowest = limit("lowest", -Inf), highest = limit("highest", Inf),
    example = lanes[[first]]$extremes[wild[[first]]$wild][[1]]
  ))
}

# float32 would lose the spread of a time in seconds, and can't square numbers of every size.
needs_float64 <- function(moments) {
  !is.null(moments$scale) && (any(abs(moments$center) > 1e3 * moments$scale) || is_extreme(moments))
}

is_extreme <- function(moments) any(abs(log10(moments$scale)) > 12)

# Returns the scaling of the response, after saying what a squared error can't do with it.
response_scaling <- function(profile, name) {
  wild <- moments_of(profile, drops_wild = TRUE)$example
  scaling <- moments_of(profile)
  if (!is.null(wild)) {
    warn_user(c(
      cli::format_inline("The response {.var {name}} has {.val {wild}}, far from the others."),
      i = "That will dominate the squared error. Drop such rows, or transform the response."
    ))
  }
  if (any(abs(log10(scaling$scale)) > 140)) {
    warn_user(cli::format_inline(
      "No number can hold the squared errors of {.var {name}}, so its loss has another scale."
    ))
  }
  scaling
}
