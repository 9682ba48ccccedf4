#include "distribute/replica.h"

#include <algorithm>
#include <tuple>

#include "core/error.h"

namespace tenterhook {

Replica::Replica(Session& session, int64_t index)
    : session_(session),
      index_(index),
      share_(session.device()->make_tensor({DType::kFloat64, {}})),
      has_rows_(session.device()->make_tensor({DType::kFloat64, {}})) {
  const std::optional<Replication>& replication = session.graph()->replication();
  require(replication.has_value(), "The graph was not built for replicas.");
  session.attach(replication->share, share_);
  session.attach(replication->has_rows, has_rows_);
  set_portion({1, 1, replication->replicas});
}

void Replica::set_portion(const Portion& portion) {
  const auto [own, most, total] = portion;
  if (std::tie(own, most, total) == std::tie(portion_.own, portion_.most, portion_.total)) return;
  portion_ = portion;
  Device& device = *session_.device();
  const double share = static_cast<double>(own) / static_cast<double>(total);
  device.upload(Tensor::scalar(DType::kFloat64, share), share_);
  device.upload(Tensor::scalar(DType::kFloat64, own > 0 ? 1 : 0), has_rows_);
  session_.attach(session_.graph()->replication()->batches,
                  share_.view({DType::kBool, {std::max<int64_t>(own, 1), most, 0}}));
}

void Replica::set_random_counter(int64_t counter) {
  constexpr int kBitsForSteps = 40;
  session_.set_random_counter(counter + (index_ << kBitsForSteps));
}

const VariableStore& Replica::store_of(Store store) const {
  return store == Store::kLocal ? session_.local_variables() : session_.variables();
}

bool Replica::has_changed(Store store) const {
  return store_of(store).version() != versions_[static_cast<size_t>(store)];
}

void Replica::note_unchanged() {
  for (const Store store : kStores)
    versions_[static_cast<size_t>(store)] = store_of(store).version();
}

// One replica's hooks may have added local variables that another lacks.
void Replica::take(Store store, const NamedTensors& variables) {
  if (store == Store::kLasting) return session_.restore(variables);
  for (const Value& local : session_.graph()->collection(collections::kLocalVariables)) {
    const auto given = variables.find(local.name());
    if (given != variables.end() && given->second.type() == local.type()) {
      session_.assign(local, given->second);
    }
  }
}

}  // namespace tenterhook
