#include "support/op_cases.h"

// Each case builds its system from the answer, so that the reference is that answer.

namespace tenterhook {
namespace {

/// A matrix with the values that `element` gives for each row and column.
Value pattern_of(Graph& g, const Value& like,
                 const std::function<double(int64_t, int64_t)>& element) {
  const int64_t n = like.shape().back();
  const Array array = Array::generate({n, n}, [&](const Index& i) { return element(i[0], i[1]); });
  return g.constant(Tensor::from_values(like.dtype(), array.shape, array.values));
}

double strong_diagonal(int64_t row, int64_t column) { return row == column ? 2 : 0; }
double lower_ones(int64_t row, int64_t column) { return column <= row ? 1 : 0; }

OpCase cholesky_case(int64_t n) {
  const auto build = [](Graph& g, const Values& x) {
    const Value factor =
        g.add(g.mul(x[0], pattern_of(g, x[0], lower_ones)), pattern_of(g, x[0], strong_diagonal));
    return g.op("Cholesky", {g.batch_matmul(factor, factor, false, true)});
  };
  const auto reference = [](const Arrays& x) {
    return Array::generate(x[0].shape, [&](const Index& i) {
      return x[0](i) * lower_ones(i[1], i[2]) + strong_diagonal(i[1], i[2]);
    });
  };
  return {"Cholesky", {{{2, n, n}, -0.3, 0.3}}, build, reference};
}

OpCase triangular_case(bool is_lower, int64_t n, int64_t columns) {
  const auto build = [is_lower](Graph& g, const Values& x) {
    const Value a = g.add(x[0], pattern_of(g, x[0], strong_diagonal));
    const Value kept = pattern_of(g, x[0], [&](int64_t i, int64_t j) {
      return is_lower ? lower_ones(i, j) : lower_ones(j, i);
    });
    return g.op("TriangularSolve", {a, g.batch_matmul(g.mul(a, kept), x[1])},
                {{"lower", is_lower}});
  };
  return {"TriangularSolve",
          {{{2, n, n}, -0.3, 0.3}, {{2, n, columns}, -1, 1}},
          build,
          [](const Arrays& x) { return x[1]; }};
}

// The large elements are off the diagonal, so the rows must be exchanged.
OpCase solve_case(int64_t n, int64_t columns) {
  const auto build = [n](Graph& g, const Values& x) {
    const Value a = g.add(x[0], pattern_of(g, x[0], [n](int64_t i, int64_t j) {
                            return strong_diagonal((i + 1) % n, j);
                          }));
    return g.op("Solve", {a, g.batch_matmul(a, x[1])});
  };
  return {"Solve", {{{2, n, n}, -0.3, 0.3}, {{2, n, columns}, -1, 1}}, build, [](const Arrays& x) {
            return x[1];
          }};
}

}  // namespace

void add_linear_algebra_cases(OpCases& cases) {
  cases.insert(cases.end(), {cholesky_case(1), cholesky_case(7), triangular_case(true, 6, 5),
                             triangular_case(false, 5, 1), solve_case(1, 2), solve_case(7, 5)});
}

}  // namespace tenterhook
