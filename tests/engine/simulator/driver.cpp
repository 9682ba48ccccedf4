#include <algorithm>
#include <cstring>
#include <deque>
#include <mutex>
#include <new>
#include <numeric>
#include <optional>

#include "core/error.h"
#include "cuda/launch.h"
#include "distribute/transport.h"
#include "simulator/device_memory.h"
#include "simulator/simulator.h"

namespace tenterhook::gpu {
namespace {

constexpr int64_t kWorkspaceBytes = 1000;
constexpr std::align_val_t kPinnedAlignment{256};

thread_local int current_gpu = 0;
// Replicas count from several threads.
std::mutex counts_mutex;

void count(int64_t& counter, int64_t more = 1) {
  const std::lock_guard lock(counts_mutex);
  counter += more;
}

class SimulatedDriver final : public Driver {
 public:
  explicit SimulatedDriver(int gpu) : gpu_(gpu) { current_gpu = gpu; }

  int gpu() const override { return gpu_; }
  bool has_bfloat16() const override { return simulation().has_bfloat16; }
  void make_current() override { current_gpu = gpu_; }

  void add(Kernel work) {
    require(current_gpu == gpu_, "Work went to another GPU's stream.");
    if (recording_) return recording_->push_back(std::move(work));
    stream_.push_back(std::move(work));
  }

  /// Whether a kernel of NCCL's is waiting for another GPU that will never answer.
  void set_stuck(bool is_stuck) { is_stuck_ = is_stuck; }

  /// How much work has ever been added.
  int64_t position() const { return done_ + static_cast<int64_t>(stream_.size()); }

  void run_up_to(int64_t end) {
    require(!recording_, "A wait can't be recorded.");
    if (is_stuck_) {
      count(simulation().hangs);
      is_stuck_ = false;
    }
    if (done_ >= end) return;
    memory_.set_open(true);
    while (done_ < end) {
      const Kernel work = std::move(stream_.front());
      stream_.pop_front();
      ++done_;
      work();
    }
    memory_.set_open(false);
  }

  std::string name() const override { return "simulated"; }
  int64_t free_bytes() override { return simulation().capacity - memory_.bytes_taken(); }

  std::byte* allocate(int64_t bytes) override {
    require(!recording_, "An allocation can't be recorded.");
    std::byte* memory = bytes <= free_bytes() ? memory_.take(bytes) : nullptr;
    if (memory != nullptr) add([=] { DeviceMemory::begin_use(memory, bytes); });
    return memory;
  }

  void release(std::byte* memory) noexcept override {
    add([memory, bytes = memory_.give_back(memory)] { DeviceMemory::end_use(memory, bytes); });
  }

  bool reserve(int64_t bytes) override {
    if (bytes > free_bytes()) return false;
    simulation().reserved_bytes = bytes;
    return true;
  }

  std::byte* allocate_pinned(int64_t bytes) override {
    return static_cast<std::byte*>(operator new(bytes, kPinnedAlignment));
  }

  void release_pinned(std::byte* memory) noexcept override {
    run_up_to(position());
    operator delete(memory, kPinnedAlignment);
  }

  void copy(void* to, const void* from, int64_t bytes, Direction direction) override {
    const bool is_upload = direction == Direction::kToDevice;
    require(memory_.contains(to) == is_upload && memory_.contains(from) != is_upload,
            "A copy goes the wrong way.");
    if (is_upload) count(simulation().uploaded_bytes, bytes);
    add([=] { std::memcpy(to, from, bytes); });
  }

  void call_on_host(Kernel* work) override {
    add([this, work] {
      memory_.set_open(false);
      (*work)();
      memory_.set_open(true);
    });
  }

  void synchronize() override {
    if (done_ < position()) count(simulation().waits);
    run_up_to(position());
  }

  std::unique_ptr<Event> make_event() override;

  Kernel capture(const Kernel& work) override {
    if (!simulation().can_capture) return nullptr;
    recording_.emplace();
    work();
    const auto recorded = std::make_shared<std::vector<Kernel>>(std::move(*recording_));
    recording_.reset();
    return [this, recorded] {
      count(simulation().graph_launches);
      add([recorded] {
        for (const Kernel& kernel : *recorded) kernel();
      });
    };
  }

  std::shared_ptr<LibraryPlan> plan(const Gemm& gemm) override;
  std::shared_ptr<LibraryPlan> plan(const Convolution& convolution) override;

  int64_t sort(const SortedPairs& pairs, void* workspace, int64_t /*workspace_bytes*/) override {
    return add_with_workspace(workspace, [pairs] {
      std::vector<int64_t> order(pairs.count);
      std::iota(order.begin(), order.end(), 0);
      std::stable_sort(order.begin(), order.end(),
                       [&](int64_t a, int64_t b) { return pairs.keys[a] < pairs.keys[b]; });
      for (int64_t i = 0; i < pairs.count; ++i) {
        pairs.sorted_keys[i] = pairs.keys[order[i]];
        pairs.sorted_values[i] = pairs.values[order[i]];
      }
    });
  }

  int64_t sum_earlier(const int32_t* values, int32_t* sums, int64_t count, void* workspace,
                      int64_t /*workspace_bytes*/) override {
    return add_with_workspace(workspace,
                              [=] { std::exclusive_scan(values, values + count, sums, 0); });
  }

  int64_t add_with_workspace(void* workspace, const Kernel& work) {
    if (workspace == nullptr) return kWorkspaceBytes;
    add([=] {
      std::memset(workspace, 0xee, kWorkspaceBytes);
      work();
    });
    return kWorkspaceBytes;
  }

