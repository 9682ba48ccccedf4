#include "bridge/values/entry-points.h"
#include "core/memory.h"
#include "core/platform.h"
#include "cuda/gpu.h"
#include "distribute/mpi.h"
#include "engine.h"
#include "bridge/values/r-calls.h"
#include "bridge/values/r-values.h"

using namespace tenterhook;

SEXP cpp_engine_isa() { return r_string(active_isa()); }

int cpp_engine_processors() { return usable_processors(); }

double cpp_engine_bytes() { return static_cast<double>(host_bytes_in_use() + gpu_bytes_in_use()); }

bool cpp_engine_has_cuda() { return is_built_with_cuda(); }

void cpp_engine_check_mpi() { check_has_mpi(); }

void cpp_engine_check_nccl() { check_has_nccl(); }

SEXP cpp_engine_gpus() { return r_strings(find_gpus()); }

SEXP cpp_gpu_self_test(bool quick, int index) {
  RHost host;
  const std::vector<CheckResult> checks =
      test_gpu(index, quick ? TestDepth::kQuick : TestDepth::kFull, host);
  const auto strings = [&checks](const auto& property) {
    Strings values;
    for (const CheckResult& check : checks) values.push_back(text(std::invoke(property, check)));
    return r_strings(values);
  };
  const auto numbers = [&checks](const auto& property) {
    std::vector<double> values;
    values.reserve(checks.size());
    for (const CheckResult& check : checks) values.push_back(std::invoke(property, check));
    return r_numbers(values);
  };
  return RList()
      .add("check", strings(&CheckResult::name))
      .add("dtype", strings(&CheckResult::dtype))
      .add("libraries", numbers(&CheckResult::uses_libraries))
      .add("difference", numbers(&CheckResult::difference))
      .add("tolerance", numbers(&CheckResult::tolerance))
      .add("passed", numbers(&CheckResult::passed))
      .add("error", strings(&CheckResult::error))
      .finish();
}

const EntryPoints kEngineEntries{ENTRY(cpp_engine_isa),       ENTRY(cpp_engine_processors),
                                 ENTRY(cpp_engine_bytes),     ENTRY(cpp_engine_has_cuda),
                                 ENTRY(cpp_engine_check_mpi), ENTRY(cpp_engine_check_nccl),
                                 ENTRY(cpp_engine_gpus),      ENTRY(cpp_gpu_self_test)};
