#pragma once

namespace tenterhook {

/// Which elements the op OrderedSums adds up for an element, by how their keys compare with its
/// own. Of those that are tied, the first ones are before it and the last ones after it.
enum class Relation { kAtLeast, kAtMost, kTied, kTiedBefore, kTiedAfter };

}  // namespace tenterhook
