# Measurements that the benchmark scripts share. Linux only.

# `field` is "VmRSS" for this process's resident memory, or "VmHWM" for its peak.
megabytes <- function(field) {
  line <- grep(paste0("^", field), readLines("/proc/self/status"), value = TRUE)
  as.numeric(gsub("\\D", "", line)) / 1024
}

seconds_for <- function(code) {
  start <- unclass(Sys.time())
  force(code)
  unclass(Sys.time()) - start
}

# The median microseconds of a call, over a second. R's clock is too coarse for a single call.
microseconds_for <- function(fn, calls) {
  times <- numeric()
  while (sum(times) < 1) times <- c(times, seconds_for(for (i in seq_len(calls)) fn()))
  stats::median(times) / calls * 1e6
}

# Trains for `windows` windows of steps, and gives the seconds of a step in the fastest.
step_seconds <- function(model, input, window, windows = 5, hooks = NULL) {
  clock <- numeric()
  timer <- tenterhook::session_run_hook(
    every_n_steps = window, after_run = function(context, values) clock <<- c(clock, Sys.time())
  )
  tenterhook::train(model, input, steps = window * windows + 1, hooks = list(timer, hooks))
  min(diff(clock)) / window
}
