#pragma once

#include <string>

#include "export/served_model.h"

namespace tenterhook {

/// What an ONNX model takes: the ids of hashed_ids(), and the raw inputs that are still needed.
Predictions onnx_inputs(const ServedModel& model);

/// The bytes of an ONNX file. `description` goes into it for its readers.
std::string encode_onnx(const ServedModel& model, const std::string& description);

}  // namespace tenterhook
