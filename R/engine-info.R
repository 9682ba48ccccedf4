#' What the engine runs on
#'
#' @returns A list with `isa`, the instruction set of the CPU kernels
#'   (`"avx512"`, `"avx2"`, `"neon"` or `"baseline"`); `threads`, the default number of
#'   threads; the flags `cuda` and `cudnn`, for what the package was installed with, and `nccl`
#'   and `mpi`, for whether those libraries can also be loaded; `gpus`, the names of the usable
#'   GPUs, of which the first is used unless a strategy says otherwise; and `unavailable`, which
#'   says why each missing part is missing.
#' @examples
#' engine_info()
#' @export
engine_info <- function() {
  has_cuda <- .Call(cpp_engine_has_cuda)
  gpus <- tryCatch(.Call(cpp_engine_gpus), tenterhook_unavailable = identity)
  no_gpu <- if (!is.character(gpus)) first_line_of(gpus)
  no_nccl <- why_unavailable(cpp_engine_check_nccl)
  no_mpi <- why_unavailable(cpp_engine_check_mpi)
  structure(
    list(
      isa = .Call(cpp_engine_isa),
      threads = default_threads(),
      cuda = has_cuda,
      cudnn = has_cuda,
      nccl = is.null(no_nccl),
      mpi = is.null(no_mpi),
      gpus = if (is.null(no_gpu)) gpus else character(),
      unavailable = c(
        if (has_cuda) c(gpus = no_gpu) else c(cuda = no_gpu, cudnn = no_gpu),
        nccl = no_nccl, mpi = no_mpi
      )
    ),
    class = "tenterhook_engine_info"
  )
}

first_line_of <- function(error) sub("\n.*", "", cli::ansi_strip(error$message[[1]]))

# Returns NULL if the entry point `check` passes, and otherwise its reason.
why_unavailable <- function(check) {
  tryCatch(.Call(dontCheck(check)), tenterhook_unavailable = first_line_of)
}

#' @export
print.tenterhook_engine_info <- function(x, ...) {
  kernels <- c(
    avx512 = "AVX-512", avx2 = "AVX2 and FMA", neon = "64-bit ARM", baseline = "portable, on Eigen"
  )
  print_summary("tenterhook engine", c(
    kernels = paste0(x$isa, " (", kernels[[x$isa]], ")"),
    threads = x$threads,
    gpus = if (length(x$gpus) > 0) toString(x$gpus),
    mpi = if (x$mpi) "available",
    stats::setNames(paste0("unavailable. ", x$unavailable, recycle0 = TRUE), names(x$unavailable))
  ))
  invisible(x)
}

default_threads <- function() {
  threads <- getOption("tenterhook.threads")
  check_threads(threads, arg = "options(tenterhook.threads)")
  is_limited <- !tolower(Sys.getenv("_R_CHECK_LIMIT_CORES_")) %in% c("", "false")
  processors <- max(1, .Call(cpp_engine_processors) %/% (the$job$neighbours %||% 1))
  as.integer(threads %||% min(processors, if (is_limited) 2 else 8))
}

check_threads <- function(x, arg = caller_arg(x)) {
  check_count(x, max = 256, allow_null = TRUE, arg = arg)
}

# R's collector can't see the engine's memory, so models that are no longer referred to could pile
# up unnoticed. Called before the engine allocates more.
collect_garbage_if_grown <- function() {
  allowance <- 256e6
  if (.Call(cpp_engine_bytes) > 2 * the$bytes_after_collection + allowance) {
    gc()
    the$bytes_after_collection <- .Call(cpp_engine_bytes)
  }
}
