#include "cuda/link_set.h"

#include <mutex>
#include <optional>
#include <utility>

#include "core/error.h"
#include "core/polling.h"

namespace tenterhook::gpu {

// Earlier versions write straight into a peer's buffers, which a memory pool does not let them do.
void check_can_link() {
  constexpr int kLeastNcclVersion = 22300;
  const int version = nccl_version();
  if (version >= kLeastNcclVersion) return;
  // NCCL numbered its versions with one digit fewer before 2.9.
  const int minor = version < 10000 ? version / 100 % 10 : version / 100 % 100;
  fail(ErrorCode::kUnavailable, "The NCCL that was found is version 2.", minor,
       ", and 2.23 or later is needed.");
}

/// What the threads of all the links share.
class LinkSet::FirstFailure {
 public:
  std::optional<Error> get() const {
    const std::lock_guard lock(mutex_);
    return error_;
  }

  /// Keeps `error` unless there has been an earlier one, and gives the one that is kept.
  Error record(const Error& error) {
    const std::lock_guard lock(mutex_);
    if (!error_) error_ = error;
    return *error_;
  }

 private:
  mutable std::mutex mutex_;
  std::optional<Error> error_;
};

class LinkSet::Link final : public DeviceLink {
 public:
  Link(std::unique_ptr<Communicator> communicator, std::shared_ptr<FirstFailure> failure,
       double patience_seconds)
      : communicator_(std::move(communicator)),
        failure_(std::move(failure)),
        patience_seconds_(patience_seconds) {}

  void wait_until_open() {
    run_to_end([] {});
  }

  void sum(const Tensor& own, const Tensor& total) override {
    run_to_end([&] { communicator_->start_sum(own, total); });
  }

  void gather(const Tensor& own, const Tensor& all, const std::vector<int64_t>& bytes) override {
    run_to_end([&] { communicator_->start_gather(own, all, bytes); });
  }

 private:
  void throw_any_failure() const {
    if (const std::optional<Error> error = failure_->get()) throw Error(*error);
  }

  template <typename Start>
  void run_to_end(const Start& start) {
    try {
      throw_any_failure();
      start();
      poll_until([this](double seconds) {
        if (communicator_->is_done()) return true;
        throw_any_failure();
        if (seconds <= patience_seconds_) return false;
        fail(ErrorCode::kUnavailable, "NCCL has not finished an exchange between the GPUs in ",
             patience_seconds_, " seconds.\nSet `NCCL_DEBUG=INFO` before R starts to see why.");
      });
    } catch (const Error& error) {
      // The others must hear of the failure first, since an abort may wait for theirs.
      const Error first = failure_->record(error);
      communicator_.reset();
      throw Error(first);
    }
  }

  std::unique_ptr<Communicator> communicator_;
  std::shared_ptr<FirstFailure> failure_;
  double patience_seconds_;
};

LinkSet::LinkSet(const std::vector<Driver*>& drivers, double patience_seconds)
    : failure_(std::make_shared<FirstFailure>()) {
  check_can_link();
  for (std::unique_ptr<Communicator>& communicator : open_communicators(drivers)) {
    const auto link = std::make_shared<Link>(std::move(communicator), failure_, patience_seconds);
    link->wait_until_open();
    links_.push_back(link);
  }
}

bool LinkSet::is_broken() const { return failure_->get().has_value(); }

}  // namespace tenterhook::gpu
