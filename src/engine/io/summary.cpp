#include "io/summary.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "io/bytes.h"
#include "io/event_format.h"
#include "io/png.h"
#include "io/tensor_proto.h"

namespace tenterhook {
namespace {

ProtoWriter tagged(const std::string& tag) { return ProtoWriter().bytes(event_format::kTag, tag); }

std::string as_summary(const ProtoWriter& value) {
  return ProtoWriter().message(event_format::kValues, value).encoded();
}

std::vector<double> finite_values(const Tensor& tensor) {
  std::vector<double> values = tensor.values();
  values.erase(
      std::remove_if(values.begin(), values.end(), [](double x) { return !std::isfinite(x); }),
      values.end());
  return values;
}

std::string pixels_of(const Tensor& image) {
  double lowest = 0;
  double largest = 1e-6;
  for (const double value : finite_values(image)) {
    lowest = std::min(lowest, value);
    largest = std::max(largest, std::abs(value));
  }
  const double black = lowest < 0 ? 128 : 0;
  std::string pixels;
  for (const double value : image.values()) {
    const double level = std::isfinite(value) ? black + value / largest * (255 - black) : 0;
    pixels += static_cast<char>(std::lround(level));
  }
  return pixels;
}

}  // namespace

std::string scalar_summary(const std::string& tag, double value) {
  return as_summary(tagged(tag).float32(event_format::kSimpleValue, static_cast<float>(value)));
}

std::string histogram_summary(const std::string& tag, const Tensor& values) {
  enum { kMin = 1, kMax, kCount, kSum, kSumOfSquares, kUpperLimits, kCounts };
  const std::vector<double> x = finite_values(values);
  if (x.empty()) return "";
  const double low = *std::min_element(x.begin(), x.end());
  const double high = *std::max_element(x.begin(), x.end());
  const int buckets = low < high ? 30 : 1;
  const double width = high / buckets - low / buckets;
  std::vector<double> counts(buckets);
  for (const double value : x) {
    ++counts[width > 0
                 ? static_cast<int>(std::clamp(value / width - low / width, 0.0, buckets - 1.0))
                 : 0];
  }
  std::string packed_limits;
  std::string packed_counts;
  for (int i = 0; i < buckets; ++i) {
    append_fixed(packed_limits, i + 1 == buckets ? high : low + (i + 1) * width);
    append_fixed(packed_counts, counts[i]);
  }
  ProtoWriter histogram;
  histogram.float64(kMin, low)
      .float64(kMax, high)
      .float64(kCount, static_cast<double>(x.size()))
      .float64(kSum, std::accumulate(x.begin(), x.end(), 0.0))
      .float64(kSumOfSquares, std::inner_product(x.begin(), x.end(), x.begin(), 0.0))
      .bytes(kUpperLimits, packed_limits)
      .bytes(kCounts, packed_counts);
  return as_summary(tagged(tag).message(event_format::kHistogram, histogram));
}

std::string image_summary(const std::string& tag, const Tensor& images, int64_t count) {
  enum { kHeight = 1, kWidth, kChannels, kPng };
  const Shape& shape = images.shape();
  require(shape.rank() == 4 && (shape[3] == 1 || shape[3] == 3 || shape[3] == 4), "The images of `",
          tag, "` have shape ", shape,
          ", not (batch, height, width, channels) with 1, 3 or 4 channels.");
  const TensorType one = images.type().with_shape(shape.slice(1, 4));
  std::string summary;
  for (int64_t i = 0; i < std::min(count, shape[0]) && one.bytes() > 0; ++i) {
    ProtoWriter image;
    image.integer(kHeight, shape[1])
        .integer(kWidth, shape[2])
        .integer(kChannels, shape[3])
        .bytes(kPng, encode_png(pixels_of(images.view(one, i * one.bytes())), shape[1], shape[2],
                                shape[3]));
    summary += as_summary(tagged(text(tag, "/image/", i)).message(event_format::kImage, image));
  }
  return summary;
}

std::string text_summary(const std::string& tag, const Tensor& words) {
  enum { kPluginData = 1, kPluginName = 1 };
  const bool has_strings = words.dtype() == DType::kString;
  ProtoWriter tensor;
  tensor.integer(event_format::kDtype, to_tensorflow_dtype(DType::kString))
      .message(event_format::kShape, encode_shape(has_strings ? words.shape() : Shape()));
  if (!has_strings) tensor.bytes(event_format::kStrings, to_string(words));
  for (int64_t i = 0; has_strings && i < words.elements(); ++i) {
    tensor.bytes(event_format::kStrings,
                 to_string(words.view(words.type().with_shape({}), i * size_of(DType::kString))));
  }
  const ProtoWriter metadata =
      ProtoWriter().message(kPluginData, ProtoWriter().bytes(kPluginName, "text"));
  return as_summary(tagged(tag)
                        .message(event_format::kTensor, tensor)
                        .message(event_format::kMetadata, metadata));
}

}  // namespace tenterhook
