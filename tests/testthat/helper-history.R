# A run with validation, a falling rate and a logged scalar called `name`.
watched_run <- function(name = "twice", model = iris_model(optimizer = optimizer_adam(0.05)), ...) {
  log <- session_run_hook(every_n_steps = 20, after_run = function(context, values) {
    context$log_scalar(name, 2 * context$global_step)
    if (context$global_step == 41) context$session$assign("learning_rate", 0.01)
  })
  quietly(train_and_evaluate(
    model,
    train_spec(iris_input(batch_size = 15, num_epochs = 12), hooks = list(
      log, hook_early_stopping("average_loss", patience = 5)
    )),
    eval_spec(iris_input(), every_n_steps = 20), ...
  ))
}

# The values of one line of a ggplot.
drawn_line <- function(drawn, metric, key, set = key) {
  rows <- drawn$data$metric == metric & drawn$data$key == key & drawn$data$set == set
  as.list(drawn$data[rows, c("step", "value")])
}

# Returns a function that counts the panels that base graphics have started since.
local_panel_count <- function(frame = parent.frame()) {
  count <- 0
  hooks <- getHook("plot.new")
  setHook("plot.new", function() count <<- count + 1)
  withr::defer(setHook("plot.new", hooks, "replace"), frame)
  function() count
}
