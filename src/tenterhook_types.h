#pragma once

// Rcpp includes the header of this name at the top of its generated glue.

#include <Rcpp/Lightest>

#include "bridge/values/r-calls.h"

// Every entry point shares the one handler of exceptions in called_from_r(), where Rcpp's own
// macros would compile a copy of theirs for each.
#undef BEGIN_RCPP
#undef END_RCPP
#define BEGIN_RCPP return tenterhook::called_from_r([&]() -> SEXP {
#define END_RCPP \
  });
