replica_models <- function() {
  env <- new.env(parent = parent.frame())
  withr::with_preserve_seed(sys.source(testthat::test_path("fixtures", "replicas.R"), env))
  env
}

# Whole results, each number within 1e-5 of its size or of 1.
expect_same_numbers <- function(object, expected) {
  object <- unlist(object)
  expected <- unlist(expected)
  testthat::expect_identical(names(object), names(expected))
  gaps <- abs(object - expected) / pmax(1, abs(expected))
  testthat::expect_lte(max(gaps), 1e-5, label = names(which.max(gaps)))
}

# Runs `fn(folder, rank)` on each rank of a real MPI job, with fixtures/replicas.R loaded. Gives the
# exit `status`, the `output`, and the `values` that the ranks returned.
on_ranks <- function(count, fn, folder = withr::local_tempdir(.local_envir = parent.frame())) {
  testthat::skip_on_cran()
  testthat::skip_if_not_installed("callr")
  testthat::skip_if(!engine_info()$mpi || !nzchar(Sys.which("mpirun")), "There is no MPI")
  script <- withr::local_tempfile(fileext = ".R")
  results <- file.path(withr::local_tempdir(), seq_len(count))
  fixture <- normalizePath(testthat::test_path("fixtures", "replicas.R"))
  writeLines(con = script, deparse(bquote({
    library(tenterhook)
    source(.(fixture))
    config <- run_config(train_distribute = mpi_strategy())
    rank <- if (config$is_chief) 0 else config$task_id + 1
    set.seed(rank)
    saveRDS(.(utils::removeSource(fn))(.(folder), rank), .(results)[[rank + 1]])
  })))
  # Only memory joins the ranks, and they may outnumber the processors.
  settings <- c(
    OMPI_ALLOW_RUN_AS_ROOT = "1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM = "1",
    OMPI_MCA_rmaps_base_oversubscribe = "1",
    PRTE_MCA_rmaps_default_mapping_policy = ":oversubscribe",
    OMPI_MCA_mpi_yield_when_idle = "1", OMPI_MCA_pml = "ob1", OMPI_MCA_btl = "^tcp,openib,ofi,uct",
    OMPI_MCA_plm_rsh_agent = "false", R_TESTS = "",
    R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep)
  )
  job <- callr::run(
    "mpirun", c("-n", count, file.path(R.home("bin"), "Rscript"), script), timeout = 120,
    env = c("current", settings), error_on_status = FALSE, stderr_to_stdout = TRUE,
    cleanup_tree = TRUE
  )
  if (job$timeout) stop("The job hung:\n", job$stdout)
  values <- lapply(results, function(path) if (file.exists(path)) readRDS(path))
  list(status = job$status, output = job$stdout, values = values)
}

values_on_ranks <- function(count, fn, ...) {
  job <- on_ranks(count, fn, ...)
  if (job$status != 0) stop("The job failed:\n", job$output)
  job$values
}
