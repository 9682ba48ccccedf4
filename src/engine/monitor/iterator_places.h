#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "data/iterator.h"
#include "io/tensor_archive.h"

namespace tenterhook {

/// Keeps the places of the iterators that a monitor's steps read, and puts them back. An iterator
/// is known by its input's fingerprint and its ordinal among those with the same one.
class IteratorPlaces {
 public:
  /// Follows an iterator from now on. If a restored place is waiting for it, it moves there.
  void follow(const std::shared_ptr<Iterator>& iterator, Host& host);
  void restore(NamedTensors places, Host& host);
  /// Unless the run is `resumable`, leaves out the iterators that have no batch left, so that a new
  /// run reads those inputs again.
  NamedTensors places(bool resumable) const;
  /// That of the first iterator, or 0.
  int64_t epoch() const;

 private:
  void each(const std::function<void(const std::string& key, Iterator& iterator)>& visit) const;
  /// Returns whether any iterator moved.
  bool hand_out(Host& host);

  std::vector<std::weak_ptr<Iterator>> followed_;
  NamedTensors waiting_;
};

}  // namespace tenterhook
