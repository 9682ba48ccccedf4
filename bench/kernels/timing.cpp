#include "timing.h"

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "core/error.h"
#include "engine.h"

namespace tenterhook {
namespace {

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

constexpr int64_t kRounds = 100'000;
constexpr int kChains = 12;

// Assembly, because a compiler would see that the sums are never read.
#define TENTERHOOK_FMA_CHAINS(prefix)                                         \
  for (int64_t round = 0; round < kRounds; ++round) {                         \
    __asm__ volatile(                                                         \
        ".irp n,0,1,2,3,4,5,6,7,8,9,10,11\n"                                  \
        "vfmadd231ps %" prefix "14, %" prefix "15, %" prefix "\\n\n.endr\n"); \
  }

__attribute__((noinline)) void multiply_add_eights() {
  __asm__ volatile("vzeroall");
  TENTERHOOK_FMA_CHAINS("ymm")
  __asm__ volatile("vzeroupper");
}

__attribute__((noinline)) void multiply_add_sixteens() {
  __asm__ volatile("vzeroall");
  TENTERHOOK_FMA_CHAINS("zmm")
  __asm__ volatile("vzeroupper");
}

}  // namespace

std::vector<double> best_rates(const std::vector<Contender>& contenders, double seconds) {
  constexpr double kTurnSeconds = 0.0005;
  constexpr int kFewestTurns = 10;
  std::vector<double> rates(contenders.size());
  const double deadline = now() + seconds;
  for (int turn = 0; turn < kFewestTurns || now() < deadline; ++turn) {
    for (size_t i = 0; i < contenders.size(); ++i) {
      contenders[i].run();  // Brings its operands back into the cache.
      const double start = now();
      double calls = 0;
      for (; now() - start < kTurnSeconds; ++calls) contenders[i].run();
      rates[i] = std::max(rates[i], calls * contenders[i].operations / (now() - start) / 1e9);
    }
  }
  return rates;
}

Contender fma_peak() {
  require(active_isa() != "baseline", "The FMA peak is measured with AVX2 or AVX-512.");
  const bool is_wide = active_isa() == "avx512";
  return {is_wide ? multiply_add_sixteens : multiply_add_eights,
          2.0 * kRounds * kChains * (is_wide ? 16 : 8)};
}

}  // namespace tenterhook
