#include "bridge/graphs/r-eager.h"

#include <algorithm>

#include "core/memory.h"
#include "engine.h"
#include "bridge/values/r-calls.h"
#include "bridge/values/r-values.h"

namespace tenterhook {
namespace {

int64_t ask_r(const char* function) { return as_integer(r_call(package_function(function))); }

// Every op asks, so R checks the option only when it has changed.
std::shared_ptr<Device> current_device() {
  static SEXP name = Rf_install("tenterhook.threads");
  static std::shared_ptr<Device> device;
  static double known_setting = 0;
  SEXP option = Rf_GetOption1(name);
  const bool is_number = Rf_isNumeric(option) && Rf_xlength(option) == 1;
  const double setting = is_number ? Rf_asReal(option) : Rf_isNull(option) ? R_PosInf : R_NaN;
  if (!device || setting != known_setting) {
    device = make_device(static_cast<int>(ask_r("eager_threads")));
    known_setting = setting;
  }
  return device;
}

}  // namespace

const std::shared_ptr<EagerGraph>& eager_graph() {
  static RHost host;
  static const auto graph = [] {
    EagerContext context{current_device, [] { return static_cast<uint64_t>(ask_r("draw_seed")); }};
    context.host = &host;
    return std::make_shared<EagerGraph>(standard_ops(), std::make_shared<EagerContext>(context));
  }();
  return graph;
}

void collect_eager_garbage() {
  constexpr int64_t kBytesBetweenChecks = int64_t{32} << 20;
  static int64_t lowest = 0;
  lowest = std::min(lowest, host_bytes_in_use());
  if (host_bytes_in_use() - lowest < kBytesBetweenChecks) return;
  r_call(package_function("collect_garbage_if_grown"));
  lowest = host_bytes_in_use();
}

}  // namespace tenterhook
