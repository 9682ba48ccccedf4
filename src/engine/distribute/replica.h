#pragma once

#include <array>
#include <cstdint>

#include "data/sharded_source.h"
#include "runtime/session.h"

namespace tenterhook {

/// The session of one replica, whose graph is replicated. The session must outlive it.
class Replica {
 public:
  /// The variables that are kept with the weights, and the local ones.
  enum class Store { kLasting, kLocal };
  static constexpr std::array<Store, 2> kStores = {Store::kLasting, Store::kLocal};

  Replica(Session& session, int64_t index);

  Session& session() const { return session_; }
  void set_portion(const Portion& portion);
  /// So that replicas draw different numbers, and the first the same as a lone session would.
  void set_random_counter(int64_t counter);

  /// Whether anything has been set since note_unchanged().
  bool has_changed(Store store) const;
  void note_unchanged();
  NamedTensors variables(Store store) const { return store_of(store).on_host(); }
  void take(Store store, const NamedTensors& variables);

 private:
  const VariableStore& store_of(Store store) const;

  Session& session_;
  int64_t index_;
  Portion portion_{0, 0, 0};
  Tensor share_;
  Tensor has_rows_;
  std::array<uint64_t, 2> versions_{};
};

}  // namespace tenterhook
