#include "core/error.h"

namespace tenterhook {

void throw_error(ErrorCode code, std::initializer_list<TextPart> message) {
  throw Error(code, join_parts(message));
}

}  // namespace tenterhook
