#include <cmath>

#include "cpu/simd/eigen_gemm.h"
#include "cpu/simd/kernel_table.h"
#include "cpu/simd/target.h"

namespace tenterhook {
namespace {

constexpr int kLanes = 1;
using Scalar = double;
using Real = double;

Real load(const double* from) { return *from; }
void store(double* to, Real x) { *to = x; }
void store_first(double* to, Real x, int64_t /*count*/) { *to = x; }
Real splat(double value) { return value; }
Real constant(double value) { return value; }
Real first_lanes(Real x, int64_t count, Real other) { return count > 0 ? x : other; }
Real multiply_add(Real a, Real b, Real c) { return a * b + c; }
Real at_least(Real x, Real low) { return x < low ? low : x; }
double sum_lanes(Real x) { return x; }
double max_lanes(Real x) { return x; }

using std::abs, std::cos, std::erf, std::exp, std::expm1, std::floor, std::log, std::log1p;
using std::pow, std::sin, std::sqrt, std::tan, std::tanh;
Real exp2_of_negative(Real x) { return std::exp2(x); }
Real round_even(Real x) { return std::nearbyint(x); }
Real remainder_toward_zero(Real x, Real y) { return std::fmod(x, y); }
Real normal_cdf(Real x) { return std::erfc(-x * std::sqrt(0.5)) / 2; }

#include "cpu/simd/loops.inc"

constexpr KernelTable kTable = make_table("float64", &eigen_gemm_float64);

}  // namespace

const KernelTable& float64_kernels() { return kTable; }

}  // namespace tenterhook
