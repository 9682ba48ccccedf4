#include "linear/design_block.h"

#include <algorithm>
#include <cstring>

namespace tenterhook {
namespace {

/// Every processor has vectors of two doubles.
using Pair = double __attribute__((vector_size(16)));

Pair load_pair(const double* from) {
  Pair pair;
  std::memcpy(&pair, from, sizeof pair);
  return pair;
}

void add_pair(double* to, Pair pair) {
  pair += load_pair(to);
  std::memcpy(to, &pair, sizeof pair);
}

void add_multiple(const double* x, double factor, int64_t width, double* sums) {
  for (int64_t j = 0; j < width; j += 4) {
    add_pair(sums + j, factor * load_pair(x + j));
    add_pair(sums + j + 2, factor * load_pair(x + j + 2));
  }
}

/// Adds a tile of 4 by 4 products, summed over the rows. `doubled` has each of its numbers twice.
void add_tile(const Pair* doubled, const double* x, int64_t rows, int64_t width, double* sums,
              int64_t row_stride) {
  Pair tile[8] = {};
  for (int64_t row = 0; row < rows; ++row, doubled += 4, x += width) {
    const Pair left = load_pair(x);
    const Pair right = load_pair(x + 2);
#pragma GCC unroll 4
    for (int64_t i = 0; i < 4; ++i) {
      tile[2 * i] += doubled[i] * left;
      tile[2 * i + 1] += doubled[i] * right;
    }
  }
#pragma GCC unroll 8
  for (int64_t i = 0; i < 8; ++i) add_pair(sums + i / 2 * row_stride + i % 2 * 2, tile[i]);
}

}  // namespace

void DesignBlock::multiply(const double* coefficients, double* out, int64_t stride) const {
  for (int64_t row = 0; row < rows; ++row) {
    const double* x = &dense[row * width];
    Pair left = {};
    Pair right = {};
    for (int64_t j = 0; j < width; j += kTile) {
      left += load_pair(x + j) * load_pair(coefficients + j);
      right += load_pair(x + j + 2) * load_pair(coefficients + j + 2);
    }
    double sum = (left[0] + left[1]) + (right[0] + right[1]);
    for (int64_t i = starts[row]; i < starts[row + 1]; ++i) {
      sum += values[i] * coefficients[columns[i]];
    }
    out[row * stride] += sum;
  }
}

void DesignBlock::add_row(int64_t row, double factor, double* sums) const {
  add_multiple(&dense[row * width], factor, width, sums);
  for (int64_t i = starts[row]; i < starts[row + 1]; ++i) sums[columns[i]] += factor * values[i];
}

void DesignBlock::add_transposed(const double* factors, int64_t stride, double* sums) const {
  for (int64_t row = 0; row < rows; ++row) add_row(row, factors[row * stride], sums);
}

void DesignBlock::add_squares(const double* factors, int64_t stride, double* sums) const {
  for (int64_t row = 0; row < rows; ++row) {
    const double factor = factors[row * stride];
    const double* x = &dense[row * width];
    for (int64_t j = 0; j < width; ++j) sums[j] += factor * x[j] * x[j];
    for (int64_t i = starts[row]; i < starts[row + 1]; ++i) {
      sums[columns[i]] += factor * values[i] * values[i];
    }
  }
}

void DesignBlock::add_gram(const double* factors, int64_t stride, double* sums,
                           int64_t row_stride) const {
  // So many rows of a usual width stay in the nearest cache.
  constexpr int64_t kRowsAtOnce = 64;
  Pair doubled[kRowsAtOnce * kTile];
  for (int64_t first = 0; first < rows; first += kRowsAtOnce) {
    const int64_t count = std::min(kRowsAtOnce, rows - first);
    const double* x = &dense[first * width];
    for (int64_t i = 0; i < width; i += kTile) {
      for (int64_t row = 0; row < count; ++row) {
        const double factor = factors[(first + row) * stride];
#pragma GCC unroll 4
        for (int64_t k = 0; k < kTile; ++k) {
          const double product = factor * x[row * width + i + k];
          doubled[row * kTile + k] = Pair{product, product};
        }
      }
      for (int64_t j = 0; j <= i; j += kTile) {
        add_tile(doubled, x + j, count, width, sums + i * row_stride + j, row_stride);
      }
    }
    for (int64_t row = first; row < first + count; ++row) {
      for (int64_t i = starts[row]; i < starts[row + 1]; ++i) {
        const double factor = factors[row * stride] * values[i];
        double* own = sums + columns[i] * row_stride;
        add_multiple(&dense[row * width], factor, width, own);
        for (int64_t j = starts[row]; j < starts[row + 1]; ++j) {
          if (columns[j] <= columns[i]) own[columns[j]] += factor * values[j];
        }
      }
    }
  }
}

}  // namespace tenterhook
