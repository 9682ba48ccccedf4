#include "io/events.h"

#include <optional>

#include "io/bytes.h"
#include "io/event_format.h"
#include "io/records.h"
#include "io/tensor_proto.h"

namespace tenterhook {
namespace {

using namespace event_format;

std::optional<double> scalar_in(const ProtoReader& value) {
  if (value.has(kSimpleValue)) return value.float32(kSimpleValue);
  const ProtoReader tensor = value.message(kTensor);
  const std::optional<DType> dtype = from_tensorflow_dtype(tensor.integer(kDtype));
  if (!dtype || !is_float(*dtype) || decode_shape(tensor.message(kShape)).rank() > 0) {
    return std::nullopt;
  }
  if (*dtype == DType::kFloat32) return tensor.float32(tensor.has(kContent) ? kContent : kFloats);
  return tensor.float64(tensor.has(kContent) ? kContent : kDoubles);
}

}  // namespace

std::vector<ScalarEvent> read_scalar_events(FileSystem& files, const std::string& path) {
  return describing_damage(text("The event file `", path, "`"), [&] {
    std::vector<ScalarEvent> events;
    RecordReader records(files, path);
    while (const auto record = records.next()) {
      const ProtoReader event(*record);
      for (const ProtoReader& value : event.message(kSummary).messages(kValues)) {
        if (const std::optional<double> scalar = scalar_in(value)) {
          events.push_back({event.integer(kStep), event.float64(kWallTime),
                            std::string(value.bytes(kTag)), *scalar});
        }
      }
    }
    return events;
  });
}

}  // namespace tenterhook
