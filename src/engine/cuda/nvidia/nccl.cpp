#include "core/error.h"
#include "cuda/driver.h"

#if __has_include(<nccl.h>)
#include <nccl.h>

#include "core/shared_library.h"
#endif

namespace tenterhook::gpu {

#if __has_include(<nccl.h>)

cudaStream_t stream_of(Driver& driver);

namespace {

struct NcclLibrary {
  static const NcclLibrary& get() {
    static const NcclLibrary library;
    return library;
  }

  void check(ncclResult_t status) const {
    if (status != ncclSuccess)
      fail(ErrorCode::kUnavailable, "NCCL failed: ", describe(status), ".");
  }

  SharedLibrary file{TENTERHOOK_CUDA_LIBRARIES, "libnccl.so.2"};
  decltype(&ncclGetErrorString) describe = TENTERHOOK_FIND(file, ncclGetErrorString);
  decltype(&ncclCommInitAll) open_all = TENTERHOOK_FIND(file, ncclCommInitAll);
  decltype(&ncclAllReduce) all_reduce = TENTERHOOK_FIND(file, ncclAllReduce);
  decltype(&ncclBroadcast) broadcast = TENTERHOOK_FIND(file, ncclBroadcast);
  decltype(&ncclGroupStart) start_group = TENTERHOOK_FIND(file, ncclGroupStart);
  decltype(&ncclGroupEnd) end_group = TENTERHOOK_FIND(file, ncclGroupEnd);
};

/// Like its driver, it is never destroyed.
class NcclLink final : public DeviceLink {
 public:
  NcclLink(Driver& driver, ncclComm_t communicator)
      : driver_(driver), communicator_(communicator) {}

  void sum(const Tensor& own, const Tensor& total) override {
    driver_.make_current();
    const ncclDataType_t type = own.dtype() == DType::kFloat32 ? ncclFloat32 : ncclFloat64;
    nccl_.check(nccl_.all_reduce(own.raw(), total.raw(), own.elements(), type, ncclSum,
                                 communicator_, stream_of(driver_)));
  }

  // NCCL's own gather needs parts of one size.
  void gather(const Tensor& own, const Tensor& all, const std::vector<int64_t>& bytes) override {
    driver_.make_current();
    nccl_.check(nccl_.start_group());
    ncclResult_t status = ncclSuccess;
    std::byte* to = all.raw();
    for (size_t root = 0; root < bytes.size() && status == ncclSuccess; to += bytes[root++]) {
      status = nccl_.broadcast(own.raw(), to, bytes[root], ncclUint8, static_cast<int>(root),
                               communicator_, stream_of(driver_));
    }
    const ncclResult_t ended = nccl_.end_group();
    nccl_.check(status);
    nccl_.check(ended);
  }

 private:
  const NcclLibrary& nccl_ = NcclLibrary::get();
  Driver& driver_;
  ncclComm_t communicator_;
};

}  // namespace

void check_can_link() { NcclLibrary::get(); }

DeviceLinks link_drivers(const std::vector<Driver*>& drivers) {
  const NcclLibrary& nccl = NcclLibrary::get();
  std::vector<int> gpus;
  gpus.reserve(drivers.size());
  for (const Driver* driver : drivers) gpus.push_back(driver->gpu());
  std::vector<ncclComm_t> communicators(drivers.size());
  nccl.check(nccl.open_all(communicators.data(), static_cast<int>(gpus.size()), gpus.data()));
  DeviceLinks links;
  for (Driver* driver : drivers) {
    links.push_back(std::make_shared<NcclLink>(*driver, communicators[links.size()]));
  }
  return links;
}

#else

void check_can_link() {
  fail(ErrorCode::kUnavailable, "tenterhook was installed where the CUDA toolkit had no nccl.h.");
}

DeviceLinks link_drivers(const std::vector<Driver*>& /*drivers*/) {
  check_can_link();
  return {};
}

#endif

}  // namespace tenterhook::gpu
