#include "distribute/mirrors.h"

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "data/device_batches.h"

namespace tenterhook {
namespace {

/// Runs one replica's part of a step. Throws what it threw, or else what any other did.
void take_part(GroupCollective& collective, const std::function<void()>& run) {
  Group& group = collective.group();
  try {
    collective.in_step(run);
  } catch (const Error& error) {
    group.close(error);
    throw;
  } catch (...) {
    group.close(Error(ErrorCode::kResourceExhausted, "It ran out of memory, or was interrupted."));
    throw;
  }
  group.close(std::nullopt);
}

}  // namespace

class Mirrors::Mirror {
 public:
  Mirror(const Session& original, int64_t index, const std::shared_ptr<Device>& device,
         std::shared_ptr<GroupCollective> collective, Values placeholders,
         const std::vector<Tensor>& like)
      : index_(index),
        collective_(std::move(collective)),
        session_(original.graph(), options_for(original, device)),
        replica_(session_, index),
        placeholders_(std::move(placeholders)) {
    for (const Tensor& block : like) {
      blocks_.emplace_back(block.type());
      const bool is_host = device->accelerator() == nullptr;
      on_device_.push_back(is_host ? blocks_.back() : device->make_tensor(block.type()));
    }
    thread_ = std::thread([this] { serve(); });
  }

  ~Mirror() {
    signal(State::kEnding);
    thread_.join();
  }
  Mirror(const Mirror&) = delete;
  Mirror& operator=(const Mirror&) = delete;

  Replica& replica() { return replica_; }

  void prepare(const ShardedSource& source, const Work& work) {
    const int64_t rows = source.copy_part(index_, blocks_);
    Device& device = *session_.device();
    for (size_t i = 0; i < blocks_.size(); ++i) {
      const Tensor part = first_rows(blocks_[i], rows);
      const Tensor there = on_device_[i].view(part.type());
      if (device.accelerator() != nullptr) device.upload(part, there);
      session_.attach(placeholders_[i], there);
    }
    replica_.set_portion(source.portion_of(index_));
    replica_.set_random_counter(work.random_counter);
    plan_ = session_.prepare(work.fetches, work.fetches.size(), work.feeds);
  }

  /// The thread is done with the session once the step's group has closed.
  void start() { signal(State::kAsked); }

 private:
  enum class State { kIdle, kAsked, kEnding };

  SessionOptions options_for(const Session& original, const std::shared_ptr<Device>& device) const {
    SessionOptions options{device, std::make_shared<VariableStore>(), original.seed()};
    for (const auto& [name, value] : original.variables().on_host()) {
      options.variables->insert(name, value);
    }
    options.collective = collective_;
    return options;
  }

  void signal(State state) {
    const std::lock_guard lock(mutex_);
    state_ = state;
    has_changed_.notify_one();
  }

  void serve() {
    for (;;) {
      {
        std::unique_lock lock(mutex_);
        has_changed_.wait(lock, [this] { return state_ != State::kIdle; });
        if (std::exchange(state_, State::kIdle) == State::kEnding) return;
      }
      try {
        take_part(*collective_, [this] { session_.execute(*plan_); });
      } catch (const std::exception&) {
        // The group has told the loop's thread, which reports it.
      }
    }
  }

  int64_t index_;
  std::shared_ptr<GroupCollective> collective_;
  Session session_;
  Replica replica_;
  Values placeholders_;
  std::vector<Tensor> blocks_;
  std::vector<Tensor> on_device_;
  std::shared_ptr<Plan> plan_;

  std::mutex mutex_;
  std::condition_variable has_changed_;
  State state_ = State::kIdle;
  std::thread thread_;
};

Mirrors::Mirrors(std::vector<std::shared_ptr<Device>> devices, const DeviceLinks& links,
                 Source& input)
    : devices_(std::move(devices)),
      source_(input, {0, static_cast<int64_t>(devices_.size())}, true) {
  for (const auto& transport : thread_transports(static_cast<int>(devices_.size()))) {
    collectives_.push_back(
        std::make_shared<GroupCollective>(std::make_shared<Group>(transport, "replica"),
                                          links.empty() ? nullptr : links.at(transport->rank())));
  }
}

Mirrors::~Mirrors() = default;

NamedTensors Mirrors::variables_of(size_t replica) const {
  return (replica == 0 ? *own_ : mirrors_.at(replica - 1)->replica())
      .variables(Replica::Store::kLasting);
}

void Mirrors::join(Session& session, const Values& batch_blocks) {
  own_.emplace(session, 0);
  for (size_t i = 1; i < devices_.size(); ++i) {
    mirrors_.push_back(std::make_unique<Mirror>(session, i, devices_[i], collectives_[i],
                                                batch_blocks, source_.blocks()));
  }
  spread(Replica::Store::kLocal);
  own_->note_unchanged();
}

void Mirrors::spread(Replica::Store store) {
  const NamedTensors variables = own_->variables(store);
  for (const auto& mirror : mirrors_) mirror->replica().take(store, variables);
}

std::string Mirrors::agree_on_step(const std::string& stop_reason) {
  if (stop_reason.empty()) own_->set_portion(source_.portion_of(0));
  return stop_reason;
}

void Mirrors::run_step(const Work& work, const std::function<void()>& run_own) {
  for (const Replica::Store store : Replica::kStores) {
    if (own_->has_changed(store)) spread(store);
  }
  for (const auto& mirror : mirrors_) mirror->prepare(source_, work);
  for (const auto& mirror : mirrors_) mirror->start();
  take_part(*collectives_[0], run_own);
  own_->note_unchanged();
}

}  // namespace tenterhook
