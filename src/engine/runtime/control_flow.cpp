#include "runtime/control_flow.h"

#include <chrono>

#include "graph/subgraph.h"
#include "runtime/plan.h"

namespace tenterhook {
namespace {

using Tensors = std::vector<Tensor>;

/// A subgraph's plan, which reads its arguments in place.
class Routine {
 public:
  /// Each run leaves the leading results in `destinations`, which may also be arguments.
  Routine(const Subgraph& subgraph, const Tensors& arguments, const Tensors& destinations,
          const std::shared_ptr<Device>& device, Host* host)
      : device_(*device), plan_(request_for(subgraph, arguments, host), subgraph.ops, device) {
    for (size_t i = 0; i < destinations.size(); ++i) {
      Tensor from = results()[i];
      if (from.raw() == destinations[i].raw()) continue;
      // A result that is only a view of a destination must be saved before any of those changes.
      for (const Tensor& other : destinations) {
        if (from.raw() < other.raw() || from.raw() >= other.raw() + other.bytes()) continue;
        copies_.insert(copies_.begin(), {from, device->make_tensor(from.type())});
        from = copies_.front().to;
      }
      copies_.push_back({from, destinations[i]});
    }
  }

  const Tensors& results() const { return plan_.results_on_device(); }
  void compute() { plan_.run(); }
  void deliver() const {
    for (const Transfer& copy : copies_) device_.copy_within(copy.from, copy.to);
  }
  void run() {
    compute();
    deliver();
  }

 private:
  struct Transfer {
    Tensor from;
    Tensor to;
  };

  static PlanRequest request_for(const Subgraph& subgraph, const Tensors& arguments, Host* host) {
    PlanRequest request{subgraph.results, subgraph.results.size(), {}, nullptr};
    for (size_t i = 0; i < arguments.size(); ++i)
      request.inputs.emplace(subgraph.parameters.at(i), arguments[i]);
    request.host = host;
    return request;
  }

  Device& device_;
  Plan plan_;
  std::vector<Transfer> copies_;
};

/// The kernel of any of the ops that ops/control_flow.cpp describes.
class ControlFlow {
 public:
  ControlFlow(const KernelArgs& args, const std::shared_ptr<Device>& device, Host* host)
      : device_(device),
        host_(host),
        inputs_(args.inputs),
        outputs_(args.outputs),
        arguments_(args.inputs) {
    const Attrs& settings = args.node.attrs;
    if (args.node.op.name == "Revise") {
      bind_revision(args);
    } else if (args.node.op.name == "Cond") {
      arguments_.erase(arguments_.begin());
      first_ = routine(settings.subgraph("yes"), outputs_);
      second_ = routine(settings.subgraph("no"), outputs_);
      run_ = &ControlFlow::branch;
    } else {
      bind_loop(settings);
    }
  }

  void run() { (this->*run_)(); }

 private:
  std::unique_ptr<Routine> routine(const Subgraph& subgraph, const Tensors& destinations) const {
    return std::make_unique<Routine>(subgraph, arguments_, destinations, device_, host_);
  }

  // The gate is part of the routine, so that the host need not wait to see it.
  void bind_revision(const KernelArgs& args) {
    const Subgraph& body = args.node.attrs.subgraph("body");
    Builder b(body.ops);
    Subgraph gated = body;
    if (args.gate) {
      arguments_.push_back(args.gate);
      gated.parameters.push_back(b.source("Placeholder", args.gate.type(), "gate"));
      for (size_t i = 0; i < body.results.size(); ++i) {
        if (body.results[i] == body.parameters[i]) continue;
        gated.results[i] = b.where(gated.parameters.back(), body.parameters[i], body.results[i]);
      }
    }
    inputs_.resize(target_count(args.node));
    first_ = routine(gated, inputs_);
    run_ = &ControlFlow::revise;
  }

