#include "monitor/monitor.h"

#include <algorithm>
#include <utility>

#include "estimator/estimator.h"

namespace tenterhook {

int64_t Monitor::global_step() const { return trained_steps(session_->variables()); }

void Monitor::restore(const NamedTensors& variables, RunMemory memory, const std::string& prefix,
                      Host& host) {
  check_can_restore(variables, prefix);
  session_->restore(variables);
  iterators_.restore(std::exchange(memory.iterators, {}), host);
  memory_ = std::move(memory);
}

std::unique_ptr<MonitoredSession> Monitor::open(Values fetches, Value loss, const Hooks& hooks,
                                                Host& host) {
  before_open(host);
  Step step{Mode::kTrain, std::move(fetches), std::move(loss)};
  step.memory = &memory_;
  step.driver = this;
  return std::make_unique<MonitoredSession>(session_, std::move(step), hooks, host);
}

Value find_loss(const Graph& graph, const Values& fetches) {
  Values candidates = graph.collection(collections::kMinimizedLosses);
  const std::optional<Value> named = graph.lookup("loss");
  if (named && !named->is_operation() && is_float(named->dtype()) && named->rank() == 0) {
    candidates.insert(candidates.begin(), *named);
  }
  const auto found = std::find_if(candidates.begin(), candidates.end(), [&](const Value& loss) {
    return fetches.empty() || depends_on(fetches, loss);
  });
  return found == candidates.end() ? Value() : *found;
}

}  // namespace tenterhook
