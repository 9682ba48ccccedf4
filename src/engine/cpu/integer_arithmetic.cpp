#include "cpu/kernels.h"
#include "cpu/scalar_spans.h"
#include "ops/data_problem.h"
#include "ops/maths/integer.h"

namespace tenterhook {
namespace {

template <typename Op>
struct Checked {
  template <typename T>
  T operator()(T x) const {
    return Op::apply(x);
  }
  template <typename T>
  T operator()(T a, T b) const {
    if (integer_maths::kDivides<Op> && b == 0) fail_with({DataProblem::Kind::kDivisionByZero, a});
    return Op::apply(a, b);
  }
};

template <typename T, typename... Ops>
UnarySpan unary_span(TypeList<Ops...> /*ops*/, const std::string& op) {
  const std::map<std::string, UnarySpan> spans = {
      {Ops::kName, &scalar_unary_span<T, T, Checked<Ops>>}...};
  return spans.at(op);
}

template <typename T, typename... Ops>
BinarySpans binary_spans(TypeList<Ops...> /*ops*/, const std::string& op) {
  const std::map<std::string, BinarySpans> spans = {
      {Ops::kName, scalar_binary_spans<T, T, Checked<Ops>>()}...};
  return spans.at(op);
}

}  // namespace

UnarySpan integer_unary_span(const std::string& op, DType dtype) {
  const integer_maths::Unary ops;
  return dtype == DType::kInt64 ? unary_span<int64_t>(ops, op) : unary_span<int32_t>(ops, op);
}

BinarySpans integer_binary_spans(const std::string& op, DType dtype) {
  const integer_maths::Binary ops;
  return dtype == DType::kInt64 ? binary_spans<int64_t>(ops, op) : binary_spans<int32_t>(ops, op);
}

}  // namespace tenterhook
