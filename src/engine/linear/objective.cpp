#include "linear/objective.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace tenterhook {
namespace {

void add_vector(std::vector<double>& to, const std::vector<double>& from) {
  for (size_t i = 0; i < from.size(); ++i) to[i] += from[i];
}

class RowObjective final : public Objective {
 public:
  using Objective::Objective;

  PassSums sum_up(const Point& point, const PassRequest& request) override {
    std::array<PassSums, Design::kLanes> lanes;
    design().for_each_block(!traits().needs_all_rows, [&](const DesignBlock& block, int64_t lane) {
      PassSums& sums = lanes[lane];
      Expansion& expansion = expansions_[lane];
      const std::vector<double> logits = logits_of(block, point, true);
      sums.rows += expand(block, points_of(block, logits, point, request), request,
                          request.detail == Detail::kHessian, expansion);
      double loss = 0;
      for (int64_t row = 0; row < block.rows; ++row) loss += expansion.loss(row);
      sums.loss += loss;
      if (request.detail == Detail::kLoss) return;
      sums.gradient.resize(size());
      sums.diagonal.resize(size());
      add_back(block, &expansion.gradient(0, 0), sums.gradient);
      if (request.detail == Detail::kHessian) return add_hessian(block, expansion, sums);
      for (int64_t i = 0; i < expansion.size(); ++i) {
        if (i < traits().outputs) {
          block.add_squares(&expansion.hessian(0, i, i), expansion.hessian_stride(),
                            &sums.diagonal[i * columns()]);
        }
        for (int64_t row = 0; i >= traits().outputs && row < block.rows; ++row) {
          sums.diagonal[place_of(i)] += expansion.hessian(row, i, i);
        }
      }
    });
    PassSums& total = lanes[0];
    for (int64_t lane = 1; lane < Design::kLanes; ++lane) {
      total.loss += lanes[lane].loss;
      total.rows += lanes[lane].rows;
      for (auto part :
           {&PassSums::gradient, &PassSums::diagonal, &PassSums::hessian, &PassSums::pearson}) {
        add_vector(total.*part, lanes[lane].*part);
      }
    }
    if (request.detail == Detail::kHessian) complete_hessian(total);
    return std::move(total);
  }

  Point curve_along(const Point& point, const Point& direction,
                    const PassRequest& request) override {
    std::array<Point, Design::kLanes> lanes;
    design().for_each_block(!traits().needs_all_rows, [&](const DesignBlock& block, int64_t lane) {
      lanes[lane].resize(size());
      add_back(block, curve_rows(block, point, direction, request, expansions_[lane]).data(),
               lanes[lane]);
    });
    for (int64_t lane = 1; lane < Design::kLanes; ++lane) add_vector(lanes[0], lanes[lane]);
    return std::move(lanes[0]);
  }

 private:
  /// Where a point has the first coefficient of an output, or a parameter.
  int64_t place_of(int64_t variable) const {
    const int64_t outputs = traits().outputs;
    return variable < outputs ? variable * columns() : first_parameter() + variable - outputs;
  }

  LossPoints points_of(const DesignBlock& block, const std::vector<double>& logits,
                       const Point& point, const PassRequest& request) const {
    return {block.rows,
            logits.data(),
            block.labels.data(),
            block.weights.data(),
            point.data() + first_parameter(),
            request.curvature,
            &design().session(),
            request.smoothing};
  }

  static double weight_of(const DesignBlock& block, int64_t row, const PassRequest& request) {
    return request.rows.takes(block.first_row + row) ? block.weights[row] : 0;
  }

  /// Leaves the weighted expansion of a block, and returns how many of its rows count.
  double expand(const DesignBlock& block, const LossPoints& points, const PassRequest& request,
                bool wants_couplings, Expansion& expansion) const {
    expansion.reset(block.rows, traits().outputs + traits().parameters,
                    !wants_couplings || !traits().is_coupled);
    response().expand(points, expansion);
    double count = 0;
    for (int64_t row = 0; row < block.rows; ++row) {
      const double weight = weight_of(block, row, request);
      expansion.weigh(row, weight);
      count += weight > 0 ? 1 : 0;
    }
    return count;
  }

