#pragma once

#include <optional>

#include "estimator/head.h"
#include "io/protobuf.h"
#include "export/served_model.h"

namespace tenterhook {

/// A SavedModel in the form that TensorFlow's estimators wrote: one graph, tagged `serve`, whose
/// weights are constants. Its signature `predict` takes the raw inputs. For a canned model, which
/// has a `head`, `serving_default` takes serialized examples; otherwise it is the same.
ProtoWriter saved_model_of(const ServedModel& model, const std::optional<Head>& head);

}  // namespace tenterhook
