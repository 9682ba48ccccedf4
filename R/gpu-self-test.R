#' Check the GPU against the CPU
#'
#' Runs every GPU kernel on made-up inputs, and compares its results and gradients with the CPU's.
#' Each check runs four times, so that the replay of a CUDA graph is checked too. The quick form
#' runs by itself before each GPU is first used.
#'
#' @param quick A flag. `TRUE` checks only float32, and leaves out the kernels that stand in when
#'   cuBLASLt or cuDNN refuses a call.
#' @param device A string: the GPU to check, `"gpu:0"` for the first, `"gpu:1"` and so on.
#' @returns A tibble with a row for each `check`, the failed ones first: its `dtype`; whether
#'   NVIDIA's `libraries` could be used; the largest `difference`, relative to the largest value of
#'   the result or to 1; the `tolerance`; whether it `passed`; and any `error` that stopped it.
#'   With no usable GPU, a `tenterhook_unavailable` error says why.
#' @examples
#' if (length(engine_info()$gpus) > 0) gpu_self_test(quick = TRUE)
#' @export
gpu_self_test <- function(quick = FALSE, device = "gpu:0") {
  check_flag(quick)
  names_a_gpu <- is_string(device) && grepl("^gpu:(0|[1-9][0-9]{0,3})$", device)
  check_that(device, names_a_gpu, "the name of a GPU, such as \"gpu:0\"", "device")
  checks <- tibble::as_tibble(.Call(cpp_gpu_self_test, quick, gpu_index_of(device)))
  checks$libraries <- checks$libraries == 1
  checks$passed <- checks$passed == 1
  checks$error[checks$error == ""] <- NA
  failed <- sum(!checks$passed)
  if (failed > 0) {
    warn_user(sprintf("The GPU failed %d of %d checks.", failed, nrow(checks)))
  } else {
    inform_user("The GPU passed all {nrow(checks)} checks.")
  }
  checks[order(checks$passed), ]
}
