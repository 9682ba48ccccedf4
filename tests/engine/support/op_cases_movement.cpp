#include "support/op_cases.h"

namespace tenterhook {
namespace {

using Element = std::function<double(const Arrays& x, Index at)>;

void add_by_element(OpCases& cases, const std::string& op, std::vector<InputSpec> inputs,
                    const Attrs& attrs, const Shape& result, const Element& element) {
  cases.push_back(
      {op, std::move(inputs), [=](Graph& g, const Values& x) { return g.op(op, x, attrs); },
       [=](const Arrays& x) {
         return Array::generate(result, [&](const Index& at) { return element(x, at); });
       }});
}

void add_reshaping(OpCases& cases, const std::string& op, const Shape& from, const Attrs& attrs,
                   const Shape& to) {
  cases.push_back({op,
                   {{from}},
                   [=](Graph& g, const Values& x) { return g.op(op, x, attrs); },
                   [=](const Arrays& x) {
                     return Array{to, x[0].values};
                   },
                   op != "StopGradient" && op != "Summary"});
}

void add_shape_cases(OpCases& cases) {
  add_reshaping(cases, "Identity", {2, 3}, {}, {2, 3});
  add_reshaping(cases, "Summary", {2, 3}, {}, {2, 3});
  add_reshaping(cases, "StopGradient", {2, 3}, {}, {2, 3});
  add_reshaping(cases, "Reshape", {4, 6}, {{"shape", Shape{kUnknown, 2, 4}}}, {3, 2, 4});
  add_reshaping(cases, "Reshape", {0, 6}, {{"shape", Shape{kUnknown, 3}}}, {0, 3});
  add_reshaping(cases, "ExpandDims", {2, 3}, {{"axis", -1}}, {2, 3, 1});
  add_reshaping(cases, "Squeeze", {2, 1, 3}, {{"axis", 1}}, {2, 3});
  add_reshaping(cases, "Transpose", {3, 1}, {{"order", Integers{1, 0}}}, {1, 3});

  add_by_element(cases, "Transpose", {{{5, 18}}}, {{"order", Integers{1, 0}}}, {18, 5},
                 [](const Arrays& x, const Index& i) {
                   return x[0]({i[1], i[0]});
                 });
  add_by_element(cases, "Transpose", {{{2, 3, 4, 5}}}, {{"order", Integers{2, 3, 0, 1}}},
                 {4, 5, 2, 3}, [](const Arrays& x, const Index& i) {
                   return x[0]({i[2], i[3], i[0], i[1]});
                 });
  add_by_element(cases, "Transpose", {{{2, 3, 4}}}, {{"order", Integers{1, 2, 0}}}, {3, 4, 2},
                 [](const Arrays& x, const Index& i) {
                   return x[0]({i[2], i[0], i[1]});
                 });
  for (const Shape& from : std::vector<Shape>{{}, {4}, {3, 1}, {2, 1, 4}}) {
    add_by_element(cases, "BroadcastTo", {{from}}, {{"shape", Shape{2, 3, 4}}}, {2, 3, 4},
                   [](const Arrays& x, const Index& i) { return x[0](i); });
  }
}

// The widths pass through each way of copying a short row.
void add_slicing_cases(OpCases& cases, int axis, int64_t width) {
  const auto sized = [axis](int64_t length) {
    Shape shape{3, 3};
    shape[axis] = length;
    return shape;
  };
  add_by_element(cases, "Slice", {{sized(width + 3)}},
                 {{"axis", axis}, {"begin", 2}, {"size", width}}, sized(width),
                 [axis](const Arrays& x, Index i) {
                   i[axis] += 2;
                   return x[0](i);
                 });
  add_by_element(cases, "Concat", {{sized(2)}, {sized(width)}, {sized(1)}}, {{"axis", axis}},
                 sized(width + 3), [axis](const Arrays& x, Index i) {
                   size_t part = 0;
                   while (i[axis] >= x[part].shape[axis]) i[axis] -= x[part++].shape[axis];
                   return x[part](i);
                 });
}

void add_rejoined_slices(OpCases& cases, const Integers& columns) {
  cases.push_back({"Concat of slices",
                   {{{4, 6}}},
                   [=](Graph& g, const Values& x) {
                     Values parts;
                     for (const int64_t column : columns)
                       parts.push_back(g.slice(x[0], 1, column, 1));
                     return g.concat(parts, 1);
                   },
                   [=](const Arrays& x) {
                     return Array::generate({4, static_cast<int64_t>(columns.size())},
                                            [&](const Index& i) {
                                              return x[0]({i[0], columns[i[1]]});
                                            });
                   }});
}

void add_indexing_cases(OpCases& cases, DType id_type, int64_t count) {
  const auto id = [](const Array& ids, const Index& at) { return static_cast<int64_t>(ids(at)); };
  add_by_element(cases, "Gather", {{{5, 3}}, {{count, 2}, 0, 5, id_type}}, {{"axis", 0}},
                 {count, 2, 3}, [id](const Arrays& x, const Index& i) {
                   return x[0]({id(x[1], {i[0], i[1]}), i[2]});
                 });
  add_by_element(cases, "Gather", {{{2, 5, 3}}, {{count}, 0, 5, id_type}}, {{"axis", 1}},
                 {2, count, 3}, [id](const Arrays& x, const Index& i) {
                   return x[0]({i[0], id(x[1], {i[1]}), i[2]});
                 });
  add_by_element(
      cases, "OneHot", {{{count}, -1, 5, id_type}}, {{"depth", 4}, {"dtype", DType::kFloat32}},
      {count, 4},
      [id](const Arrays& x, const Index& i) { return id(x[0], {i[0]}) == i[1] ? 1 : 0; });
}

}  // namespace

void add_movement_cases(OpCases& cases) {
  add_shape_cases(cases);
  for (const int64_t width : {0, 1, 2, 3, 5, 9, 17, 33}) {
    add_slicing_cases(cases, 0, width);
    add_slicing_cases(cases, 1, width);
  }
  add_rejoined_slices(cases, {0, 1, 2, 3, 4, 5});
  add_rejoined_slices(cases, {2, 3});
  add_rejoined_slices(cases, {4, 0, 4, 1});
  for (const int64_t count : {0, 1, 9}) {
    add_indexing_cases(cases, DType::kInt32, count);
    add_indexing_cases(cases, DType::kInt64, count);
  }
}

}  // namespace tenterhook
