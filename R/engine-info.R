#' What the engine runs on
#'
#' @returns A list with `isa`, the instruction set of the CPU kernels
#'   (`"avx512"`, `"avx2"` or `"baseline"`); `threads`, the default number of
#'   threads; the flags `cuda`, `cudnn`, `nccl` and `mpi`, for what the package
#'   was installed with; `gpus`, the names of the usable GPUs, of which the first
#'   is used; and `unavailable`, which says why each missing part is missing.
#' @examples
#' engine_info()
#' @export
engine_info <- function() {
  has_cuda <- cpp_engine_has_cuda()
  gpus <- tryCatch(cpp_engine_gpus(), tenterhook_unavailable = identity)
  no_gpu <- if (!is.character(gpus)) sub("\n.*", "", cli::ansi_strip(gpus$message[[1]]))
  structure(
    list(
      isa = cpp_engine_isa(),
      threads = default_threads(),
      cuda = has_cuda,
      cudnn = has_cuda,
      nccl = FALSE,
      mpi = FALSE,
      gpus = if (is.null(no_gpu)) gpus else character(),
      unavailable = c(
        if (has_cuda) c(gpus = no_gpu) else c(cuda = no_gpu, cudnn = no_gpu),
        nccl = "This version uses one GPU.", mpi = "This version runs in one process."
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
    gpus = if (length(x$gpus) > 0) toString(x$gpus),
    stats::setNames(paste0("unavailable. ", x$unavailable), names(x$unavailable))
  ))
  invisible(x)
}

default_threads <- function() {
  threads <- getOption("tenterhook.threads")
  check_threads(threads, arg = "options(tenterhook.threads)")
  is_limited <- !tolower(Sys.getenv("_R_CHECK_LIMIT_CORES_")) %in% c("", "false")
  as.integer(threads %||% min(cpp_engine_processors(), if (is_limited) 2 else 8))
}

check_threads <- function(x, arg = caller_arg(x)) {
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
