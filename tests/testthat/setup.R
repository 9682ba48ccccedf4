withr::local_seed(1, .local_envir = teardown_env())
withr::local_options(
  list(tenterhook.threads = 2, tenterhook.quiet = FALSE, rlang_interactive = FALSE),
  .local_envir = teardown_env()
)
