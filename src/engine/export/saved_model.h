#pragma once

#include "io/protobuf.h"
#include "export/served_model.h"

namespace tenterhook {

/// A SavedModel in the form that TensorFlow's estimators wrote: one graph, tagged `serve`, whose
/// weights are constants. Its signature `predict` takes the raw inputs. For a canned model, which
/// has a `response`, `serving_default` takes serialized examples; otherwise it is the same.
ProtoWriter saved_model_of(const ServedModel& model, const Response* response);

}  // namespace tenterhook
