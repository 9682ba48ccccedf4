#' Start or stop TensorBoard
#'
#' tenterhook writes TensorBoard's files but does not include it. This runs the
#' `tensorboard` program on your `PATH`, on Linux or macOS, until you stop it or R ends.
#' [read_events()] reads the same scalars without it.
#'
#' @param log_dir A string, such as a [model_dir()], or an estimator.
#' @param action A string: `"start"` or `"stop"`.
#' @param host A string: the address to listen on.
#' @param port A whole number, or `"auto"` for any that is free.
#' @param launch_browser A flag, or a function to call with the URL.
#' @param reload_interval A number: the seconds between readings of the files.
#' @param purge_orphaned_data A flag: whether to hide events that a restart undid.
#' @returns The URL, or after stopping `NULL`, invisibly.
#' @examplesIf interactive()
#' model <- linear_regressor(column_numeric("wt"))
#' train(model, input_fn(mpg ~ wt, data = mtcars, num_epochs = 5000))
#' tensorboard(model)
#' tensorboard(model, action = "stop")
#' @export
tensorboard <- function(log_dir, action = c("start", "stop"), host = "127.0.0.1", port = "auto",
                        launch_browser = getOption("tensorflow.tensorboard.browser", interactive()),
                        reload_interval = 5, purge_orphaned_data = TRUE) {
  if (missing(action)) action <- "start"
  check_choice(action, c("start", "stop"))
  check_string(host)
  if (!identical(port, "auto")) check_count(port, max = 65535)
  if (!is.function(launch_browser)) check_flag(launch_browser)
  check_number(reload_interval, min = 0)
  check_flag(purge_orphaned_data)
  check_given(log_dir)
  if (inherits(log_dir, "tenterhook_estimator")) log_dir <- model_dir(log_dir)
  log_dir <- as_absolute_path(log_dir)

  stop_tensorboard(the$tensorboards[[log_dir]])
  the$tensorboards[[log_dir]] <- NULL
  if (action == "stop") return(invisible())
  server <- start_tensorboard(c(
    "--logdir", log_dir, "--host", host, "--port", if (is.numeric(port)) port else 0,
    "--reload_interval", reload_interval, "--purge_orphaned_data", tolower(purge_orphaned_data)
  ))
  the$tensorboards[[log_dir]] <- server
  url <- await_url(server)
  inform_user("TensorBoard is at {.url {url}}.")
  if (isTRUE(launch_browser)) launch_browser <- utils::browseURL
  if (is.function(launch_browser)) launch_browser(url)
  invisible(url)
}

start_tensorboard <- function(arguments) {
  program <- Sys.which("tensorboard")
  if (!nzchar(program) || .Platform$OS.type != "unix") {
    abort_as("unavailable", c(
      "Can't start TensorBoard from here.",
      i = "Install it with {.code pip install tensorboard}, and put it on the {.envvar PATH}.",
      i = "Or run it yourself: {.code tensorboard --logdir {arguments[[2]]}}."
    ))
  }
  server <- rlang::new_environment(list(log = tempfile("tensorboard"), owner = Sys.getpid()))
  file.create(server$log)
  command <- paste(shQuote(c(program, arguments)), collapse = " ")
  server$pid <- as.integer(system(paste(command, ">", shQuote(server$log), "2>&1 & echo $!"), TRUE))
  reg.finalizer(server, stop_tensorboard, onexit = TRUE)
  server
}

stop_tensorboard <- function(server) {
  if (is.null(server$pid) || server$owner != Sys.getpid()) return(invisible())
  tools::pskill(server$pid)
  server$pid <- NULL
}

await_url <- function(server, seconds = 60) {
  for (attempt in seq_len(10 * seconds)) {
    is_running <- tools::pskill(server$pid, 0)
    output <- readLines(server$log, warn = FALSE)
    found <- regmatches(output, regexpr("(?<= at )http://\\S+", output, perl = TRUE))
    if (length(found) > 0) return(found[[1]])
    if (!is_running) break
    Sys.sleep(0.1)
  }
  stop_tensorboard(server)
  abort_as("unavailable", c("TensorBoard did not start.", i = "It said: {utils::tail(output, 3)}"))
}
