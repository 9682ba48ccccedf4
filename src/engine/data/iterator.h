#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "data/batch_layout.h"
#include "data/source.h"

namespace tenterhook {

/// A source that keeps its place from one run to the next, for code that takes batches by hand.
class Iterator {
 public:
  struct Place {
    uint64_t seed;
    int64_t batches;  ///< Taken so far.
  };

  Iterator(BatchLayout layout, std::shared_ptr<Source> source, uint64_t seed, Host& host)
      : layout_(std::move(layout)), source_(std::move(source)), place_{seed, 0} {
    source_->start(host, seed, 0);
  }

  const BatchLayout& layout() const { return layout_; }
  Source& source() const { return *source_; }
  const Place& place() const { return place_; }
  /// Whether a batch has been asked for after the last.
  bool has_ended() const { return has_ended_; }

  /// Like Source::next().
  int64_t next() {
    const int64_t rows = source_->next();
    has_ended_ = rows == 0;
    if (!has_ended_) ++place_.batches;
    return rows;
  }

  void move_to(const Place& place, Host& host) {
    source_->start(host, place.seed, 0);
    source_->skip(place.batches);
    place_ = place;
    has_ended_ = false;
  }

 private:
  BatchLayout layout_;
  std::shared_ptr<Source> source_;
  Place place_;
  bool has_ended_ = false;
};

}  // namespace tenterhook
