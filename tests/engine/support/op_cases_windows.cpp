#include <algorithm>
#include <cmath>

#include "support/op_cases.h"

namespace tenterhook {
namespace {

struct Sliding {
  Shape input;
  Integers sizes;
  Integers strides;
  Integers dilations;
  std::string padding;

  int rank() const { return static_cast<int>(sizes.size()); }
  int64_t span(int axis) const { return (sizes[axis] - 1) * dilations[axis] + 1; }

  int64_t outputs(int axis) const {
    const int64_t starts = input[axis + 1] - (padding == "valid" ? span(axis) - 1 : 0);
    return (starts + strides[axis] - 1) / strides[axis];
  }

  int64_t margin(int axis) const {
    if (padding == "causal") return span(axis) - 1;
    const int64_t reach = (outputs(axis) - 1) * strides[axis] + span(axis);
    return padding == "same" ? std::max<int64_t>(reach - input[axis + 1], 0) / 2 : 0;
  }

  Shape output(int64_t channels) const {
    Shape shape{input[0]};
    for (int axis = 0; axis < rank(); ++axis) shape.push_back(outputs(axis));
    return shape.followed_by({channels});
  }

  /// Calls `visit(tap, pixel)` with the row-major numbers of each tap that falls on the input.
  void each_tap(const Index& out, const std::function<void(int64_t, int64_t)>& visit) const {
    const int64_t taps = Shape(sizes).elements();
    for (int64_t tap = 0; tap < taps; ++tap) {
      int64_t pixel = out[0];
      int64_t below = taps;
      bool is_inside = true;
      for (int axis = 0; axis < rank(); ++axis) {
        below /= sizes[axis];
        const int64_t at = out[axis + 1] * strides[axis] - margin(axis) +
                           tap / below % sizes[axis] * dilations[axis];
        is_inside = is_inside && at >= 0 && at < input[axis + 1];
        pixel = pixel * input[axis + 1] + at;
      }
      if (is_inside) visit(tap, pixel);
    }
  }

