#' What the engine runs on
#'
#' @returns A list with `isa`, the instruction set of the CPU kernels
#'   (`"avx512"`, `"avx2"` or `"baseline"`); `threads`, the default number of
#'   threads; the flags `cuda`, `cudnn`, `nccl` and `mpi`; `gpus`, the names of
#'   the usable GPUs; and `unavailable`, which says why each missing part is
#'   missing.
#' @examples
#' engine_info()
#' @export
engine_info <- function() {
  no_gpu <- "this version has no GPU back end"
  structure(
    list(
      isa = cpp_engine_isa(),
      threads = default_threads(),
      cuda = FALSE,
      cudnn = FALSE,
      nccl = FALSE,
      mpi = FALSE,
      gpus = character(),
      unavailable = c(
        cuda = no_gpu, cudnn = no_gpu, nccl = no_gpu, mpi = "this version runs in one process"
      )
    ),
    class = "tenterhook_engine_info"
  )
}

#' @export
print.tenterhook_engine_info <- function(x, ...) {
  kernels <- c(avx512 = "AVX-512", avx2 = "AVX2 and FMA", baseline = "portable, on Eigen")
  print_summary("tenterhook engine", c(
    kernels = paste0(x$isa, " (", kernels[[x$isa]], ")"),
    threads = x$threads,
    stats::setNames(paste0("unavailable: ", x$unavailable), names(x$unavailable))
  ))
  invisible(x)
}

default_threads <- function() {
  threads <- getOption("tenterhook.threads")
  check_threads(threads, arg = "options(tenterhook.threads)")
  is_limited <- !tolower(Sys.getenv("_R_CHECK_LIMIT_CORES_")) %in% c("", "false")
  as.integer(threads %||% min(cpp_engine_processors(), if (is_limited) 2 else 8))
}

check_threads <- function(x, arg = rlang::caller_arg(x)) {
  check_count(x, max = 256, allow_null = TRUE, arg = arg)
}

# R's collector can't see the engine's memory, so models that are no longer referred to could pile
# up unnoticed. Called before the engine allocates more.
collect_garbage_if_grown <- function() {
  allowance <- 256e6
  if (cpp_engine_bytes() > 2 * the$bytes_after_collection + allowance) {
    gc()
    the$bytes_after_collection <- cpp_engine_bytes()
  }
}
