#' The modes of a model function
#'
#' @returns A table, read with `$`, of the strings that a model function gets as
#'   its `mode`: `TRAIN` is `"train"`, `EVAL` is `"eval"` and `PREDICT` is
#'   `"infer"`.
#' @examples
#' mode_keys()$PREDICT
#' @export
mode_keys <- function() {
  structure(
    list(TRAIN = "train", EVAL = "eval", PREDICT = "infer"),
    class = "tenterhook_table",
    label = "mode_keys()",
    title = "mode keys"
  )
}
