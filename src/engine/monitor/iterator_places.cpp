#include "monitor/iterator_places.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/error.h"

namespace tenterhook {
namespace {

TensorType place_type() { return {DType::kInt64, {2}}; }

}  // namespace

void IteratorPlaces::each(const std::function<void(const std::string&, Iterator&)>& visit) const {
  std::map<uint64_t, int> seen;
  for (const auto& followed : followed_) {
    const std::shared_ptr<Iterator> iterator = followed.lock();
    if (!iterator || iterator->has_ended()) continue;
    const uint64_t fingerprint = iterator->source().fingerprint();
    visit(text(std::to_string(fingerprint), "/", ++seen[fingerprint]), *iterator);
  }
}

bool IteratorPlaces::hand_out(Host& host) {
  bool moved = false;
  each([&](const std::string& key, Iterator& iterator) {
    const auto entry = waiting_.extract(key);
    if (!entry) return;
    const Tensor& place = entry.mapped();
    if (!(place.type() == place_type()) || place.data<int64_t>()[1] < 0) {
      fail(ErrorCode::kDataLoss, "The checkpoint has an impossible place for an iterator.");
    }
    iterator.move_to({place.data<uint64_t>()[0], place.data<int64_t>()[1]}, host);
    moved = true;
  });
  return moved;
}

void IteratorPlaces::follow(const std::shared_ptr<Iterator>& iterator, Host& host) {
  const auto is_this = [&iterator](const auto& followed) { return followed.lock() == iterator; };
  if (std::any_of(followed_.begin(), followed_.end(), is_this)) return;
  const auto is_gone = [](const auto& followed) { return followed.expired(); };
  followed_.erase(std::remove_if(followed_.begin(), followed_.end(), is_gone), followed_.end());
  const bool is_first = followed_.empty();
  followed_.push_back(iterator);
  if (waiting_.empty() || hand_out(host) || !is_first) return;
  host.log(LogLevel::kInfo,
           "The checkpoint had another input, so this one is read from its start.");
}

void IteratorPlaces::restore(NamedTensors places, Host& host) {
  waiting_ = std::move(places);
  if (!waiting_.empty()) hand_out(host);
}

NamedTensors IteratorPlaces::places(bool resumable) const {
  NamedTensors all = waiting_;
  each([&](const std::string& key, Iterator& iterator) {
    if (!resumable && !iterator.source().has_next()) return;
    const Tensor& place = all[key] = Tensor(place_type());
    place.data<uint64_t>()[0] = iterator.place().seed;
    place.data<int64_t>()[1] = iterator.place().batches;
  });
  return all;
}

int64_t IteratorPlaces::epoch() const {
  for (const auto& followed : followed_) {
    const std::shared_ptr<Iterator> iterator = followed.lock();
    if (iterator) return iterator->source().epoch();
  }
  return 0;
}

}  // namespace tenterhook
