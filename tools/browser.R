# A headless Chromium, steered through a pipe by its DevTools protocol.

# Returns functions that act on one page of the given size.
open_browser <- function(width, height) {
  flags <- c(
    "--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", "--disable-quic", "--remote-debugging-pipe",
    paste0("--user-data-dir=", tempfile()),
    if (Sys.info()[["effective_user"]] == "root") "--no-sandbox"
  )
  # The protocol ends each message with a zero byte, which R's strings can't hold.
  script <- r"(
    stdbuf -o0 tr '\n' '\0' | chromium "$@" 3<&0 4>&1 >/dev/null 2>&1 | stdbuf -o0 tr '\0' '\n'
  )"
  process <- processx::process$new(
    "bash", c("-c", script, "bash", flags), stdin = "|", stdout = "|", cleanup_tree = TRUE
  )
  count <- 0
  session <- NULL
  send <- function(method, ...) {
    count <<- count + 1
    request <- list(id = count, method = method)
    if (...length() > 0) request$params <- list(...)
    request$sessionId <- session
    process$write_input(paste0(jsonlite::toJSON(request, auto_unbox = TRUE), "\n"))
    repeat {
      if (process$poll_io(60000)[["output"]] != "ready" || !process$is_incomplete_output()) {
        stop("Chromium did not answer ", method, ".")
      }
      for (reply in lapply(process$read_output_lines(), jsonlite::fromJSON)) {
        if (!isTRUE(reply$id == count)) next
        if (!is.null(reply$error)) stop(reply$error$message)
        return(reply$result)
      }
    }
  }
  target <- send("Target.createTarget", url = "about:blank")$targetId
  session <- send("Target.attachToTarget", targetId = target, flatten = TRUE)$sessionId
  send(
    "Emulation.setDeviceMetricsOverride", width = width, height = height, deviceScaleFactor = 1,
    mobile = FALSE
  )
  list(
    send = send,
    visit = function(path) send("Page.navigate", url = paste0("file://", path)),
    value_of = function(code) {
      send("Runtime.evaluate", expression = code, returnByValue = TRUE)$result$value
    },
    close = function() invisible(process$kill_tree())
  )
}
