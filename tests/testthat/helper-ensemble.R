# Until `frame` exits, the members of ensembles take few steps. `change` may alter their recipes.
local_brief_members <- function(steps = 60, change = identity, frame = parent.frame()) {
  namespace <- asNamespace("tenterhook")
  original <- namespace$member_recipes
  brief <- function(model, data) {
    change(lapply(original(model, data), function(recipe) replace(recipe, "steps", steps)))
  }
  utils::assignInNamespace("member_recipes", brief, namespace)
  withr::defer(utils::assignInNamespace("member_recipes", original, namespace), frame)
}

# The response has a straight part, a step and a wave, and its noise grows with `a`.
bent_data <- function(n, seed = 1) {
  withr::local_seed(seed)
  data <- data.frame(a = runif(n), b = rnorm(n), g = sample(c("p", "q", "r"), n, TRUE))
  data$y <- 10 * data$a + 2 * (data$g == "q") + 2 * sin(3 * data$b) + rnorm(n, sd = 0.2 + data$a)
  data
}

coverage_of <- function(model, data, y, level = 0.9) {
  limits <- predict(model, data, type = "pred_int", level = level)
  mean(limits$.pred_lower <= y & y <= limits$.pred_upper)
}
