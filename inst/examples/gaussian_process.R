# A Gaussian process for the stopping distances of cars, fitted by its marginal likelihood.
library(tenterhook)

speed <- c(scale(cars$speed))
distance <- c(scale(cars$dist))

# The parameters are the logarithms of the amplitude, the length scale and the noise.
covariance <- function(a, b, parameters) {
  gaps <- op_expand_dims(a, 2) - op_expand_dims(b, 1)
  exp(2 * parameters[1] - (gaps / exp(parameters[2]))^2 / 2)
}

graph <- new_graph()
model <- with_graph(graph, {
  parameters <- variable(c(0, 0, -1), dtype = "float64", name = "parameters")
  x <- placeholder("float64", NA, "x")
  y <- placeholder("float64", NA, "y")
  new_x <- placeholder("float64", NA, "new_x")

  position <- cumsum(op_ones_like(x))
  is_diagonal <- op_expand_dims(position, 2) == position
  factor <- op_cholesky(covariance(x, x, parameters) + is_diagonal * exp(2 * parameters[3]))
  whitened <- op_solve_triangular(factor, y, lower = TRUE)
  loss <- sum(whitened^2) / 2 + sum(log(op_einsum("ii->i", factor)))
  projected <- op_solve_triangular(factor, covariance(x, new_x, parameters), lower = TRUE)
  list(
    loss = loss, gradient = gradients(loss, parameters)[[1]],
    mean = op_einsum("in,i->n", projected, whitened),
    sd = sqrt(exp(2 * parameters[1]) - op_sum(projected^2, 1))
  )
})

session <- new_session(graph)
at <- function(parameters, fetch) {
  session$assign("parameters", parameters)
  session$run(fetch, list(x = speed, y = distance, new_x = c(-1, 0, 1)))
}

start <- c(0, 0, -1)
differences <- apply(1e-5 * diag(3), 1, function(step) {
  (at(start + step, model$loss) - at(start - step, model$loss)) / 2e-5
})
gradient_error <- max(abs(at(start, model$gradient) - differences))
cat("The gradient differs from finite differences by", signif(gradient_error, 2), "\n")

best <- optim(
  start, function(p) at(p, model$loss), function(p) at(p, model$gradient),
  method = "L-BFGS-B", lower = -4, upper = 4
)
print(setNames(exp(best$par), c("amplitude", "length_scale", "noise")))
print(data.frame(speed = c(-1, 0, 1), at(best$par, model[c("mean", "sd")])))
