#include <vector>

#include "cpu/kernels.h"
#include "ops/category_ids.h"

namespace tenterhook {
namespace {

Kernel bind_look_up(const KernelArgs& args, const Cpu& /*cpu*/) {
  const Tensor& x = args.inputs[0];
  auto* out = args.outputs[0].data<int32_t>();
  Vocabulary vocabulary(args.node.attrs);
  if (x.dtype() != DType::kString) {
    return [integers = Ids(x), out, vocabulary = std::move(vocabulary)] {
      for (int64_t i = 0; i < integers.count(); ++i) out[i] = vocabulary.id_of(integers, i);
    };
  }
  return [ids = vocabulary.ids_by_code(x.type().dictionary), out, codes = x.data<int32_t>(),
          count = x.elements()] {
    for (int64_t i = 0; i < count; ++i) out[i] = ids[codes[i] - kPaddingCode];
  };
}

class Cross {
 public:
  Cross(const KernelArgs& args, const Cpu& /*cpu*/)
      : crossing_(args.node, nullptr),
        rows_(args.outputs[0].shape()[0]),
        out_(args.outputs[0].data<int32_t>()) {
    for (const Tensor& input : args.inputs) {
      const std::string& kind = args.node.attrs.strings("kinds")[keys_.size()];
      const auto& table = tables_.emplace_back(cross_hashes_by_code(input, kind));
      keys_.emplace_back(input, kind, table.empty() ? nullptr : table.data());
    }
    crossing_.keys = keys_.data();
  }

  void run() const {
    const int64_t width = crossing_.width;
    for (int64_t row = 0; row < rows_; ++row) {
      for (int64_t i = 0; i < width; ++i) out_[row * width + i] = crossing_.id_at(row, i);
    }
  }

 private:
  std::vector<std::vector<uint64_t>> tables_;
  std::vector<CrossKey> keys_;
  Crossing crossing_;
  int64_t rows_;
  int32_t* out_;
};

Kernel bind_bucketize(const KernelArgs& args, const Cpu& /*cpu*/) {
  return [boundaries = boundaries_of(args.node), x = args.inputs[0],
          out = args.outputs[0].data<int32_t>()] {
    const int64_t width = x.shape()[1];
    const auto count = static_cast<int64_t>(boundaries.size());
    for (int64_t first = 0; first < x.elements(); first += width) {
      for (int64_t column = 0; column < width; ++column) {
        const auto value = static_cast<float>(x.at(first + column));
        out[first + column] =
            static_cast<int32_t>(column * (count + 1) + bucket_of(value, boundaries.data(), count));
      }
    }
  };
}

Kernel bind_count_ids(const KernelArgs& args, const Cpu& /*cpu*/) {
  const float* weights = args.inputs.size() > 1 ? args.inputs[1].data<float>() : nullptr;
  return [weights, ids = args.inputs[0].data<int32_t>(), shape = args.inputs[0].shape(),
          depth = args.outputs[0].shape()[1], out = args.outputs[0].data<float>()] {
    std::fill_n(out, shape[0] * depth, 0.0F);
    for (int64_t row = 0; row < shape[0]; ++row) {
      for (int64_t i = row * shape[1]; i < (row + 1) * shape[1]; ++i) {
        if (ids[i] >= 0 && ids[i] < depth) out[row * depth + ids[i]] += weights ? weights[i] : 1;
      }
    }
  };
}

}  // namespace

void register_categorical_kernels(KernelFactories& factories) {
  factories["LookUp"] = bind_look_up;
  factories["Cross"] = bind_object<Cross>;
  factories["Bucketize"] = bind_bucketize;
  factories["CountIds"] = bind_count_ids;
}

}  // namespace tenterhook
