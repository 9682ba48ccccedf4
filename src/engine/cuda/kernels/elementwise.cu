#include "core/strided.h"
#include "cuda/kernels/kernels.h"
#include "cuda/kernels/maths.h"

namespace tenterhook::gpu {
namespace {

/// A tensor that repeats along the output: all of it, a row, or one element.
template <typename T>
struct Repeating {
  const T* data;
  int64_t period;

  constexpr T operator[](int64_t i) const {
    return data[i < period ? i : (period == 1 ? 0 : i % period)];
  }
};

/// Takes each element through a series of ops while it is in a register.
template <typename T>
class Chain {
 public:
  Chain(const Tensor& first, const Tensor& out) : first_(repeating(first)), out_(out.data<T>()) {}

  void add_unary(const std::string& op) {
    links_.at(length_++) = {place_in(typename Maths<T>::Unary(), op), 0, {}};
  }
  /// `side` is 1 if the running value is the op's first operand, and 2 if it is the second.
  void add_binary(const std::string& op, int64_t side, const Tensor& other) {
    links_.at(length_++) = {place_in(typename Maths<T>::Binary(), op), static_cast<int>(side),
                            repeating(other)};
  }

  TENTERHOOK_HOST_DEVICE void operator()(int64_t i) const {
    T value = first_[i];
    for (int k = 0; k < length_; ++k) {
      const Link& link = links_[k];
      if (link.side == 0) {
        value = apply_op(typename Maths<T>::Unary(), link.op, value);
        continue;
      }
      const T other = link.other[i];
      value = apply_op(typename Maths<T>::Binary(), link.op, link.side == 1 ? value : other,
                       link.side == 1 ? other : value);
    }
    out_[i] = value;
  }

 private:
  static constexpr size_t kMostLinks = 16;

  struct Link {
    int op;
    int side;
    Repeating<T> other;
  };

  static Repeating<T> repeating(const Tensor& x) { return {x.data<T>(), x.elements()}; }

  Repeating<T> first_;
  T* out_;
  std::array<Link, kMostLinks> links_{};
  int length_ = 0;
};

template <typename T>
struct Elementwise {
  static void bind(const KernelArgs& args, KernelBuilder& build) {
    if (args.inputs.size() == 2) return bind_binary(args, build);
    Chain<T> chain(args.inputs[0], args.outputs[0]);
    chain.add_unary(args.node.op.name);
    build.elements(args.outputs[0].elements(), chain);
  }

  static void bind_binary(const KernelArgs& args, KernelBuilder& build) {
    const std::string& name = args.node.op.name;
    const Shape& shape = args.outputs[0].shape();
    const StridedRuns<2> runs(shape, {broadcast_strides(args.inputs[0].shape(), shape.rank()),
                                      broadcast_strides(args.inputs[1].shape(), shape.rank())});
    const T* a = args.inputs[0].data<T>();
    const T* b = args.inputs[1].data<T>();
    T* out = args.outputs[0].data<T>();
    if (std::is_integral_v<T> && (name == "FloorDiv" || name == "FloorMod")) {
      build.check(shape.elements(), [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
        const auto at = runs.offsets_of_element(i);
        if (b[at[1]] != 0) return DataProblem{};
        return DataProblem{DataProblem::Kind::kDivisionByZero, static_cast<int64_t>(a[at[0]])};
      });
    }
    const int op = place_in(typename Maths<T>::Binary(), name);
    build.elements(shape.elements(), [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
      const auto at = runs.offsets_of_element(i);
      out[i] = apply_op(typename Maths<T>::Binary(), op, a[at[0]], b[at[1]]);
    });
  }
};

template <typename T>
struct ElementwiseChain {
  static void bind(const KernelArgs& args, KernelBuilder& build) {
    const Strings& ops = args.node.attrs.strings("ops");
    const Integers& sides = args.node.attrs.integers("sides");
    Chain<T> chain(args.inputs[0], args.outputs[0]);
    size_t next_input = 1;
    for (size_t i = 0; i < ops.size(); ++i) {
      sides[i] == 0 ? chain.add_unary(ops[i])
                    : chain.add_binary(ops[i], sides[i], args.inputs.at(next_input++));
    }
    build.elements(args.outputs[0].elements(), chain);
  }
};

/// Calls `visitor` with a zero of the C++ type of a numeric dtype.
template <typename Visitor>
void visit_number(DType dtype, const Visitor& visitor) {
  if (is_float(dtype)) return dtype == DType::kFloat64 ? visitor(double{}) : visitor(float{});
  dtype == DType::kInt64 ? visitor(int64_t{}) : visitor(int32_t{});
}

void bind_elementwise(const KernelArgs& args, KernelBuilder& build) {
  visit_number(args.outputs[0].dtype(),
               [&](auto zero) { Elementwise<decltype(zero)>::bind(args, build); });
}

template <typename T>
struct ElementwiseLoss {
  static void bind(const KernelArgs& args, KernelBuilder& build) {
    const int op = place_in(typename Maths<T>::LossList(), args.node.op.name);
    const auto delta = static_cast<T>(args.node.attrs.number("delta", 0));
    const T* labels = args.inputs[0].data<T>();
    const T* predictions = args.inputs[1].data<T>();
    T* losses = args.outputs[0].data<T>();
    T* slopes = args.outputs[1].data<T>();
    build.elements(args.outputs[0].elements(), [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
      visit_op(typename Maths<T>::LossList(), op, [&](auto loss) {
        const auto term = decltype(loss)::apply(labels[i], predictions[i], delta);
        losses[i] = term.loss;
        slopes[i] = term.slope;
      });
    });
  }
};

}  // namespace

void finish_product(const KernelArgs& args, KernelBuilder& build, bool adds_bias,
                    bool applies_epilogue) {
  const Attrs& attrs = args.node.attrs;
  const Tensor& out = args.outputs[0];
  adds_bias = adds_bias && attrs.flag("bias");
  applies_epilogue = applies_epilogue && attrs.has("epilogue");
  if (!adds_bias && !applies_epilogue) return;
  const bool has_operand = args.inputs.size() > (attrs.flag("bias") ? 3 : 2);
  visit_number(out.dtype(), [&](auto zero) {
    Chain<decltype(zero)> chain(out, out);
    if (adds_bias) chain.add_binary("Add", 1, args.inputs[2]);
    if (applies_epilogue) {
      const std::string& op = attrs.string("epilogue");
      has_operand ? chain.add_binary(op, 1, args.inputs.back()) : chain.add_unary(op);
    }
    build.elements(out.elements(), chain);
  });
}

void add_in_place(KernelBuilder& build, const Tensor& sum, const Tensor& term) {
  visit_number(sum.dtype(), [&](auto zero) {
    Chain<decltype(zero)> chain(sum, sum);
    chain.add_binary("Add", 1, term);
    build.elements(sum.elements(), chain);
  });
}

void register_elementwise_kernels(KernelFactories& factories) {
  for (const auto& name : names_in(Maths<float>::Unary())) factories[name] = bind_elementwise;
  for (const auto& name : names_in(Maths<float>::Binary())) factories[name] = bind_elementwise;
  for (const auto& name : names_in(Maths<float>::LossList())) {
    factories[name] = for_floats<ElementwiseLoss>;
  }
  factories["ElementwiseChain"] = for_floats<ElementwiseChain>;
}

}  // namespace tenterhook::gpu