 private:
  int gpu_;
  DeviceMemory memory_;
  std::deque<Kernel> stream_;
  int64_t done_ = 0;
  bool is_stuck_ = false;
  std::optional<std::vector<Kernel>> recording_;
};

/// Each piece of work takes a microsecond.
class SimulatedEvent final : public Event {
 public:
  explicit SimulatedEvent(SimulatedDriver& driver) : driver_(driver) {}

  void record() override { position_ = driver_.position(); }
  void wait() override { driver_.run_up_to(position_); }
  double seconds_since(const Event& earlier) override {
    return 1e-6 *
           static_cast<double>(position_ - static_cast<const SimulatedEvent&>(earlier).position_);
  }

 private:
  SimulatedDriver& driver_;
  int64_t position_ = 0;
};

class SimulatedPlan final : public LibraryPlan {
 public:
  SimulatedPlan(SimulatedDriver& driver, std::function<void(const Operands&)> call)
      : driver_(driver), call_(std::move(call)) {}

  int64_t workspace_bytes() const override { return kWorkspaceBytes; }
  Kernel bind(const Operands& operands, void* workspace) override {
    return [this, operands, workspace] {
      driver_.add_with_workspace(workspace, [call = call_, operands] { call(operands); });
    };
  }

 private:
  SimulatedDriver& driver_;
  std::function<void(const Operands&)> call_;
};

class SimulatedCommunicator final : public Communicator {
 public:
  SimulatedCommunicator(SimulatedDriver& driver, std::shared_ptr<Transport> transport)
      : driver_(driver), transport_(std::move(transport)) {}
  ~SimulatedCommunicator() override {
    if (is_stuck_) driver_.set_stuck(false);
  }
  SimulatedCommunicator(const SimulatedCommunicator&) = delete;
  SimulatedCommunicator& operator=(const SimulatedCommunicator&) = delete;

  // As with a real communicator, nothing keeps the memory for the work.
  void start_sum(const Tensor& own, const Tensor& total) override {
    start([this, own = &own, total = &total] { transport_->sum(*own, *total); });
  }

  void start_gather(const Tensor& own, const Tensor& all,
                    const std::vector<int64_t>& bytes) override {
    start([this, own = own.raw(), all = all.raw(), bytes] { transport_->gather(own, all, bytes); });
  }

  bool is_done() override {
    if (is_stuck_ && simulation().reporting_gpu == driver_.gpu()) {
      fail(ErrorCode::kUnavailable, "NCCL failed: as planned.");
    }
    if (!is_stuck_) driver_.synchronize();
    return !is_stuck_;
  }

 private:
  void start(Kernel exchange) {
    require(!is_stuck_, "A communicator that has failed was used again.");
    require(simulation().nccl_version >= 22300, "NCCL wrote into a peer's memory pool.");
    count(simulation().linked_calls);
    is_stuck_ = ++exchanges_ == simulation().stuck_exchange;
    driver_.make_current();
    is_stuck_ ? driver_.set_stuck(true) : driver_.add(std::move(exchange));
  }

  SimulatedDriver& driver_;
  std::shared_ptr<Transport> transport_;
  int64_t exchanges_ = 0;
  bool is_stuck_ = false;
};

/// The call as a GPU makes it that always rounds to TF32.
template <typename Call>
Call as_made_on(int gpu, Call call) {
  call.allows_tf32 = call.allows_tf32 || simulation().always_using_tf32.count(gpu) > 0;
  return call;
}

std::unique_ptr<Event> SimulatedDriver::make_event() {
  return std::make_unique<SimulatedEvent>(*this);
}

std::shared_ptr<LibraryPlan> SimulatedDriver::plan(const Gemm& gemm) {
  return std::make_shared<SimulatedPlan>(
      *this,
      [call = as_made_on(gpu_, gemm)](const auto& operands) { reference_gemm(call, operands); });
}

std::shared_ptr<LibraryPlan> SimulatedDriver::plan(const Convolution& convolution) {
  ++simulation().convolution_plans;
  if (convolution.padding_before != convolution.padding_after) return nullptr;
  return std::make_shared<SimulatedPlan>(
      *this, [call = as_made_on(gpu_, convolution)](const auto& operands) {
        reference_convolution(call, operands);
      });
}

}  // namespace

// The odd threads go first, backwards, so that one which depends on a neighbour goes wrong.
void run_on_host(Driver& driver, int64_t count, std::function<void(int64_t)> work) {
  static_cast<SimulatedDriver&>(driver).add([count, work = std::move(work)] {
    for (int64_t i = count - 1 - count % 2; i > 0; i -= 2) work(i);
    for (int64_t i = 0; i < count; i += 2) work(i);
  });
}

Strings list_gpus() {
  if (!simulation().is_present) fail(ErrorCode::kUnavailable, "The simulated GPU is absent.");
  claim_cuda();
  return Strings(simulation().gpus, "simulated");
}

std::unique_ptr<Driver> open_driver(int gpu) {
  list_gpus();
  if (simulation().occupied.count(gpu) > 0) {
    fail(ErrorCode::kUnavailable, "Another process has the simulated GPU in exclusive mode.");
  }
  return std::make_unique<SimulatedDriver>(gpu);
}

int nccl_version() { return simulation().nccl_version; }

Communicators open_communicators(const std::vector<Driver*>& drivers) {
  Communicators communicators;
  for (const auto& transport : thread_transports(static_cast<int>(drivers.size()))) {
    auto& driver = static_cast<SimulatedDriver&>(*drivers[communicators.size()]);
    communicators.push_back(std::make_unique<SimulatedCommunicator>(driver, transport));
  }
  return communicators;
}

}  // namespace tenterhook::gpu
