#include "cuda/nvidia/dnn.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/error.h"

namespace tenterhook::gpu {
namespace {

constexpr int64_t kMostConfigurations = 64;
constexpr int64_t kMostDnnWorkspace = int64_t{512} << 20;

class ConvolutionPlan final : public LibraryPlan {
 public:
  ConvolutionPlan(cudnnHandle_t handle, Descriptor plan) : handle_(handle), plan_(std::move(plan)) {
    plan_.get(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1, &workspace_bytes_);
  }

  int64_t workspace_bytes() const override { return workspace_bytes_; }

  Kernel bind(const Operands& operands, void* workspace) override {
    return [this, pack = operand_pack(operands.data(), workspace)] {
      const DnnLibrary& dnn = DnnLibrary::get();
      dnn.check(dnn.execute(handle_, plan_.raw(), pack.raw()), "convolve");
    };
  }

 private:
  cudnnHandle_t handle_;
  Descriptor plan_;
  int64_t workspace_bytes_ = 0;
};

/// Best first.
std::vector<Descriptor> suggested_configurations(const Descriptor& graph,
                                                 cudnnBackendHeurMode_t mode) {
  Descriptor heuristic(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
  heuristic.set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
      .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode);
  if (heuristic.try_finalize() != CUDNN_STATUS_SUCCESS) return {};
  const int64_t count = heuristic.count(CUDNN_ATTR_ENGINEHEUR_RESULTS);
  if (count == 0) return {};
  return heuristic.parts(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR,
                         std::min(count, kMostConfigurations));
}

bool is_acceptable(const Descriptor& configuration, const Convolution& call) {
  const Descriptor engine =
      configuration.parts(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1).at(0);
  std::array<cudnnBackendNumericalNote_t, CUDNN_NUMERICAL_NOTE_TYPE_COUNT> notes{};
  const int64_t note_count = engine.get(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE,
                                        notes.size(), notes.data());
  const auto is_ruled_out = [&call](cudnnBackendNumericalNote_t note) {
    // For float32, tensor cores mean TF32.
    if (note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE) {
      return call.dtype == DType::kFloat32 && !call.allows_tf32;
    }
    // The transforms over large tiles lose digits.
    return note == CUDNN_NUMERICAL_NOTE_FFT || note == CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_6x6 ||
           note == CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_13x13 ||
           note == CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC ||
           note == CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS ||
           note == CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION;
  };
  if (std::any_of(notes.begin(), notes.begin() + note_count, is_ruled_out)) return false;

  // An engine that is compiled on the spot takes seconds, and needs a further library.
  std::array<cudnnBackendBehaviorNote_t, CUDNN_BEHAVIOR_NOTE_TYPE_COUNT> behaviours{};
  const int64_t behaviour_count =
      engine.get(CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, CUDNN_TYPE_BEHAVIOR_NOTE, behaviours.size(),
                 behaviours.data());
  return std::count(behaviours.begin(), behaviours.begin() + behaviour_count,
                    CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION) == 0;
}

}  // namespace

Dnn::Dnn(cudaStream_t stream) {
  const DnnLibrary& dnn = DnnLibrary::get();
  dnn.check(dnn.create(&handle_), "start");
  dnn.check(dnn.set_stream(handle_, stream), "take a stream");
}

std::shared_ptr<LibraryPlan> Dnn::plan(const Convolution& call) const {
  const std::optional<Descriptor> graph = operation_graph(call, handle_);
  if (!graph) return nullptr;
  for (const cudnnBackendHeurMode_t mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
    for (const Descriptor& configuration : suggested_configurations(*graph, mode)) {
      if (!is_acceptable(configuration, call)) continue;
      Descriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
      plan.set(kHandleOfPlan, CUDNN_TYPE_HANDLE, 1, &handle_)
          .set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configuration);
      // A suggestion is no promise.
      if (plan.try_finalize() != CUDNN_STATUS_SUCCESS) continue;
      auto made = std::make_shared<ConvolutionPlan>(handle_, std::move(plan));
      if (made->workspace_bytes() <= kMostDnnWorkspace) return made;
    }
  }
  return nullptr;
}

}  // namespace tenterhook::gpu
