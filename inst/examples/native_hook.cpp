// A hook in C++: Rcpp::sourceCpp() this file, and pass hook_stop_below(0.1) to train().
// [[Rcpp::depends(tenterhook)]]
#include <tenterhook/hook.h>

using namespace tenterhook::user;

class StopBelow final : public Hook {
 public:
  explicit StopBelow(double target) : target_(target) {}

  void after_run(Context& context, const std::vector<Value>& values) override {
    if (target_ <= 0) throw std::invalid_argument("The loss can't fall below zero.");
    const double loss = values[0].data[0];
    if (loss >= target_) return;
    context.log_scalar("final loss", loss);
    context.request_stop("low enough");
  }

 private:
  double target_;
};

// [[Rcpp::export]]
Rcpp::List hook_stop_below(double target) {
  return make_hook(std::make_unique<StopBelow>(target), {"loss"});
}