  // The outputs' own memory holds the carried values.
  void bind_loop(const Attrs& settings) {
    carries_ = static_cast<size_t>(settings.integer("carries"));
    const Tensors carried(outputs_.begin(), outputs_.begin() + static_cast<ptrdiff_t>(carries_));
    std::copy(carried.begin(), carried.end(), arguments_.begin());
    if (settings.has("condition")) {
      second_ = routine(settings.subgraph("condition"), {});
      run_ = &ControlFlow::repeat;
    } else {
      changing_ = carries_ + static_cast<size_t>(settings.integer("sequences"));
      is_reversed_ = settings.flag("reverse");
      for (size_t i = carries_; i < changing_; ++i) {
        const TensorType& type = inputs_[i].type();
        arguments_[i] =
            device_->make_tensor(type.with_shape(type.shape.slice(1, type.shape.rank())));
      }
      run_ = &ControlFlow::scan;
    }
    first_ = routine(settings.subgraph("body"), carried);
  }

  // An accelerator that has met bad data skips the copy, so the flag stays false and a loop ends.
  bool holds(const Tensor& condition) {
    device_->upload(false_, flag_);
    device_->copy_within(condition, flag_);
    return *device_->download(flag_, staging_).data<uint8_t>() != 0;
  }

  void poll() {
    constexpr std::chrono::milliseconds kBetweenPolls{50};
    constexpr int64_t kRoundsBetweenLooks = 8;
    if (host_ == nullptr || ++rounds_ % kRoundsBetweenLooks != 0) return;
    const auto now = std::chrono::steady_clock::now();
    if (now - last_poll_ < kBetweenPolls) return;
    last_poll_ = now;
    host_->check_interrupt();
  }

  void start_loop() {
    for (size_t i = 0; i < carries_; ++i) device_->copy_within(inputs_[i], outputs_[i]);
  }

  void revise() { first_->run(); }
  void branch() { (holds(inputs_[0]) ? first_ : second_)->run(); }

  void repeat() {
    start_loop();
    for (second_->compute(); holds(second_->results()[0]); second_->compute()) {
      first_->run();
      poll();
    }
  }

  void scan() {
    start_loop();
    const int64_t length = inputs_[carries_].shape()[0];
    for (int64_t round = 0; round < length; ++round) {
      const int64_t row = is_reversed_ ? length - 1 - round : round;
      const auto row_of = [row](const Tensor& whole, const Tensor& like) {
        return whole.view(like.type(), row * like.bytes());
      };
      for (size_t i = carries_; i < changing_; ++i)
        device_->copy_within(row_of(inputs_[i], arguments_[i]), arguments_[i]);
      first_->compute();
      for (size_t i = carries_; i < outputs_.size(); ++i) {
        device_->copy_within(first_->results()[i], row_of(outputs_[i], first_->results()[i]));
      }
      first_->deliver();
      poll();
    }
  }

  std::shared_ptr<Device> device_;
  Host* host_;
  Tensors inputs_;
  Tensors outputs_;
  /// What the routines read.
  Tensors arguments_;
  std::unique_ptr<Routine> first_;
  std::unique_ptr<Routine> second_;
  void (ControlFlow::*run_)() = nullptr;
  size_t carries_ = 0;
  /// The number of carried values and sequences together.
  size_t changing_ = 0;
  bool is_reversed_ = false;
  Tensor false_ = Tensor::scalar(DType::kBool, 0);
  Tensor flag_ = device_->make_tensor(false_.type());
  Tensor staging_;
  int64_t rounds_ = 0;
  std::chrono::steady_clock::time_point last_poll_;
};

}  // namespace

Kernel bind_control_flow(const KernelArgs& args, const std::shared_ptr<Device>& device,
                         Host* host) {
  return [kernel = std::make_shared<ControlFlow>(args, device, host)] { kernel->run(); };
}

Kernel bind_skippable(KernelArgs args, const OpRegistry& registry, Device& device) {
  const size_t position = args.inputs.size() - 3;
  const Tensor skips = args.inputs[position];
  const Value either =
      Builder(registry).op("LogicalOr", {args.node.input(position), args.node.input(position)});
  const Tensor gate = device.make_tensor(skips.type());
  const Kernel combine =
      device.bind({*either.node, {skips, args.gate ? args.gate : skips}, {gate}, {}});
  args.gate = gate;
  return [gate, combine, update = device.bind(args)] {
    combine();
    update();
  };
}

}  // namespace tenterhook
