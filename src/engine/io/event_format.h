#pragma once

// The field numbers of TensorBoard's messages.

namespace tenterhook::event_format {

enum EventField {
  kWallTime = 1,
  kStep,
  kFileVersion,
  kGraph,
  kSummary,
  kSessionLog = 7,
  kTaggedRunMetadata
};
enum SummaryField { kValues = 1 };
enum ValueField { kTag = 1, kSimpleValue, kImage = 4, kHistogram, kTensor = 8, kMetadata };
enum TensorField { kDtype = 1, kShape, kContent = 4, kFloats, kDoubles, kStrings = 8 };

}  // namespace tenterhook::event_format
