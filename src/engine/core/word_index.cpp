#include "core/word_index.h"

#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include "core/error.h"

namespace tenterhook {
namespace {

/// A flat table, because a large vocabulary would miss the cache at every node of a linked one.
struct WordIndex {
  struct Slot {
    uint32_t tag = 0;
    int32_t position = -1;
  };

  void build(const Strings& words) {
    size_t size = 2;
    while (size < 2 * words.size()) size *= 2;
    slots.resize(size);
    for (size_t i = 0; i < words.size(); ++i) {
      const auto [slot, tag] = find(words, words[i]);
      if (slot->position < 0) *slot = {tag, static_cast<int32_t>(i)};
    }
  }

  /// Returns the word's slot or else an empty one, and the tag that the word has there.
  std::pair<Slot*, uint32_t> find(const Strings& words, std::string_view word) {
    const uint64_t hash = std::hash<std::string_view>()(word);
    const auto tag = static_cast<uint32_t>(hash >> 32);
    for (uint64_t at = hash;; ++at) {
      Slot& slot = slots[at & (slots.size() - 1)];
      if (slot.position < 0 || (slot.tag == tag && words[slot.position] == word))
        return {&slot, tag};
    }
  }

  std::once_flag is_built;
  std::vector<Slot> slots;
};

/// The index travels in the dictionary's deleter, so that it lives exactly as long as the words.
struct IndexOwner {
  void operator()(const Strings* words) {
    index.reset();
    delete words;
  }

  std::shared_ptr<WordIndex> index = std::make_shared<WordIndex>();
};

}  // namespace

Dictionary make_dictionary(Strings words) { return {new Strings(std::move(words)), IndexOwner()}; }

int32_t find_word(const Dictionary& words, std::string_view word) {
  const auto* owner = std::get_deleter<IndexOwner>(words);
  require(owner != nullptr, "This dictionary has no index.");
  WordIndex& index = *owner->index;
  std::call_once(index.is_built, [&] { index.build(*words); });
  return index.find(*words, word).first->position;
}

}  // namespace tenterhook
