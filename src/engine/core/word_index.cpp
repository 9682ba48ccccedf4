#include "core/word_index.h"

#include <mutex>
#include <unordered_map>
#include <utility>

#include "core/error.h"

namespace tenterhook {
namespace {

struct WordIndex {
  std::once_flag is_built;
  std::unordered_map<std::string_view, int32_t> positions;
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
  std::call_once(index.is_built, [&] {
    index.positions.reserve(words->size());
    for (size_t i = 0; i < words->size(); ++i) index.positions.emplace((*words)[i], i);
  });
  const auto found = index.positions.find(word);
  return found == index.positions.end() ? -1 : found->second;
}

}  // namespace tenterhook
