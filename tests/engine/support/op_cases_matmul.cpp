#include <algorithm>
#include <cmath>

#include "support/op_cases.h"

namespace tenterhook {
namespace {

struct Sizes {
  int64_t rows, depth, columns;
};

// Each side of every tile, panel and block boundary, vectors in each position, and empty products.
const std::vector<Sizes> kSizes = {
    {1, 1, 1},    {3, 4, 2},    {5, 1, 7},  {1, 9, 20},  {32, 10, 1},   {10, 32, 1}, {7, 16, 1},
    {9, 7, 17},   {13, 33, 31}, {6, 8, 48}, {15, 3, 65}, {40, 70, 130}, {2, 257, 9}, {33, 520, 70},
    {401, 5, 18}, {0, 4, 3},    {4, 0, 3},  {4, 0, 1},   {3, 4, 0}};

Array matrix_product(const Array& a, const Array& b, Sizes sizes, bool transpose_a,
                     bool transpose_b) {
  return Array::generate({sizes.rows, sizes.columns}, [&](const Index& at) {
    double sum = 0;
    for (int64_t p = 0; p < sizes.depth; ++p) {
      sum += a.values[transpose_a ? p * sizes.rows + at[0] : at[0] * sizes.depth + p] *
             b.values[transpose_b ? at[1] * sizes.depth + p : p * sizes.columns + at[1]];
    }
    return sum;
  });
}

InputSpec matrix(int64_t rows, int64_t columns, bool transposed = false) {
  return {transposed ? Shape{columns, rows} : Shape{rows, columns}, -0.5, 0.5};
}

void add_product(OpCases& cases, Sizes s, bool transpose_a, bool transpose_b) {
  cases.push_back(
      {text("MatMul", transpose_a ? " a'" : "", transpose_b ? " b'" : ""),
       {matrix(s.rows, s.depth, transpose_a), matrix(s.depth, s.columns, transpose_b)},
       [=](Graph& g, const Values& x) { return g.matmul(x[0], x[1], transpose_a, transpose_b); },
       [=](const Arrays& x) { return matrix_product(x[0], x[1], s, transpose_a, transpose_b); }});
}

void add_dense(OpCases& cases, Sizes s, const std::string& activation, double (*f)(double)) {
  cases.push_back({"FusedMatMul " + activation,
                   {matrix(s.rows, s.depth), matrix(s.depth, s.columns), {{s.columns}}},
                   [=](Graph& g, const Values& x) {
                     return g.op(activation, {g.add(g.matmul(x[0], x[1]), x[2])});
                   },
                   [=](const Arrays& x) {
                     const Array y = matrix_product(x[0], x[1], s, false, false);
                     return Array::generate(y.shape,
                                            [&](const Index& i) { return f(y(i) + x[2](i)); });
                   }});
}

void add_with_operand(OpCases& cases, Sizes s, const std::string& op, double (*f)(double, double),
                      bool transpose_a) {
  cases.push_back({"FusedMatMul " + op,
                   {matrix(s.rows, s.depth, transpose_a),
                    matrix(s.depth, s.columns, true),
                    {{s.rows, s.columns}}},
                   [=](Graph& g, const Values& x) {
                     return g.op(op, {g.matmul(x[0], x[1], transpose_a, true), x[2]});
                   },
                   [=](const Arrays& x) {
                     const Array y = matrix_product(x[0], x[1], s, transpose_a, true);
                     return Array::generate(y.shape,
                                            [&](const Index& i) { return f(y(i), x[2](i)); });
                   },
                   false});
}

void add_stacked(OpCases& cases, const Shape& a_stack, const Shape& b_stack, const Shape& stack,
                 Sizes s) {
  for (const int flags : {0, 1, 2, 3}) {
    const bool transpose_a = flags % 2 == 1;
    const bool transpose_b = flags >= 2;
    const auto element = [](const Array& x, Index at, int64_t row, int64_t column,
                            bool transposed) {
      at[at.size() - 2] = transposed ? column : row;
      at.back() = transposed ? row : column;
      return x(at);
    };
    cases.push_back(
        {text("BatchMatMul ", flags),
         {{a_stack.followed_by(matrix(s.rows, s.depth, transpose_a).shape), -0.5, 0.5},
          {b_stack.followed_by(matrix(s.depth, s.columns, transpose_b).shape), -0.5, 0.5}},
         [=](Graph& g, const Values& x) {
           return g.batch_matmul(x[0], x[1], transpose_a, transpose_b);
         },
         [=](const Arrays& x) {
           return Array::generate(stack.followed_by({s.rows, s.columns}), [&](const Index& at) {
             double sum = 0;
             for (int64_t p = 0; p < s.depth; ++p) {
               sum += element(x[0], at, at[at.size() - 2], p, transpose_a) *
                      element(x[1], at, p, at.back(), transpose_b);
             }
             return sum;
           });
         }});
  }
}

}  // namespace

void add_matmul_cases(OpCases& cases) {
  add_stacked(cases, {2, 3}, {2, 3}, {2, 3}, {4, 5, 3});
  add_stacked(cases, {2, 1}, {3}, {2, 3}, {1, 9, 1});
  add_stacked(cases, {}, {2}, {2}, {3, 1, 70});
  add_stacked(cases, {0}, {1}, {0}, {2, 3, 4});
  add_stacked(cases, {2}, {2}, {2}, {2, 0, 3});
  for (const Sizes& sizes : kSizes) {
    for (const bool transpose_a : {false, true}) {
      add_product(cases, sizes, transpose_a, false);
      add_product(cases, sizes, transpose_a, true);
      add_with_operand(
          cases, sizes, "ReluGrad", [](double g, double y) { return y > 0 ? g : 0; }, transpose_a);
      add_with_operand(
          cases, sizes, "Sub", [](double a, double b) { return a - b; }, transpose_a);
    }
    add_dense(cases, sizes, "Relu", [](double x) { return std::max(x, 0.0); });
    add_dense(cases, sizes, "Tanh", std::tanh);
  }
  cases.push_back(
      {"MatMul with leading dimensions",
       {{{2, 3, 4}}, {{4, 5}}},
       [](Graph& g, const Values& x) { return g.matmul(x[0], x[1]); },
       [](const Arrays& x) {
         return Array{{2, 3, 5}, matrix_product(x[0], x[1], {6, 4, 5}, false, false).values};
       }});
}

}  // namespace tenterhook
