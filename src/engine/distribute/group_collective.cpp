#include "distribute/group_collective.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/hash.h"
#include "graph/op.h"

namespace tenterhook {
namespace {

void set_element(const Tensor& tensor, int64_t index, double value) {
  if (tensor.dtype() == DType::kFloat32) {
    tensor.data<float>()[index] = static_cast<float>(value);
  } else {
    tensor.data<double>()[index] = value;
  }
}

Tensor bytes_from(const Tensor& tensor, int64_t offset) {
  return tensor.view({DType::kBool, {tensor.bytes() - offset}}, offset);
}

}  // namespace

/// The kernel of one AllReduce or AllGather.
class GroupCollective::Exchange {
 public:
  Exchange(std::shared_ptr<GroupCollective> owner, const KernelArgs& args,
           std::shared_ptr<Device> device, bool is_of_step)
      : owner_(std::move(owner)),
        group_(*owner_->group_),
        device_(std::move(device)),
        is_of_step_(is_of_step),
        gathers_(args.node.op.name == "AllGather"),
        share_(args.inputs[0]),
        own_bytes_(args.outputs.size()),
        all_bytes_(args.outputs.size() * group_.size()),
        bytes_(group_.size()) {
    const size_t first = args.inputs.size() - args.outputs.size();
    for (size_t i = 0; i < args.outputs.size(); ++i) {
      const Tensor& own = args.inputs[first + i];
      parts_.push_back({own, args.outputs[i]});
      own_bytes_[i] = own.bytes();
      const Shape fixed = own.shape().slice(gathers_ ? 1 : 0, own.shape().rank());
      detail_ = hash_bytes(text(own.dtype(), fixed), detail_);
    }
  }

  void run() {
    // A kernel that has met bad data must be heard of before the vote.
    device_->wait();
    if (!is_of_step_ || !owner_->is_in_step_) {
      for (Part& part : parts_) estimate(part);
    } else if (gathers_) {
      gather();
    } else {
      sum(parts_[0]);
    }
  }

 private:
  struct Part {
    Tensor own;
    Tensor result;
    Tensor own_staging = {};
    Tensor result_staging = {};
  };

  /// Calls `fill(own, result)` with tensors on the host.
  template <typename Fill>
  void on_host(Part& part, const Fill& fill) {
    if (device_->accelerator() == nullptr) return fill(part.own, part.result);
    if (!part.result_staging) part.result_staging = Tensor(part.result.type());
    fill(device_->download(part.own, part.own_staging), part.result_staging);
    device_->upload(part.result_staging, part.result);
  }

  void estimate(Part& part) {
    const double share = device_->copy_to_host(share_).at(0);
    on_host(part, [share](const Tensor& own, const Tensor& result) {
      std::memset(result.raw(), 0, result.bytes());
      std::memcpy(result.raw(), own.raw(), own.bytes());
      for (int64_t i = 0; is_float(own.dtype()) && share > 0 && i < own.elements(); ++i) {
        set_element(result, i, own.at(i) / share);
      }
    });
  }

  void sum(Part& part) {
    if (part.own.elements() == 1) {
      return on_host(part, [this](const Tensor& own, const Tensor& result) {
        double total = 0;
        for (const Group::Vote& vote : group_.vote({Group::Topic::kSum, detail_, 0, own.at(0)})) {
          total += vote.number;
        }
        set_element(result, 0, total);
      });
    }
    if (owner_->link_) {
      group_.vote({Group::Topic::kSum, detail_});
      return owner_->link_->sum(part.own, part.result);
    }
    on_host(part, [this](const Tensor& own, const Tensor& result) {
      group_.vote({Group::Topic::kSum, detail_});
      group_.transport().sum(own, result);
    });
  }

  /// Leaves in `bytes_` the size of each member's part, and gives their total.
  int64_t sizes_of(size_t part) {
    for (size_t member = 0; member < bytes_.size(); ++member) {
      bytes_[member] = all_bytes_[member * parts_.size() + part];
    }
    return std::accumulate(bytes_.begin(), bytes_.end(), int64_t{0});
  }

  void gather() {
    group_.vote({Group::Topic::kGather, detail_});
    group_.transport().exchange(own_bytes_.data(), all_bytes_.data(),
                                static_cast<int64_t>(sizeof(int64_t) * own_bytes_.size()));
    for (size_t i = 0; i < parts_.size(); ++i) {
      require(sizes_of(i) <= parts_[i].result.bytes(),
              "The replicas' sparse gradients have different numbers of rows for each example.");
    }
    // So that a member with no room is heard of.
    group_.vote({Group::Topic::kGather, detail_});
    for (size_t i = 0; i < parts_.size(); ++i) {
      Part& part = parts_[i];
      const int64_t total = sizes_of(i);
      if (!owner_->link_) {
        on_host(part, [&](const Tensor& own, const Tensor& result) {
          group_.transport().gather(own.raw(), result.raw(), bytes_);
          std::memset(result.raw() + total, 0, result.bytes() - total);
        });
        continue;
      }
      owner_->link_->gather(part.own, part.result, bytes_);
      if (total == part.result.bytes()) continue;
      const Tensor rest = bytes_from(part.result, total);
      device_->upload(Tensor::filled(rest.type(), 0), rest);
    }
    device_->wait();
  }

  std::shared_ptr<GroupCollective> owner_;
  Group& group_;
  std::shared_ptr<Device> device_;
  bool is_of_step_;
  bool gathers_;
  Tensor share_;
  std::vector<Part> parts_;
  uint64_t detail_ = 0;
  std::vector<int64_t> own_bytes_;
  std::vector<int64_t> all_bytes_;
  std::vector<int64_t> bytes_;
};

void GroupCollective::in_step(const std::function<void()>& run) {
  struct Reset {
    ~Reset() { flag = false; }
    bool& flag;
  } const reset{is_in_step_ = true};
  run();
}

Kernel GroupCollective::bind(const KernelArgs& args, const std::shared_ptr<Device>& device,
                             bool is_of_step) {
  return [exchange = std::make_shared<Exchange>(shared_from_this(), args, device, is_of_step)] {
    exchange->run();
  };
}

}  // namespace tenterhook
