#include "runtime/plan.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "core/error.h"
#include "core/platform.h"
#include "runtime/accelerator.h"
#include "runtime/memory_planner.h"
#include "runtime/passes.h"
#include "runtime/control_flow.h"

namespace tenterhook {
namespace {

using TensorMap = std::unordered_map<Value, Tensor, ValueHash>;

/// Runs the passes. Fills `tensors` with the memory of the placeholders that they leave.
Values optimize(const PlanRequest& request, const OpRegistry& registry, Device& device,
                TensorMap& tensors) {
  Builder builder(registry);
  Substitutions inputs;
  for (const auto& [value, tensor] : request.inputs) {
    const Value placeholder = builder.source("Placeholder", tensor.type(), value.name());
    inputs.emplace(value, placeholder);
    tensors.emplace(placeholder, tensor);
  }
  std::vector<bool> is_variable;
  is_variable.reserve(request.fetches.size());
  for (const Value& fetch : request.fetches) is_variable.push_back(fetch.is("Variable"));

  const Values specialized = specialize(request.fetches, std::move(inputs), registry, device);
  const Values fused = fuse(specialized, request.step_fetches, registry);
  return snapshot_variables(fused, is_variable, registry);
}

using NodeSet = std::unordered_set<const Node*>;

/// The collectives, and what is computed from them.
NodeSet joint_nodes(const std::vector<const Node*>& nodes) {
  NodeSet joint;
  const auto is_joint = [&joint](const Value& input) { return joint.count(input.node.get()) > 0; };
  for (const Node* node : nodes) {
    if (node->op.kind == OpKind::kCollective ||
        (!joint.empty() && std::any_of(node->inputs.begin(), node->inputs.end(), is_joint))) {
      joint.insert(node);
    }
  }
  return joint;
}

/// The nodes that need a kernel: pure ones with the joint ones last, then guards, then updates,
/// each in the author's order.
std::vector<const Node*> schedule_of(const std::vector<const Node*>& nodes, const NodeSet& joint) {
  std::vector<const Node*> schedule;
  for (const Node* node : nodes) {
    const bool is_view = node->op.view_offset && node->op.view_offset(*node);
    if (node->op.is_pure() && !is_view) schedule.push_back(node);
  }
  std::stable_partition(schedule.begin(), schedule.end(),
                        [&joint](const Node* node) { return joint.count(node) == 0; });
  for (const OpKind kind : {OpKind::kGuard, OpKind::kUpdate}) {
    for (const Node* node : nodes) {
      if (node->op.kind == kind) schedule.push_back(node);
    }
  }
  return schedule;
}

Tensor tensor_of(const Value& value, const TensorMap& tensors) {
  if (value.is_operation()) return {};
  const Storage storage = storage_of(value);
  return tensors.at(storage.owner).view(value.type(), storage.offset);
}

/// Collectives and control flow wait on the host, so only the stretches between those can be
/// replayed.
Kernel replay_of(Accelerator& accelerator, const std::vector<const Node*>& schedule,
                 const std::vector<Kernel>& kernels) {
  std::vector<Kernel> parts;
  std::vector<Kernel> stretch;
  for (size_t i = 0; i < kernels.size(); ++i) {
    if (schedule[i]->op.kind != OpKind::kCollective && !schedule[i]->op.runs_subgraphs) {
      stretch.push_back(kernels[i]);
      continue;
    }
    parts.push_back(accelerator.replayable(std::exchange(stretch, {})));
    parts.push_back(kernels[i]);
  }
  parts.push_back(accelerator.replayable(std::move(stretch)));
  return [parts = std::move(parts)] {
    for (const Kernel& part : parts) part();
  };
}

}  // namespace

Plan::Plan(const PlanRequest& request, const OpRegistry& registry, std::shared_ptr<Device> device)
    : device_(std::move(device)) {
  TensorMap tensors;
  const Values roots = optimize(request, registry, *device_, tensors);
  const std::vector<const Node*> nodes = dependencies(roots);
  const NodeSet joint = joint_nodes(nodes);
  const std::vector<const Node*> schedule = schedule_of(nodes, joint);
  NodeSet of_step;
  if (!joint.empty()) {
    require(request.collective != nullptr, "Only its replicas can run a replicated graph.");
    const auto step_end = roots.begin() + static_cast<ptrdiff_t>(request.step_fetches);
    for (const Node* node : dependencies({roots.begin(), step_end})) of_step.insert(node);
  }

  for (const Node* node : nodes) {
    if (node->op.kind != OpKind::kSource) continue;
    Tensor& tensor = tensors[node->output()];
    if (node->op.name == "Constant") tensor = device_->copy_from_host(node->attrs.tensor("value"));
    if (!tensor) tensor = request.state(*node);
    is_random_ = is_random_ || node->op.name == "RandomState";
    memory_.push_back(tensor);
  }

  const ArenaLayout layout = plan_memory(schedule, roots);
  arena_bytes_ = layout.bytes;
  const Tensor arena({DType::kBool, {}}, device_->allocate(layout.bytes));
  memory_.push_back(arena);
  for (const auto& [value, offset] : layout.offsets) {
    tensors.emplace(value, arena.view(value.type(), offset));
  }

  Tensor gate;
  for (const Node* node : schedule) {
    KernelArgs args{*node, {}, {}, node->op.kind == OpKind::kUpdate ? gate : Tensor()};
    for (const Value& input : node->inputs) args.inputs.push_back(tensor_of(input, tensors));
    if (node->op.is_pure()) {
      for (const Value& output : node->outputs()) args.outputs.push_back(tensors.at(output));
      ++pure_kernels_;
      lone_kernels_ += 1 - joint.count(node);
    }
    if (node->op.kind == OpKind::kGuard) gate = args.inputs[0];
    std::string place;
    if (request.placements != nullptr) args.placement = &(place = device_->name());
    if (node->op.kind == OpKind::kCollective) {
      kernels_.push_back(request.collective->bind(args, device_, of_step.count(node) > 0));
    } else if (node->op.runs_subgraphs) {
      kernels_.push_back(bind_control_flow(args, device_, request.host));
    } else if (node->attrs.flag("is_skippable")) {
      kernels_.push_back(bind_skippable(args, registry, *device_));
    } else {
      kernels_.push_back(device_->bind(args));
    }
    if (request.placements != nullptr) {
      request.placements->push_back(text(node->name, " (", node->op.name, "): ", place));
    }
    kernel_names_.push_back(node->op.name);
    node_names_.push_back(node->name);
  }
  for (const Value& root : roots) results_.push_back(tensor_of(root, tensors));
  if (Accelerator* accelerator = device_->accelerator()) {
    replay_ = replay_of(*accelerator, schedule, kernels_);
    downloads_.resize(results_.size());
  }
}

const Tensor& Plan::download(size_t fetch) {
  Download& last = downloads_[fetch];
  if (last.run != runs_) device_->download(results_[fetch], last.staging);
  last.run = runs_;
  return last.staging;
}

void Plan::run_from(size_t first_kernel) {
  const FlushDenormals flush;
  std::for_each(kernels_.begin() + static_cast<ptrdiff_t>(first_kernel), kernels_.end(),
                [](const Kernel& kernel) { kernel(); });
}

void Plan::run() {
  ++runs_;
  replay_ ? replay_() : run_from(0);
}

std::vector<double> Plan::run_timed(Host& host) {
  ++runs_;
  if (replay_) return device_->accelerator()->time(kernels_);
  std::vector<double> times(kernels_.size() + 1);
  const FlushDenormals flush;
  times[0] = host.now();
  for (size_t i = 0; i < kernels_.size(); ++i) {
    kernels_[i]();
    times[i + 1] = host.now();
  }
  return times;
}

Trace Plan::run_traced(Host& host) {
  const std::vector<double> times = run_timed(host);
  Trace trace;
  for (size_t i = 0; i < kernels_.size(); ++i) {
    trace.push_back(
        {node_names_[i], kernel_names_[i], times[i] - times[0], times[i + 1] - times[i]});
  }
  return trace;
}

void Plan::run_interruptibly(Host& host) {
  if (replay_) return run();
  for (size_t i = 0; i < lone_kernels_; ++i) {
    {
      const FlushDenormals flush;
      kernels_[i]();
    }
    host.check_interrupt();
  }
  run_from(lone_kernels_);
}

}  // namespace tenterhook
