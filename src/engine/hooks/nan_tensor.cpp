#include "hooks/nan_tensor.h"

#include "core/error.h"
#include "hooks/monitored_session.h"

namespace tenterhook {

void NanTensorHook::begin(RunSetup& setup) {
  has_reported_ = false;
  value_ = tensor_.resolve(setup.graph);
  require(is_float(value_.dtype()), "`", tensor_.name(), "` is ", value_.dtype(),
          ", so it can never be NaN.");
  if (setup.mode == Mode::kTrain && value_ == setup.loss) value_ = {};
}

void NanTensorHook::before_run(RunContext& /*context*/, RunRequest& request) {
  request.fetches.push_back(value_);
}

void NanTensorHook::after_run(RunContext& context, const RunValues& values) {
  if (values[0].is_finite()) return;
  report(context, text("`", tensor_.name(), "` was NaN or infinite at global step ",
                       context.global_step(), "."));
}

void NanTensorHook::on_divergence(RunContext& context) {
  report(context,
         text("The loss became NaN or infinite in step ", context.global_step() + 1,
              ", which was not applied.\nLower the learning rate, or scale the features."));
}

void NanTensorHook::report(RunContext& context, const std::string& message) {
  context.request_stop(stop_reasons::kNanLoss);
  if (action_ == OnNan::kFail) fail(ErrorCode::kNanLoss, message);
  if (!std::exchange(has_reported_, true)) context.host().log(LogLevel::kWarning, message);
}

}  // namespace tenterhook
