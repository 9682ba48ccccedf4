whole <- function(formula, data, ...) {
  input_fn(formula, data = data, batch_size = NROW(data[[1]]), num_epochs = NULL, ...)
}

# Rows with three numbers, a factor of few levels and one of many, all of which matter.
tree_data <- function(rows = 600, seed = 1) {
  withr::local_seed(seed)
  data <- data.frame(
    a = rnorm(rows), b = runif(rows), c = sample(5, rows, TRUE) + 0,
    g = sample(c("p", "q"), rows, TRUE), id = sample(paste0("k", 1:40), rows, TRUE)
  )
  effects <- stats::setNames(rnorm(40), paste0("k", 1:40))
  data$y <- sin(3 * data$a) + 2 * data$b * (data$g == "p") + data$a * data$c / 3 +
    unname(effects[data$id]) + rnorm(rows, sd = 0.3)
  data
}

tree_columns <- function() {
  feature_columns(column_numeric("a", "b", "c"), column_categorical_with_vocabulary_list("g", "id"))
}

# Returns the stored nodes as a data frame, with indices that count from 1.
nodes_of <- function(model) {
  stored <- function(name) variable_value(model, paste0("boosted_trees/forest/", name))[[1]]
  links <- stored("links")
  data.frame(
    tree = findInterval(seq_len(nrow(links)) - 1, stored("roots")), feature = links[, 1] + 1,
    left = links[, 2] + 1, missing_goes_right = links[, 3] == 1, threshold = stored("splits")[, 1],
    gain = stored("splits")[, 2], cover = c(stored("covers")), value = I(stored("values"))
  )
}

count_leaves <- function(model) c(with(nodes_of(model), tapply(feature == 0, tree, sum)))
