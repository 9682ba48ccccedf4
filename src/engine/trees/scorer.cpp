#include <algorithm>

#include "core/hash.h"
#include "io/bytes.h"
#include "trees/drivers.h"
#include "trees/forest_store.h"

namespace tenterhook {

void TreeScorer::start(RunContext& context) {
  load_new_trees(context.session().variables(), forest_);
  if (!walker_) {
    adopt_features(forest_, parts_.features);
    walker_ = std::make_unique<Walker>(forest_);
  }
  walker_->add_new_trees(forest_);
}

bool TreeScorer::load(RunContext& context, const Values& /*fetches*/, const Feeds& /*feeds*/) {
  const Tensor examples = context.session().run({parts_.examples})[0];
  const int64_t rows = context.batch_rows();
  batches_.resize(std::max<size_t>(batches_.size(), context.steps_run() + 1));
  ScoredBatch& batch = batches_[context.steps_run()];
  const uint64_t fingerprint = hash_bytes(bytes_of(examples));
  if (batch.fingerprint != fingerprint || batch.logits.empty()) {
    batch = {fingerprint, 0, std::vector<float>(rows * forest_.outputs())};
  }
  walker_->predict(examples.data<float>(), rows, examples.shape()[1], batch.logits.data(), threads_,
                   batch.trees);
  batch.trees = forest_.growth.trees;

  // Every batch uses the same memory, so that the session's plans stay valid.
  const TensorType type{DType::kFloat32, {rows, forest_.outputs()}};
  if (!logits_ || logits_.elements() < type.shape.elements()) logits_ = Tensor(type);
  std::copy(batch.logits.begin(), batch.logits.end(), logits_.data<float>());
  context.session().attach(parts_.logits, logits_.view(type));
  return true;
}

}  // namespace tenterhook
