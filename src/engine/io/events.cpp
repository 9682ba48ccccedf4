#include "io/events.h"

#include <optional>

#include "io/bytes.h"
#include "io/event_format.h"
#include "io/records.h"
#include "io/tensor_proto.h"

namespace tenterhook {
namespace {

std::optional<double> scalar_in(const ProtoReader& value) {
  if (value.has(event_format::kSimpleValue)) return value.float32(event_format::kSimpleValue);
  const ProtoReader tensor = value.message(event_format::kTensor);
  const std::optional<DType> dtype = from_tensorflow_dtype(tensor.integer(event_format::kDtype));
  if (!dtype || !is_float(*dtype) ||
      decode_shape(tensor.message(event_format::kShape)).rank() > 0) {
    return std::nullopt;
  }
  if (*dtype == DType::kFloat32)
    return tensor.float32(tensor.has(event_format::kContent) ? event_format::kContent
                                                             : event_format::kFloats);
  return tensor.float64(tensor.has(event_format::kContent) ? event_format::kContent
                                                           : event_format::kDoubles);
}

}  // namespace

std::vector<ScalarEvent> read_scalar_events(FileSystem& files, const std::string& path) {
  return describing_damage(text("The event file `", path, "`"), [&] {
    std::vector<ScalarEvent> events;
    RecordReader records(files, path);
    while (const auto record = records.next()) {
      const ProtoReader event(*record);
      for (const ProtoReader& value :
           event.message(event_format::kSummary).messages(event_format::kValues)) {
        if (const std::optional<double> scalar = scalar_in(value)) {
          events.push_back({event.integer(event_format::kStep),
                            event.float64(event_format::kWallTime),
                            std::string(value.bytes(event_format::kTag)), *scalar});
        }
      }
    }
    return events;
  });
}

}  // namespace tenterhook
