#include <algorithm>

#include "core/fingerprint.h"
#include "ops/categorical.h"
#include "support/op_cases.h"

namespace tenterhook {
namespace {

/// A case of one op on matrices, whose result has `width` columns and does not vary smoothly.
void add_id_case(OpCases& cases, const char* op, std::vector<InputSpec> inputs, const Attrs& attrs,
                 int64_t width, const std::function<double(const Arrays&, const Index&)>& element) {
  const Shape shape{inputs[0].shape[0], width};
  cases.push_back({op, std::move(inputs),
                   [op, attrs](Graph& graph, Values x) {
                     if (x.back().dtype() == DType::kFloat64 && x.size() > 1)
                       x.back() = graph.cast(x.back(), DType::kFloat32);
                     return graph.op(op, x, attrs);
                   },
                   [=](const Arrays& x) {
                     return Array::generate(shape, [&](const Index& i) { return element(x, i); });
                   },
                   false});
}

void add_for_rows(OpCases& cases, int64_t rows) {
  const InputSpec ids{{rows, 3}, -2, 6, DType::kInt32};
  const Attrs vocabulary{
      {"vocabulary", Tensor::from_strings({"4", "0"})}, {"hash_buckets", 5}, {"default_id", -1}};
  add_id_case(cases, "LookUp", {ids}, vocabulary, 3, [](const Arrays& x, const Index& i) -> double {
    const auto value = static_cast<int>(x[0](i));
    if (value == -1) return kAbsentId;
    if (value == 4 || value == 0) return value == 4 ? 0 : 1;
    return static_cast<double>(2 + fingerprint64(std::to_string(value)) % 5);
  });

  const Attrs cross{{"kinds", Strings{"ids", "integers"}}, {"hash_buckets", 97}, {"hash_key", 7}};
  add_id_case(cases, "Cross", {ids, {{rows, 2}, -3, 3, DType::kInt64}}, cross, 6,
              [](const Arrays& x, const Index& i) -> double {
                const auto first = static_cast<int64_t>(x[0]({i[0], i[1] / 2}));
                const auto second = static_cast<int64_t>(x[1]({i[0], i[1] % 2}));
                if (first == kAbsentId) return kAbsentId;
                return static_cast<double>(fingerprint_cat(fingerprint_cat(7, first), second) % 97);
              });

  const Attrs boundaries{{"boundaries", floats({2}, {-1, 0.5})}};
  add_id_case(
      cases, "Bucketize", {{{rows, 2}}}, boundaries, 2, [](const Arrays& x, const Index& i) {
        return static_cast<double>(3 * i[1] + (x[0](i) >= -1 ? 1 : 0) + (x[0](i) >= 0.5 ? 1 : 0));
      });

  add_id_case(cases, "CountIds", {ids}, {{"depth", 4}}, 4, [](const Arrays& x, const Index& i) {
    const auto row = x[0].values.begin() + 3 * i[0];
    return static_cast<double>(std::count(row, row + 3, i[1]));
  });

  cases.push_back({"Gather, skipping",
                   {{{6, 2}}, ids},
                   [](Graph& graph, const Values& x) {
                     return graph.op("Gather", x, {{"axis", 0}, {"skips_negative", true}});
                   },
                   [rows](const Arrays& x) {
                     return Array::generate({rows, 3, 2}, [&](const Index& i) {
                       const auto id = static_cast<int64_t>(x[1]({i[0], i[1]}));
                       return id < 0 ? 0 : x[0]({id, i[2]});
                     });
                   }});
}

}  // namespace

void add_categorical_cases(OpCases& cases) {
  for (const int64_t rows : {0, 1, 17}) add_for_rows(cases, rows);
}

}  // namespace tenterhook
