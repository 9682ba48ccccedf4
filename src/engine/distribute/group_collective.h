#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "distribute/group.h"
#include "runtime/collective.h"

namespace tenterhook {

/// One member's collective ops. An accelerator's tensors go by the link or, with none, by the host.
class GroupCollective final : public Collective,
                              public std::enable_shared_from_this<GroupCollective> {
 public:
  explicit GroupCollective(std::shared_ptr<Group> group, std::shared_ptr<DeviceLink> link = nullptr)
      : group_(std::move(group)), link_(std::move(link)) {}

  Group& group() const { return *group_; }

  /// Runs a plan that the other members are running too. At any other time the ops work alone.
  void in_step(const std::function<void()>& run);

  Kernel bind(const KernelArgs& args, const std::shared_ptr<Device>& device,
              bool is_of_step) override;

 private:
  class Exchange;

  std::shared_ptr<Group> group_;
  std::shared_ptr<DeviceLink> link_;
  bool is_in_step_ = false;
};

}  // namespace tenterhook
