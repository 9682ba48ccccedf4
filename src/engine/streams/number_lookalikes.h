#pragma once

#include <string_view>
#include <vector>

// Tells numbers from text that only resembles them, and that parse_number() would change.

namespace tenterhook {

/// Whether the text is digits after any sign.
bool is_whole_number(std::string_view text);

/// Whether the text has a zero before another digit at its start, as `01067` and `007.5` do.
bool is_zero_padded(std::string_view text);

/// Whether the text is a whole number that a double can't hold exactly.
bool is_rounded_by_double(std::string_view text);

/// Whether a quoted cell is more likely to be text than a number: a note such as `(1)`, a telephone
/// number, a code such as `12E3` or, if the file `doubts_commas`, a list such as `1,2`.
bool only_resembles_number(std::string_view text, bool doubts_commas);

/// What the quotes of a file say of the cells within them.
struct Quoting {
  /// Whether the file quotes text that needs no quotes and leaves numbers bare, as write.csv()
  /// does.
  bool marks_text = false;
  /// Whether a quoted `1,2` may be a list, as the file has commas between cells or bare fractions.
  bool doubts_commas = false;
};

/// Whether the `cells` of a column, which are all quoted, are text though they resemble numbers.
bool are_lookalikes(const std::vector<std::string_view>& cells, const Quoting& quoting);

}  // namespace tenterhook
