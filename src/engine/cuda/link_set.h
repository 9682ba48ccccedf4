#pragma once

#include <memory>

#include "cuda/driver.h"
#include "runtime/collective.h"

namespace tenterhook::gpu {

/// Throws an unavailable error that says why, unless a suitable NCCL can be loaded.
void check_can_link();

/// The links between several GPUs.
///
/// When an exchange fails on one GPU, NCCL leaves the others' streams waiting for ever. So a link
/// never blocks on its stream: it polls, and once any link has failed, all abort their
/// communicators and throw that first error. The set is then broken, and must be replaced.
class LinkSet {
 public:
  /// Every GPU is idle when an exchange starts, so one that takes this long will never end.
  static constexpr double kPatienceSeconds = 120;

  /// The drivers must outlive the links.
  explicit LinkSet(const std::vector<Driver*>& drivers, double patience_seconds = kPatienceSeconds);

  /// One for each driver.
  const DeviceLinks& links() const { return links_; }
  bool is_broken() const;

 private:
  class FirstFailure;
  class Link;

  std::shared_ptr<FirstFailure> failure_;
  DeviceLinks links_;
};

}  // namespace tenterhook::gpu
