#include "cuda/driver.h"

#include <optional>

#include "core/error.h"
#include "cuda/nvidia/blas.h"
#include "cuda/nvidia/dnn.h"
#include "cuda/nvidia/memory_pool.h"
#include "cuda/nvidia/sort.h"
#include "cuda/nvidia/status.h"

namespace tenterhook::gpu {
namespace {

/// Owns one of CUDA's objects. A forked child must not even destroy them.
template <typename Object>
std::shared_ptr<Object> own(Object* object, cudaError_t (*destroy)(Object*)) {
  return {object, [destroy](Object* owned) {
            if (!is_cuda_inherited()) destroy(owned);
          }};
}

cudaStream_t make_stream(int gpu) {
  check(cudaSetDevice(gpu), "select the GPU");
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "start on the GPU");
  return stream;
}

class NvidiaEvent final : public Event {
 public:
  explicit NvidiaEvent(cudaStream_t stream) : stream_(stream) {
    cudaEvent_t event = nullptr;
    check(cudaEventCreate(&event), "make an event");
    event_ = own(event, cudaEventDestroy);
  }

  void record() override { check(cudaEventRecord(event_.get(), stream_), "record an event"); }
  void wait() override { check(cudaEventSynchronize(event_.get()), "finish its work"); }

  double seconds_since(const Event& earlier) override {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, static_cast<const NvidiaEvent&>(earlier).event_.get(),
                               event_.get()),
          "time a kernel");
    return milliseconds / 1000.0;
  }

 private:
  cudaStream_t stream_;
  std::shared_ptr<CUevent_st> event_;
};

/// There is at most one for each GPU, which is never destroyed.
class NvidiaDriver final : public Driver {
 public:
  NvidiaDriver(int gpu, std::string name) : gpu_(gpu), name_(std::move(name)) {}

  cudaStream_t stream() const { return stream_; }

  std::string name() const override { return name_; }
  int gpu() const override { return gpu_; }
  bool has_bfloat16() const override {
    constexpr int kAmpere = 8;
    int generation = 0;
    check(cudaDeviceGetAttribute(&generation, cudaDevAttrComputeCapabilityMajor, gpu_),
          "describe the GPU");
    return generation >= kAmpere;
  }
  // A failure shows in the call that follows.
  void make_current() override { cudaSetDevice(gpu_); }
  int64_t free_bytes() override { return pool_.free_bytes(); }
  std::byte* allocate(int64_t bytes) override { return pool_.allocate(bytes); }
  void release(std::byte* memory) noexcept override { pool_.release(memory); }
  bool reserve(int64_t bytes) override { return pool_.reserve(bytes); }

  std::byte* allocate_pinned(int64_t bytes) override {
    void* memory = nullptr;
    if (cudaMallocHost(&memory, bytes) == cudaSuccess) return static_cast<std::byte*>(memory);
    cudaGetLastError();
    return nullptr;
  }

  void release_pinned(std::byte* memory) noexcept override {
    cudaStreamSynchronize(stream_);
    cudaFreeHost(memory);
  }

  void copy(void* to, const void* from, int64_t bytes, Direction direction) override {
    if (bytes == 0) return;
    const cudaMemcpyKind kind =
        direction == Direction::kToDevice ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
    check(cudaMemcpyAsync(to, from, bytes, kind, stream_), "copy");
  }

  void call_on_host(Kernel* work) override {
    const cudaHostFn_t call = [](void* kernel) { (*static_cast<Kernel*>(kernel))(); };
    check(cudaLaunchHostFunc(stream_, call, work), "call the host");
  }

  void synchronize() override { check(cudaStreamSynchronize(stream_), "finish its work"); }
  std::unique_ptr<Event> make_event() override { return std::make_unique<NvidiaEvent>(stream_); }

  Kernel capture(const Kernel& work) override {
    const std::shared_ptr<CUgraph_st> graph = record(work);
    cudaGraphExec_t executable = nullptr;
    if (!graph || cudaGraphInstantiate(&executable, graph.get(), 0) != cudaSuccess) {
      cudaGetLastError();
      return nullptr;
    }
    return [stream = stream_, owned = own(executable, cudaGraphExecDestroy)] {
      check(cudaGraphLaunch(owned.get(), stream), "launch a graph");
    };
  }

  std::shared_ptr<LibraryPlan> plan(const Gemm& gemm) override { return blas_.plan(gemm); }

  std::shared_ptr<LibraryPlan> plan(const Convolution& convolution) override {
    // Starting cuDNN takes time and memory that a model with no convolution can do without.
    if (!dnn_) dnn_.emplace(stream_);
    return dnn_->plan(convolution);
  }

  int64_t sort(const SortedPairs& pairs, void* workspace, int64_t workspace_bytes) override {
    return radix_sort(pairs, workspace, workspace_bytes, stream_);
  }

  int64_t sum_earlier(const int32_t* values, int32_t* sums, int64_t count, void* workspace,
                      int64_t workspace_bytes) override {
    return exclusive_sum(values, sums, count, workspace, workspace_bytes, stream_);
  }

 private:
  /// Null if `work` fails. It is then run as it is, which reports any failure that is real.
  std::shared_ptr<CUgraph_st> record(const Kernel& work) {
    check(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal), "record a graph");
    bool is_whole = true;
    try {
      work();
    } catch (const std::exception&) {
      is_whole = false;
    }
    cudaGraph_t graph = nullptr;
    if (cudaStreamEndCapture(stream_, &graph) != cudaSuccess || graph == nullptr) return nullptr;
    const std::shared_ptr<CUgraph_st> owned = own(graph, cudaGraphDestroy);
    return is_whole ? owned : nullptr;
  }

  int gpu_;
  std::string name_;
  cudaStream_t stream_ = make_stream(gpu_);
  MemoryPool pool_{gpu_, stream_};
  Blas blas_{stream_};
  std::optional<Dnn> dnn_;
};

}  // namespace

cudaStream_t stream_of(Driver& driver) { return static_cast<NvidiaDriver&>(driver).stream(); }

void check_launch() { check(cudaGetLastError(), "launch a kernel"); }

Strings list_gpus() {
  int driver_version = 0;
  cudaDriverGetVersion(&driver_version);
  if (driver_version > 0) claim_cuda();
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count == 0) status = cudaErrorNoDevice;
  if (status != cudaSuccess) {
    fail(ErrorCode::kUnavailable, diagnose(status, driver_version, CUDART_VERSION));
  }
  Strings names;
  for (int device = 0; device < count; ++device) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, device), "describe the GPU");
    names.emplace_back(properties.name);
  }
  BlasLibrary::get();
  DnnLibrary::get();
  return names;
}

std::unique_ptr<Driver> open_driver(int gpu) {
  return std::make_unique<NvidiaDriver>(gpu, list_gpus().at(gpu));
}

}  // namespace tenterhook::gpu
