#pragma once

#include <cstdint>
#include <string_view>

#include "core/tensor.h"
#include "core/text.h"

namespace tenterhook {

/// Makes a dictionary that find_word() can search. Its index is built by the first search, and is
/// shared by all who hold the dictionary.
Dictionary make_dictionary(Strings words);

/// Returns the first position of `word` in a dictionary from make_dictionary(), or -1.
int32_t find_word(const Dictionary& words, std::string_view word);

}  // namespace tenterhook
