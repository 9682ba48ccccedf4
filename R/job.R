# This process's place in an MPI job. A job is an environment with its `group`, this process's
# `rank`, the `size`, and the `local_rank` on this machine. A process on its own has NULL, which all
# these functions take.

job_of <- function(config) {
  if (!uses_strategy(config, "mpi")) return(NULL)
  the$job %||% if (launched_ranks() > 1) start_job()
}

# As the launcher says, which a process that a rank starts would hear too.
launched_ranks <- function() {
  if (nzchar(Sys.getenv("TENTERHOOK_RANK_PROCESS"))) return(1)
  sizes <- Sys.getenv(c("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"))
  as.integer(c(grep("^[0-9]{1,9}$", sizes, value = TRUE), 1)[[1]])
}

start_job <- function() {
  launched <- launched_ranks()
  job <- list2env(c(.Call(cpp_job_start), is_open = FALSE, process = Sys.getpid()))
  Sys.setenv(TENTERHOOK_RANK_PROCESS = job$process)
  reg.finalizer(job, leave_job, onexit = TRUE)
  the$job <- job
  if (job$size != launched) {
    job$fault <- c(
      paste0("The launcher started ", launched, " ranks, but MPI sees ", job$size, "."),
      i = "Use the launcher of the MPI that tenterhook was installed with."
    )
  }
  # Ranks that may use the same processors share them out.
  status <- if (file.exists("/proc/self/status")) readLines("/proc/self/status")
  home <- toString(c(Sys.info()[["nodename"]], grep("^Cpus_allowed:", status, value = TRUE)))
  job$neighbours <- work_together(job, "start", function(job) sum(from_all(job, home) == home))
  job
}

leave_job <- function(job) if (job$process == Sys.getpid()) .Call(cpp_job_exit, job$group)

is_chief <- function(config) (job_of(config)$rank %||% 0) == 0

# What a run config says of this process.
role_in_job <- function(config) {
  job <- job_of(config)
  rank <- as.integer(job$rank %||% 0)
  list(
    is_chief = rank == 0, task_type = if (rank == 0) "chief" else "worker",
    task_id = max(rank - 1L, 0L), num_worker_replicas = as.integer(job$size %||% 1)
  )
}

# Calls `fn(job)` on every rank. If it fails on one, it fails on all. If the `work` `may_be_alone`,
# `job` is NULL inside other work, such as in a hook, and once the other ranks have ended.
in_job <- function(config, work, fn, may_be_alone = FALSE) {
  job <- job_of(config)
  if (is.null(job)) return(fn(NULL))
  if (!job$is_open && job$process == Sys.getpid()) {
    return(work_together(job, work, fn, may_be_alone))
  }
  if (may_be_alone) return(fn(NULL))
  abort_argument("A model with an {.fn mpi_strategy} can't train inside another such run, or in a
                  forked process.")
}

work_together <- function(job, work, fn, may_be_alone = FALSE) {
  if (!is.null(job$fault)) abort_as("unavailable", job$fault)
  if (!.Call(cpp_job_open, job$group, work, may_be_alone)) return(fn(NULL))
  job$is_open <- TRUE
  failure <- list(classes = character(), message = "It was interrupted.")
  on.exit(suspendInterrupts({
    job$is_open <- FALSE
    .Call(cpp_job_close, job$group, failure)
  }))
  result <- withCallingHandlers(fn(job), error = function(error) {
    text <- paste(cli::ansi_strip(conditionMessage(error)), collapse = "\n")
    failure <<- list(classes = class(error), message = text)
  })
  failure <- NULL
  result
}

# `value` is evaluated only on the chief.
from_chief <- function(job, value) {
  if (is.null(job)) return(value)
  bytes <- if (job$rank == 0) serialize(value, NULL) else raw()
  unserialize(.Call(cpp_job_broadcast, job$group, bytes))
}

from_all <- function(job, string) .Call(cpp_job_gather, job$group, string)

all_agree <- function(job, string) length(unique(from_all(job, string))) == 1

on_all_ranks <- function(job, flag) {
  if (is.null(job)) flag else all(as.logical(from_all(job, as.character(flag))))
}
