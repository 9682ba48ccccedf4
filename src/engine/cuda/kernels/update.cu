#include <cmath>

#include "cuda/kernels/kernels.h"
#include "cuda/kernels/maths.h"

namespace tenterhook::gpu {
namespace {

/// A variable and its slots, and their gradient, each from some element on.
template <typename T>
struct Piece {
  T* targets[1 + kMaxSlots];
  const T* gradient;
  int64_t count;
};

/// What the dense and the sparse update share: the rule, its settings and its scalar inputs.
template <typename T>
struct Updater {
  using Rules = typename Maths<T>::RuleList;
  using Coefficients = typename Maths<T>::RuleCoefficients;

  explicit Updater(const KernelArgs& args)
      : rule(place_in(Rules(), args.node.attrs.string("rule"))),
        stride(1 + static_cast<size_t>(args.node.attrs.integer("slots"))),
        settings(update_settings_of(args.node)),
        rate(args.inputs[args.inputs.size() - 2]),
        shrink(args.inputs.back()) {
    require(stride == 1 + slot_counts(Rules())[rule], "The update rule ",
            args.node.attrs.string("rule"), " has other slots.");
  }

  template <typename... Members>
  static std::vector<size_t> slot_counts(TypeList<Members...> /*rules*/) {
    return {Members::kSlots...};
  }

  /// Of the variable that is input number `variable`.
  Piece<T> piece(const KernelArgs& args, size_t variable, const Tensor& gradient, int64_t first,
                 int64_t count) const {
    Piece<T> made{{}, gradient.data<T>() + first, count};
    for (size_t k = 0; k < stride; ++k)
      made.targets[k] = args.inputs[variable + k].data<T>() + first;
    return made;
  }

  TENTERHOOK_HOST_DEVICE Coefficients coefficients() const { return {settings, rate.get()}; }

  TENTERHOOK_HOST_DEVICE void move(const Coefficients& c, const Piece<T>& piece, int64_t at,
                                   T gradient) const {
    visit_op(Rules(), rule, [&](auto chosen) {
      using Rule = decltype(chosen);
      T state[1 + kMaxSlots] = {};
      for (int k = 0; k <= Rule::kSlots; ++k) state[k] = piece.targets[k][at];
      apply_rule(chosen, c, static_cast<T>(shrink.get()), gradient, state[0], state + 1);
      for (int k = 0; k <= Rule::kSlots; ++k) piece.targets[k][at] = state[k];
    });
  }

  int rule;
  size_t stride;
  UpdateSettings settings;
  ScalarInput rate;
  ScalarInput shrink;
};

// All of an optimizer's variables are one launch, with a team for each piece.
template <typename T>
struct ApplyDense {
  static void bind(const KernelArgs& args, KernelBuilder& build) {
    constexpr int64_t kPieceElements = 1024;
    const Updater<T> updater(args);
    const size_t targets = target_count(args.node);
    std::vector<Piece<T>> listed;
    for (size_t variable = 0; variable < targets; variable += updater.stride) {
      const Tensor& gradient = args.inputs[targets + variable / updater.stride];
      for (int64_t first = 0; first < gradient.elements(); first += kPieceElements) {
        const int64_t count = std::min(kPieceElements, gradient.elements() - first);
        listed.push_back(updater.piece(args, variable, gradient, first, count));
      }
    }
    const Piece<T>* pieces = build.table(listed);
    const auto body = [=] TENTERHOOK_HOST_DEVICE(const Team& team, int64_t number) {
      const Piece<T> piece = pieces[number];
      const auto coefficients = updater.coefficients();
      team.each(piece.count,
                [&](int64_t i) { updater.move(coefficients, piece, i, piece.gradient[i]); });
    };
    build.rows(static_cast<int64_t>(listed.size()), kPieceElements, body);
  }
};

// The ids are distinct, so no two threads move the same weight.
template <typename T>
struct ApplySparse {
  static void bind(const KernelArgs& args, KernelBuilder& build) {
    const Updater<T> updater(args);
    const Tensor& rows = args.inputs[updater.stride];
    const Piece<T> whole = updater.piece(args, 0, rows, 0, rows.elements());
    const auto* ids = args.inputs[updater.stride + 1].template data<int64_t>();
    const AxisSplit table = split_at(args.inputs[0].shape(), 0);
    build.elements(whole.count, [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
      const int64_t id = ids[i / table.inner];
      if (id < 0 || id >= table.length) return;
      updater.move(updater.coefficients(), whole, id * table.inner + i % table.inner,
                   whole.gradient[i]);
    });
  }
};

void bind_assign(const KernelArgs& args, KernelBuilder& build) {
  copy(build, args.inputs[0].raw(), args.inputs[1].raw(), args.inputs[0].bytes());
}

void bind_assign_add(const KernelArgs& args, KernelBuilder& build) {
  add_in_place(build, args.inputs[0], args.inputs[1]);
}

void bind_flag_non_finite(const KernelArgs& args, KernelBuilder& build) {
  auto* flag = args.inputs[0].data<uint8_t>();
  const ScalarInput value(args.inputs[1]);
  build.elements(1, [=] TENTERHOOK_HOST_DEVICE(int64_t) {
    if (!std::isfinite(value.get())) *flag = 1;
  });
}

struct AnyScalar {
  const void* data;
  DType dtype;

  TENTERHOOK_HOST_DEVICE double get() const {
    if (dtype == DType::kFloat32) return *static_cast<const float*>(data);
    if (dtype == DType::kFloat64) return *static_cast<const double*>(data);
    if (dtype == DType::kInt64) return static_cast<double>(*static_cast<const int64_t*>(data));
    if (dtype == DType::kBool) return *static_cast<const uint8_t*>(data);
    return *static_cast<const int32_t*>(data);
  }
};

}  // namespace

void append_to_log(KernelBuilder& build, const std::vector<Tensor>& scalars, double* log) {
  std::vector<AnyScalar> listed;
  listed.reserve(scalars.size());
  for (const Tensor& scalar : scalars) listed.push_back({scalar.raw(), scalar.dtype()});
  const AnyScalar* sources = build.table(listed);
  const auto width = static_cast<int64_t>(listed.size());
  build.elements(1, [=] TENTERHOOK_HOST_DEVICE(int64_t) {
    double* entry = log + 1 + static_cast<int64_t>(log[0]++) * width;
    for (int64_t i = 0; i < width; ++i) entry[i] = sources[i].get();
  });
}

void register_update_kernels(KernelFactories& factories) {
  factories["ApplyDense"] = for_floats<ApplyDense>;
  factories["ApplySparse"] = for_floats<ApplySparse>;
  factories["Assign"] = bind_assign;
  factories["AssignAdd"] = bind_assign_add;
  factories["FlagNonFinite"] = bind_flag_non_finite;
}

}  // namespace tenterhook::gpu