  /// Each row's weighted Hessian, times what a `direction` does to its logits and the parameters.
  std::vector<double> curve_rows(const DesignBlock& block, const Point& point,
                                 const Point& direction, const PassRequest& request,
                                 Expansion& expansion) const {
    const int64_t outputs = traits().outputs;
    const int64_t count = outputs + traits().parameters;
    const std::vector<double> logits = logits_of(block, point, true);
    const std::vector<double> moves = logits_of(block, direction, false);
    const LossPoints points = points_of(block, logits, point, request);
    std::vector<double> factors(block.rows * count);
    if (response().curve_along(points, moves.data(), factors.data())) {
      for (int64_t row = 0; row < block.rows; ++row) {
        const double weight = weight_of(block, row, request);
        for (int64_t i = 0; i < count; ++i) factors[row * count + i] *= weight;
      }
      return factors;
    }
    expand(block, points, request, true, expansion);
    for (int64_t row = 0; row < block.rows; ++row) {
      const auto move = [&](int64_t i) {
        return i < outputs ? moves[row * outputs + i] : direction[place_of(i)];
      };
      for (int64_t i = 0; i < count; ++i) {
        for (int64_t j = expansion.is_diagonal() ? i : 0; j <= i; ++j) {
          factors[row * count + i] += expansion.hessian(row, i, j) * move(j);
          if (j < i) factors[row * count + j] += expansion.hessian(row, i, j) * move(i);
        }
      }
    }
    return factors;
  }

  /// Takes derivatives by each row's logits and parameters back to those by the point.
  void add_back(const DesignBlock& block, const double* factors, Point& sums) const {
    const int64_t count = traits().outputs + traits().parameters;
    for (int64_t i = 0; i < count; ++i) {
      if (i < traits().outputs) block.add_transposed(factors + i, count, &sums[place_of(i)]);
      for (int64_t row = 0; i >= traits().outputs && row < block.rows; ++row) {
        sums[place_of(i)] += factors[row * count + i];
      }
    }
  }

  void add_hessian(const DesignBlock& block, Expansion& expansion, PassSums& sums) const {
    const int64_t outputs = traits().outputs;
    const int64_t stride = expansion.hessian_stride();
    sums.hessian.resize(size() * size());
    for (int64_t i = 0; i < expansion.size(); ++i) {
      for (int64_t j = expansion.is_diagonal() ? i : 0; j <= i; ++j) {
        const double* factors = &expansion.hessian(0, i, j);
        double* corner = &sums.hessian[place_of(i) * size() + place_of(j)];
        if (i < outputs) {
          block.add_gram(factors, stride, corner, size());
        } else if (j < outputs) {
          block.add_transposed(factors, stride, corner);
        } else {
          for (int64_t row = 0; row < block.rows; ++row) *corner += factors[row * stride];
        }
      }
    }
    sums.pearson.resize(outputs * outputs);
    std::vector<double> residuals(outputs);
    for (int64_t row = 0; row < block.rows && !traits().is_coupled; ++row) {
      for (int64_t i = 0; i < outputs; ++i) {
        const double curvature = expansion.hessian(row, i, i);
        residuals[i] = curvature > 0 ? expansion.gradient(row, i) / std::sqrt(curvature) : 0;
        for (int64_t j = 0; j <= i; ++j)
          sums.pearson[i * outputs + j] += residuals[i] * residuals[j];
      }
    }
  }

  /// Of the part for two different outputs, which is symmetric, only half has been summed.
  void complete_hessian(PassSums& sums) const {
    for (int64_t i = 0; i < size(); ++i) sums.diagonal[i] = sums.hessian[i * size() + i];
    for (int64_t i = 1; i < traits().outputs; ++i) {
      for (int64_t j = 0; j < i; ++j) {
        double* part = &sums.hessian[place_of(i) * size() + place_of(j)];
        for (int64_t a = 0; a < columns(); ++a) {
          for (int64_t b = 0; b < a; ++b) part[b * size() + a] = part[a * size() + b];
        }
      }
    }
  }

  std::array<Expansion, Design::kLanes> expansions_;
};

}  // namespace

// Multiples of the golden ratio spread evenly, and in step with no period that the rows may have.
bool RowChoice::takes(int64_t row) const {
  if (folds == 0) return true;
  const uint64_t fraction = static_cast<uint64_t>(row) * 0x9E3779B97F4A7C15 >> 32;
  return (static_cast<int>(fraction * folds >> 32) == fold) == is_held_out;
}

std::vector<double> Objective::logits_of(const DesignBlock& block, const Point& point,
                                         bool takes_offsets) const {
  const int64_t outputs = traits().outputs;
  std::vector<double> logits = takes_offsets ? block.offsets : std::vector<double>();
  logits.resize(block.rows * outputs);
  for (int64_t k = 0; k < outputs; ++k) block.multiply(&point[k * columns()], &logits[k], outputs);
  return logits;
}

double Objective::largest_change(const Point& step) {
  std::array<double, Design::kLanes> largest{};
  design_.for_each_block(true, [&](const DesignBlock& block, int64_t lane) {
    for (const double change : logits_of(block, step, false)) {
      largest[lane] = std::max(largest[lane], std::abs(change));
    }
  });
  return *std::max_element(largest.begin(), largest.end());
}

std::unique_ptr<Objective> row_objective(Design& design, const Response& response) {
  return std::make_unique<RowObjective>(design, response);
}

}  // namespace tenterhook
