#include "core/thread_pool.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "core/platform.h"

namespace tenterhook {
namespace {

// Long enough to bridge the serial kernels of a step, short enough to free an idle core.
constexpr std::chrono::microseconds kSpinTime{200};
constexpr int kSpinsPerYield = 64;
constexpr int kMaxShares = 64;

/// A run of a job's tasks. Each thread starts on its own, and so meets the data that it had in the
/// last step, before it helps with the others.
struct alignas(64) Share {
  std::atomic<int64_t> unclaimed{0};
  int64_t end = 0;
};

class ThreadPool {
 public:
  /// A pool is never destroyed: its workers sleep until the process ends. A forked child has none
  /// of them and perhaps a locked mutex, so it abandons the parent's pool.
  static ThreadPool& instance() {
    static std::atomic<ThreadPool*> current{nullptr};
    ThreadPool* pool = current;
    if (pool != nullptr && pool->owner_ == process_id()) return *pool;
    auto* fresh = new ThreadPool();
    if (!current.compare_exchange_strong(pool, fresh)) delete fresh;
    return *current;
  }

  /// Returns false, having done nothing, if another job is running.
  bool try_run(int helpers, int64_t count, TaskFunction function, const void* context) {
    if (busy_.exchange(true)) return false;
    start_workers(helpers);
    function_ = function;
    context_ = context;
    unfinished_ = count;
    const int shares = std::min(helpers + 1, kMaxShares);
    for (int i = 0; i < shares; ++i) {
      shares_[i].end = count * (i + 1) / shares;
      shares_[i].unclaimed = shares_[i].end - count * i / shares;
    }
    helpers_ = helpers;
    ++jobs_;
    if (sleepers_ > 0) {
      const std::lock_guard<std::mutex> lock(mutex_);
      work_arrived_.notify_all();
    }
    run_unclaimed_tasks(0);
    for (int spins = 1; unfinished_ > 0; ++spins) {
      spins % kSpinsPerYield == 0 ? std::this_thread::yield() : spin_pause();
    }
    const std::exception_ptr failure = std::exchange(failure_, nullptr);
    busy_ = false;
    if (failure) std::rethrow_exception(failure);
    return true;
  }

 private:
  void start_workers(int wanted) noexcept {
    try {
      for (; workers_ < wanted; ++workers_) std::thread(&ThreadPool::work, this, workers_).detach();
    } catch (const std::exception&) {
      return;  // The system has no more threads to give; the caller takes their share.
    }
  }

  // A job can't end while a claimed task is unfinished, so its fields are safe to read after a
  // claim, and a worker that wakes late delays nobody.
  void run_share(Share& share) {
    for (int64_t left = share.unclaimed; left > 0; left = share.unclaimed) {
      if (!share.unclaimed.compare_exchange_weak(left, left - 1)) continue;
      try {
        function_(context_, share.end - left);
      } catch (...) {
        const std::lock_guard<std::mutex> lock(mutex_);
        if (!failure_) failure_ = std::current_exception();
      }
      --unfinished_;
    }
  }

  void run_unclaimed_tasks(int own) {
    const int shares = std::min(helpers_ + 1, kMaxShares);
    for (int i = 0; i < shares; ++i) run_share(shares_[(own + i) % shares]);
  }

  void wait_for_job(int worker, uint64_t seen) {
    const auto has_work = [&] { return jobs_ != seen && worker < helpers_; };
    const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
    while (std::chrono::steady_clock::now() < deadline) {
      for (int spins = 0; spins < kSpinsPerYield; ++spins) {
        if (has_work()) return;
        spin_pause();
      }
      std::this_thread::yield();
    }
    std::unique_lock<std::mutex> lock(mutex_);
    ++sleepers_;
    work_arrived_.wait(lock, has_work);
    --sleepers_;
  }

  [[noreturn]] void work(int worker) {
    const FlushDenormals flush;
    for (uint64_t seen = 0;;) {
      wait_for_job(worker, seen);
      seen = jobs_;
      run_unclaimed_tasks(worker + 1);
    }
  }

  const int64_t owner_ = process_id();
  std::atomic<bool> busy_{false};
  int workers_ = 0;

  TaskFunction function_ = nullptr;
  const void* context_ = nullptr;
  std::atomic<int> helpers_{0};
  std::atomic<uint64_t> jobs_{0};
  std::array<Share, kMaxShares> shares_;
  std::atomic<int64_t> unfinished_{0};
  std::exception_ptr failure_;

  std::mutex mutex_;
  std::condition_variable work_arrived_;
  std::atomic<int> sleepers_{0};
};

}  // namespace

void run_tasks(int threads, int64_t count, TaskFunction function, const void* context) {
  const auto helpers = static_cast<int>(std::min<int64_t>(threads, count) - 1);
  if (ThreadPool::instance().try_run(helpers, count, function, context)) return;
  for (int64_t task = 0; task < count; ++task) function(context, task);
}

}  // namespace tenterhook
