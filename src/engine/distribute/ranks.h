#pragma once

#include <memory>
#include <optional>

#include "distribute/group_collective.h"
#include "distribute/replica.h"
#include "hooks/hook.h"
#include "hooks/replicas.h"

namespace tenterhook {

/// The root's tensors, which are on the host.
NamedTensors broadcast_tensors(Group& group, const NamedTensors& tensors, int root);

/// One loop's place among those of a group, each with its own session and hooks. The group must be
/// open. In training they take each step together; in evaluation they meet only at the end.
class Ranks final : public Replicas {
 public:
  /// If the ranks `share_input`, `input` is the same on all and has the batches of all. Otherwise
  /// it is this rank's own. It must outlive this.
  Ranks(const std::shared_ptr<Group>& group, Mode mode, Source& input, bool shares_input);

  /// What the loop must read, and its session run with.
  Source& source() { return source_; }
  std::shared_ptr<Collective> collective() const { return collective_; }
  int size() const { return group_.size(); }

  /// The device on which this rank trains. CPUs and GPUs round differently, so their weights would
  /// drift apart: unless every rank has `chosen` a GPU, all take their `cpu`. That is an error if
  /// any rank `insists` on its GPU.
  std::shared_ptr<Device> agree_on_device(const std::shared_ptr<Device>& chosen, bool insists,
                                          const std::shared_ptr<Device>& cpu, Host& host);

  /// Replaces floating-point variables by their sums over the ranks.
  void add_up(const Values& variables);
  /// Returns the numbers of all the ranks, in the ranks' order.
  std::vector<double> join_numbers(const std::vector<double>& own);

  void join(Session& session, const Values& batch_blocks) override;
  std::string agree_on_step(const std::string& stop_reason) override;
  void run_step(const Work& work, const std::function<void()>& run_own) override;
  void note_common_changes() override;
  void finish() override;
  bool has_other_loops() const override { return is_training_; }
  double common_time(double own_time) override;

 private:
  void spread(Replica::Store store, int root);
  void spread_changes();

  std::shared_ptr<GroupCollective> collective_;
  Group& group_;
  bool is_training_;
  ShardedSource source_;
  std::optional<Replica> replica_;
};

}  // namespace tenterhook
