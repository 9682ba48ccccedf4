#pragma once

#include <optional>

#include "data/table_source.h"
#include "estimator/estimator.h"
#include "support/support.h"

namespace tenterhook {

/// A three-class network with dropout. A row's class is the largest of its first three inputs.
class Classifier {
 public:
  static constexpr int64_t kRows = 640;

  /// By default it is wide enough to use threads.
  explicit Classifier(std::shared_ptr<Device> its_device, int64_t input_count = 150,
                      Integers hidden_units = {260, 33});

  /// It uses the model's one source, so an earlier run must be over.
  ModelRun run(Mode mode, Batching batching, Hooks hooks = {});

  bool has_same_weights_as(const Classifier& other) const;

  std::shared_ptr<Device> device;
  /// Column by column.
  Numbers inputs;
  Numbers labels;
  std::shared_ptr<VariableStore> weights = std::make_shared<VariableStore>();
  FakeHost host;

 private:
  Integers hidden_units_;
  std::optional<TableSource> source_;
};

}  // namespace tenterhook