  std::string name() const {
    return text(" ", padding, Shape(sizes), Shape(strides), Shape(dilations));
  }
  Attrs convolving() const {
    return {{"strides", strides}, {"dilations", dilations}, {"padding", padding}};
  }
  Attrs pooling() const { return {{"strides", strides}, {"sizes", sizes}, {"padding", padding}}; }
};

Array convolve(const Sliding& s, const Array& x, const Array& kernel) {
  const int64_t channels = s.input.back();
  const int64_t filters = kernel.shape.back();
  return Array::generate(s.output(filters), [&](const Index& out) {
    double sum = 0;
    s.each_tap(out, [&](int64_t tap, int64_t pixel) {
      for (int64_t c = 0; c < channels; ++c) {
        sum += x.values[pixel * channels + c] *
               kernel.values[(tap * channels + c) * filters + out.back()];
      }
    });
    return sum;
  });
}

Array pool(const Sliding& s, const Array& x, bool takes_maximum) {
  return Array::generate(s.output(s.input.back()), [&](const Index& out) {
    Numbers seen;
    s.each_tap(out, [&](int64_t, int64_t pixel) {
      seen.push_back(x.values[pixel * s.input.back() + out.back()]);
    });
    if (takes_maximum) return *std::max_element(seen.begin(), seen.end());
    double mean = 0;
    for (const double value : seen) mean += value / static_cast<double>(seen.size());
    return mean;
  });
}

void add_convolution(OpCases& cases, const Sliding& s, int64_t filters) {
  const InputSpec x{s.input, -0.5, 0.5};
  const InputSpec kernel{Shape(s.sizes).followed_by({s.input.back(), filters}), -0.5, 0.5};
  cases.push_back({"Conv" + s.name(),
                   {x, kernel},
                   [=](Graph& g, const Values& v) { return g.op("Conv", v, s.convolving()); },
                   [=](const Arrays& v) { return convolve(s, v[0], v[1]); }});
  const bool rectifies = filters % 2 == 0 && s.input.elements() < 2000;
  cases.push_back({"FusedConv" + s.name(),
                   {x, kernel, {{filters}}},
                   [=](Graph& g, const Values& v) {
                     return g.op(rectifies ? "Relu" : "Tanh",
                                 {g.add(g.op("Conv", {v[0], v[1]}, s.convolving()), v[2])});
                   },
                   [=](const Arrays& v) {
                     const Array y = convolve(s, v[0], v[1]);
                     return Array::generate(y.shape, [&](const Index& i) {
                       return rectifies ? std::max(y(i) + v[2](i), 0.0) : std::tanh(y(i) + v[2](i));
                     });
                   }});
}

void add_poolings(OpCases& cases, const Sliding& s) {
  for (const std::string op : {"MaxPool", "AveragePool"}) {
    cases.push_back({op + s.name(),
                     {{s.input}},
                     [=](Graph& g, const Values& v) { return g.op(op, v, s.pooling()); },
                     [=](const Arrays& v) { return pool(s, v[0], op == "MaxPool"); }});
  }
  cases.push_back(
      {"MaxPool of Relu" + s.name(),
       {{s.input, -2, 1}},
       [=](Graph& g, const Values& v) { return g.op("MaxPool", {g.op("Relu", v)}, s.pooling()); },
       [=](const Arrays& v) {
         const Array y = pool(s, v[0], true);
         return Array::generate(y.shape, [&](const Index& i) { return std::max(y(i), 0.0); });
       }});
}

}  // namespace

void add_window_cases(OpCases& cases) {
  for (const char* padding : {"valid", "same"}) {
    add_convolution(cases, {{2, 9, 3}, {3}, {1}, {1}, padding}, 4);
    add_convolution(cases, {{2, 10, 2}, {2}, {3}, {2}, padding}, 1);
    add_convolution(cases, {{2, 6, 7, 1}, {3, 3}, {1, 1}, {1, 1}, padding}, 17);
    add_convolution(cases, {{1, 7, 8, 5}, {2, 3}, {2, 1}, {1, 2}, padding}, 6);
    add_convolution(cases, {{3, 4, 4, 9}, {1, 1}, {2, 2}, {1, 1}, padding}, 2);
    add_convolution(cases, {{2, 4, 5, 6, 2}, {3, 2, 3}, {1, 2, 2}, {1, 2, 1}, padding}, 3);
    add_convolution(cases, {{0, 4, 4, 2}, {3, 3}, {1, 1}, {1, 1}, padding}, 2);
    // Several groups of taps, which end within a line of the kernel.
    add_convolution(cases, {{1, 3, 3, 64}, {3, 3}, {1, 1}, {1, 1}, padding}, 5);
    add_convolution(cases, {{1, 2, 280}, {2}, {1}, {1}, padding}, 2);

    add_poolings(cases, {{2, 9, 3}, {2}, {2}, {1}, padding});
    add_poolings(cases, {{2, 5, 6, 9}, {3, 2}, {2, 1}, {1, 1}, padding});
    add_poolings(cases, {{1, 4, 5, 5, 2}, {2, 3, 2}, {1, 2, 3}, {1, 1, 1}, padding});
    add_poolings(cases, {{0, 4, 4, 2}, {2, 2}, {2, 2}, {1, 1}, padding});
    add_poolings(cases, {{3, 24, 23, 17}, {2, 2}, {2, 2}, {1, 1}, padding});
  }
  add_convolution(cases, {{2, 8, 3}, {3}, {1}, {2}, "causal"}, 2);
  add_convolution(cases, {{1, 2, 2, 3}, {5, 2}, {1, 1}, {1, 4}, "same"}, 2);
  add_poolings(cases, {{2, 3, 4}, {7}, {1}, {1}, "same"});
  // Several tiles, few enough elements for finite differences; then enough work for threads.
  add_convolution(cases, {{2, 17, 17, 1}, {2, 3}, {1, 1}, {1, 1}, "same"}, 3);
  add_convolution(cases, {{3, 13, 12, 8}, {3, 3}, {1, 1}, {1, 1}, "same"}, 33);

  const Sliding whole{{2, 3, 4, 5}, {3, 4}, {1, 1}, {1, 1}, "valid"};
  cases.push_back({"MaxPool of everything",
                   {{whole.input}},
                   [=](Graph& g, const Values& v) {
                     return g.op("MaxPool", v, whole.pooling().set({"sizes", Integers{0, 0}}));
                   },
                   [=](const Arrays& v) { return pool(whole, v[0], true); }});
}

}  // namespace tenterhook
