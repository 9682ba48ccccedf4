#pragma once

#include <cstdint>
#include <string>

#include "core/tensor.h"

// TensorBoard's Summary messages, from host tensors. Joining the bytes of two merges them.

namespace tenterhook {

std::string scalar_summary(const std::string& tag, double value);

/// Counts the finite elements in 30 buckets of equal width.
std::string histogram_summary(const std::string& tag, const Tensor& values);

/// The first `count` images of a (batch, height, width, channels) tensor, each stretched so that
/// its largest value is white. Zero is black, or grey in an image with negative values.
std::string image_summary(const std::string& tag, const Tensor& images, int64_t count);

/// Strings as they are, and any other tensor as a log line would show it.
std::string text_summary(const std::string& tag, const Tensor& words);

}  // namespace tenterhook
