#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "distribute/group_collective.h"
#include "distribute/replica.h"
#include "hooks/replicas.h"

namespace tenterhook {

/// Replicas of a training loop's session on other devices of this process. The loop's thread gives
/// them their batches and compiles their plans; each has a thread of its own only to run those.
class Mirrors final : public Replicas {
 public:
  /// The loop's own device comes first. `links` has one for each device, or none. `input` has the
  /// batches of all, and must outlive this.
  Mirrors(std::vector<std::shared_ptr<Device>> devices, const DeviceLinks& links, Source& input);
  ~Mirrors() override;
  Mirrors(const Mirrors&) = delete;
  Mirrors& operator=(const Mirrors&) = delete;

  /// What the loop must read, and its session run with.
  Source& source() { return source_; }
  std::shared_ptr<Collective> collective() const { return collectives_[0]; }

  /// A mirror's variables, where the loop's own are number 0.
  NamedTensors variables_of(size_t replica) const;

  void join(Session& session, const Values& batch_blocks) override;
  std::string agree_on_step(const std::string& stop_reason) override;
  void run_step(const Work& work, const std::function<void()>& run_own) override;
  void finish() override {}
  bool has_other_loops() const override { return false; }
  double common_time(double own_time) override { return own_time; }

 private:
  class Mirror;

  void spread(Replica::Store store);

  std::vector<std::shared_ptr<Device>> devices_;
  std::vector<std::shared_ptr<GroupCollective>> collectives_;
  ShardedSource source_;
  std::optional<Replica> own_;
  std::vector<std::unique_ptr<Mirror>> mirrors_;
};

}  // namespace tenterhook
