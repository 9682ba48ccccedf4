#include <utility>

#include "core/error.h"
#include "cuda/driver.h"

#if __has_include(<nccl.h>)
#include <nccl.h>
#endif

// Communicators that don't block came with NCCL 2.14.
#if defined(NCCL_CONFIG_INITIALIZER)
#include "core/shared_library.h"
#include "cuda/nvidia/status.h"
#endif

namespace tenterhook::gpu {

#if defined(NCCL_CONFIG_INITIALIZER)

cudaStream_t stream_of(Driver& driver);

namespace {

const SharedLibrary& nccl_file() {
  static const SharedLibrary file(TENTERHOOK_NCCL_LIBRARIES, "libnccl.so.2");
  return file;
}

/// The functions of NCCL that are used, of which a version that is too old may lack some.
struct NcclLibrary {
  static const NcclLibrary& get() {
    static const NcclLibrary library;
    return library;
  }

  /// A call that is still in progress has not failed.
  void check(ncclResult_t status) const {
    if (status == ncclSuccess || status == ncclInProgress) return;
    fail(ErrorCode::kUnavailable, "NCCL failed: ", describe(status), ".");
  }

  /// Makes `call(i)` for each `i` below `count`, as one operation.
  template <typename Call>
  void as_group(size_t count, const Call& call) const {
    check(start_group());
    ncclResult_t status = ncclSuccess;
    for (size_t i = 0; i < count && (status == ncclSuccess || status == ncclInProgress); ++i) {
      status = call(i);
    }
    const ncclResult_t ended = end_group();
    check(status);
    check(ended);
  }

  const SharedLibrary& file = nccl_file();
  decltype(&ncclGetErrorString) describe = TENTERHOOK_FIND(file, ncclGetErrorString);
  decltype(&ncclGetUniqueId) make_id = TENTERHOOK_FIND(file, ncclGetUniqueId);
  decltype(&ncclCommInitRankConfig) open = TENTERHOOK_FIND(file, ncclCommInitRankConfig);
  decltype(&ncclCommGetAsyncError) read_state = TENTERHOOK_FIND(file, ncclCommGetAsyncError);
  decltype(&ncclCommCount) count_members = TENTERHOOK_FIND(file, ncclCommCount);
  decltype(&ncclCommAbort) abandon = TENTERHOOK_FIND(file, ncclCommAbort);
  decltype(&ncclAllReduce) all_reduce = TENTERHOOK_FIND(file, ncclAllReduce);
  decltype(&ncclBroadcast) broadcast = TENTERHOOK_FIND(file, ncclBroadcast);
  decltype(&ncclGroupStart) start_group = TENTERHOOK_FIND(file, ncclGroupStart);
  decltype(&ncclGroupEnd) end_group = TENTERHOOK_FIND(file, ncclGroupEnd);
};

class NcclCommunicator final : public Communicator {
 public:
  explicit NcclCommunicator(Driver& driver) : driver_(driver) {}

  ~NcclCommunicator() override {
    if (communicator_ == nullptr || is_cuda_inherited()) return;
    driver_.make_current();
    nccl_.abandon(communicator_);
  }
  NcclCommunicator(const NcclCommunicator&) = delete;
  NcclCommunicator& operator=(const NcclCommunicator&) = delete;

  /// NCCL can safely abort only a communicator whose calls don't block.
  ncclResult_t start_opening(const ncclUniqueId& id, size_t rank, size_t size) {
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    driver_.make_current();
    return nccl_.open(&communicator_, static_cast<int>(size), id, static_cast<int>(rank), &config);
  }

  void start_sum(const Tensor& own, const Tensor& total) override {
    driver_.make_current();
    const ncclDataType_t type = own.dtype() == DType::kFloat32 ? ncclFloat32 : ncclFloat64;
    nccl_.check(nccl_.all_reduce(own.raw(), total.raw(), own.elements(), type, ncclSum,
                                 communicator_, stream_of(driver_)));
  }

  // NCCL's own gather needs parts of one size.
  void start_gather(const Tensor& own, const Tensor& all,
                    const std::vector<int64_t>& bytes) override {
    driver_.make_current();
    std::byte* next = all.raw();
    nccl_.as_group(bytes.size(), [&](size_t root) {
      std::byte* to = std::exchange(next, next + bytes[root]);
      return nccl_.broadcast(own.raw(), to, bytes[root], ncclUint8, static_cast<int>(root),
                             communicator_, stream_of(driver_));
    });
  }

  // The work is in the stream only once the call is no longer in progress, and an error may
  // arrive at any time until the stream has run it.
  bool is_done() override {
    if (is_in_progress()) return false;
    driver_.make_current();
    const cudaError_t status = cudaStreamQuery(stream_of(driver_));
    if (status == cudaErrorNotReady) return false;
    check(status, "finish its work");
    if (is_in_progress()) return false;
    // Some versions keep a call's background job in its thread's own storage until the next call on
    // the communicator, which may come from another thread. Any call ends the job, so make one
    // here.
    int size = 0;
    nccl_.check(nccl_.count_members(communicator_, &size));
    return true;
  }

 private:
  bool is_in_progress() const {
    ncclResult_t state = ncclSuccess;
    nccl_.check(nccl_.read_state(communicator_, &state));
    nccl_.check(state);
    return state == ncclInProgress;
  }

  const NcclLibrary& nccl_ = NcclLibrary::get();
  Driver& driver_;
  ncclComm_t communicator_ = nullptr;
};

}  // namespace

int nccl_version() {
  int version = 0;
  TENTERHOOK_FIND(nccl_file(), ncclGetVersion)(&version);
  return version;
}

Communicators open_communicators(const std::vector<Driver*>& drivers) {
  const NcclLibrary& nccl = NcclLibrary::get();
  ncclUniqueId id{};
  nccl.check(nccl.make_id(&id));
  Communicators communicators;
  nccl.as_group(drivers.size(), [&](size_t rank) {
    auto communicator = std::make_unique<NcclCommunicator>(*drivers[rank]);
    const ncclResult_t status = communicator->start_opening(id, rank, drivers.size());
    communicators.push_back(std::move(communicator));
    return status;
  });
  return communicators;
}

#else

int nccl_version() {
  fail(ErrorCode::kUnavailable, "tenterhook was installed where there was no recent nccl.h.");
}

Communicators open_communicators(const std::vector<Driver*>& /*drivers*/) {
  nccl_version();
  return {};
}

#endif

}  // namespace tenterhook::gpu
