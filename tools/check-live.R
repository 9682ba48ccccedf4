# See tools/check-live.sh.
library(tenterhook)
source("tools/browser.R")
set.seed(1)

browser <- open_browser(700, 700)
options(viewer = browser$visit)
texts_of <- function(selector) {
  code <- sprintf("[...document.querySelectorAll('%s')].map(x => x.textContent)", selector)
  browser$value_of(code)
}
wait_until <- function(condition) {
  for (attempt in 1:600) if (isTRUE(condition())) return(invisible()) else Sys.sleep(0.1)
  stop("The page never came to this: ", deparse(body(condition)))
}

# The hook lets the run go on until the browser has shown three different steps.
names <- c("<b>x</b>", "</script><img src=x onerror='window.ran = true'>", "\u00e9 \"{1}\"")
shown <- character()
watcher <- session_run_hook(every_n_secs = 0.2, after_run = function(context, values) {
  for (name in names) context$log_scalar(name, context$global_step)
  shown <<- union(shown, grep("^Step ", texts_of("#progress"), value = TRUE))
  if (length(shown) == 3) context$request_stop("<i>seen</i>")
})
flowers <- function(...) input_fn(Species ~ ., data = iris, ...)
model <- dnn_classifier(
  64, column_numeric(names(iris)[1:4]), n_classes = 3,
  optimizer = optimizer_sgd(learning_rate_schedule_exponential_decay(1e-3, 1e4, 0.9))
)
history <- train_and_evaluate(
  model, train_spec(flowers(num_epochs = NULL), hooks = list(watcher, hook_stop_after(120))),
  eval_spec(flowers(), every_n_steps = 2000), view_metrics = TRUE
)
stopifnot(history$stop_reason == "<i>seen</i>")
wait_until(function() endsWith(texts_of("#progress"), ": <i>seen</i>"))
stopifnot(
  setequal(texts_of("h2"), c("loss", "accuracy", "learning_rate", names)),
  length(texts_of("b, i, img")) == 0,
  is.null(browser$value_of("window.ran")),
  grepl(paste("best: step", format(history$best_step, big.mark = ",", scientific = FALSE)),
        texts_of("#notes"))
)

last <- history$evaluations$average_loss[[nrow(history$evaluations)]]
written <- as.double(sub("validation ", "", texts_of("section:first-child .values span")[[2]]))
stopifnot(abs(written / last - 1) < 1e-3)

top <- browser$value_of("document.querySelector('.chart').getBoundingClientRect().top")
invisible(browser$send("Input.dispatchMouseEvent", type = "mouseMoved", x = 350, y = top + 60))
wait_until(function() grepl("^step [0-9,]+training [0-9]", texts_of(".values")[[1]]))

is_log <- function() browser$value_of("panels.get('loss').chart.getOption('logscale')")
before <- is_log()
invisible(browser$value_of("document.querySelector('input').click()"))
stopifnot(is_log() == !before)
for (state in 1:2) {
  limits <- browser$value_of("panels.get('loss').chart.yAxisRange()")
  stopifnot(identical(range(limits, history$evaluations$average_loss), as.double(limits)))
  browser$value_of("document.querySelector('input').click()")
}

browser$close()
cat("The page showed:", shown, sep = "\n  ")
cat("\n")
