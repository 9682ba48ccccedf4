#include "core/memory.h"
#include "core/platform.h"
#include "engine.h"
#include "r-calls.h"
#include "r-values.h"

using namespace tenterhook;

// [[Rcpp::export(rng = false)]]
SEXP cpp_engine_isa() {
  return guarded([] { return r_string(active_isa()); });
}

// [[Rcpp::export(rng = false)]]
int cpp_engine_processors() { return usable_processors(); }

// [[Rcpp::export(rng = false)]]
double cpp_engine_bytes() { return static_cast<double>(host_bytes_in_use()); }
