#pragma once

#include <vector>

#include "estimator/estimator.h"

// Five of the workloads as graphs of the engine, for the benchmarks that run without R.

namespace tenterhook {

struct Benchmark {
  /// The loss and Adam's step, for float32 `rows` and int32 `labels`.
  ModelSpec build(Graph& graph, const Value& rows, const Value& labels) const;

  const char* name;
  Value (*features)(Graph& graph, const Value& rows);
  int64_t inputs;
  int64_t classes;
  int64_t batch_size;
};

std::vector<Benchmark> all_benchmarks();

}  // namespace tenterhook
