#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace tenterhook {

/// A protocol buffer that is being written, in either encoding. Every field that is added is
/// written, zero or not. Flags and enums are integers.
class Message {
 public:
  struct Field {
    int number;
    const char* name;
  };

  Message& integer(Field field, int64_t value);
  Message& real(Field field, float value);
  Message& bytes(Field field, std::string value);
  Message& message(Field field, Message value);
  /// One entry of a map from strings.
  Message& entry(Field field, std::string key, Message value);

  /// Throws a resource-exhausted error past the 2 GB that the format can hold.
  std::string binary() const;
  std::string text() const;

 private:
  struct Entry {
    Field field;
    std::variant<int64_t, float, std::shared_ptr<const std::string>, std::shared_ptr<const Message>>
        value;
  };

  void append_text(std::string& to, size_t indent) const;

  std::vector<Entry> entries_;
};

}  // namespace tenterhook
