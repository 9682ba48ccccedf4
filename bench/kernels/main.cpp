// Our products and convolutions beside OpenBLAS's and oneDNN's, on one thread, as Markdown tables.
// With the argument "peak", it prints the core's FMA peak for each line that it reads.
// bench/run.sh builds and runs it.

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <string>
#include <string_view>

#include "core/error.h"
#include "core/random.h"
#include "engine.h"
#include "libraries.h"
#include "runtime/session.h"
#include "timing.h"

namespace tenterhook {
namespace {

constexpr double kSecondsPerRow = 2;

Tensor random_tensor(const Shape& shape) {
  Tensor tensor({DType::kFloat32, shape});
  const RandomStream random(1, 0, tensor.elements());
  for (int64_t i = 0; i < tensor.elements(); ++i)
    tensor.data<float>()[i] = random.uniform(i) - 0.5F;
  return tensor;
}

/// Runs one op as a plan does.
std::function<void()> our_op(const char* op, const std::vector<Tensor>& operands,
                             const Attrs& attrs) {
  const auto graph = make_graph();
  Session session(graph, {make_device(1), nullptr});
  Feeds feeds;
  Values inputs;
  for (const Tensor& operand : operands) {
    inputs.push_back(graph->placeholder(operand.type(), "operand"));
    feeds.push_back({inputs.back(), operand});
  }
  return [plan = session.prepare({graph->op(op, inputs, attrs)}, 1, feeds)] { plan->run(); };
}

/// `rates` are ours, the libraries' and the peak.
void print_row(const std::string& label, const std::vector<double>& rates) {
  std::cout << "| " << label << std::fixed << std::setprecision(0);
  for (size_t i = 0; i + 1 < rates.size(); ++i) std::cout << " | " << rates[i];
  std::cout << " | " << 100 * rates[0] / rates.back() << "% | " << std::setprecision(2)
            << rates[0] / *std::max_element(rates.begin() + 1, rates.end() - 1) << " |\n";
}

void compare_product(const ProductShape& shape) {
  const auto [use, rows, columns, depth, transpose_a, transpose_b] = shape;
  const Tensor a = random_tensor(transpose_a ? Shape{depth, rows} : Shape{rows, depth});
  const Tensor b = random_tensor(transpose_b ? Shape{columns, depth} : Shape{depth, columns});
  const Tensor out({DType::kFloat32, {rows, columns}});
  const auto operations = static_cast<double>(2 * rows * columns * depth);
  const auto theirs = [&](const auto& library) {
    return Contender{library(shape, a.data<float>(), b.data<float>(), out.data<float>()),
                     operations};
  };
  const Attrs attrs{{"transpose_a", transpose_a}, {"transpose_b", transpose_b}};
  print_row(text(use, " | ", rows, " × ", columns, " × ", depth, transpose_a ? ", A'" : "",
                 transpose_b ? ", B'" : ""),
            best_rates({{our_op("MatMul", {a, b}, attrs), operations},
                        theirs(openblas_product),
                        theirs(onednn_product),
                        fma_peak()},
                       kSecondsPerRow * std::max(1.0, operations / 2e8)));
}

void compare_dense_layer(const char* use, int64_t batch, int64_t inputs, int64_t units,
                         bool has_input_gradient) {
  compare_product({use, batch, units, inputs});
  compare_product({use, inputs, units, batch, true, false});
  if (has_input_gradient) compare_product({use, batch, inputs, units, false, true});
}

void compare_convolution(const ConvolutionShape& shape, Pass pass, const char* op) {
  const int64_t side = shape.output_side();
  std::vector<Tensor> operands{
      random_tensor({shape.batch, shape.side, shape.side, shape.channels}),
      random_tensor({shape.size, shape.size, shape.channels, shape.filters})};
  if (pass != Pass::kForward) {
    operands.push_back(random_tensor({shape.batch, side, side, shape.filters}));
  }
  const auto operations =
      static_cast<double>(2 * shape.batch * side * side * operands[1].elements());
  const Attrs sliding{
      {"strides", Integers{1, 1}}, {"dilations", Integers{1, 1}}, {"padding", "valid"}};
  print_row(text(op, " | ", shape.side, "², ", shape.channels, " to ", shape.filters),
            best_rates({{our_op(op, operands, sliding), operations},
                        {onednn_convolution(shape, pass), operations},
                        fma_peak()},
                       kSecondsPerRow));
}

void report() {
  std::cout << "| Use | Rows × columns × depth | Ours | OpenBLAS | oneDNN | Of peak | Ratio |\n"
               "|---|---|--:|--:|--:|--:|--:|\n";
  compare_product({"Large", 1024, 1024, 1024});
  compare_dense_layer("`tabular`", 64, 30, 64, false);
  compare_dense_layer("`tabular`", 64, 64, 32, true);
  compare_dense_layer("`wide_deep`", 256, 64, 128, true);
  compare_dense_layer("`wide_deep`", 256, 128, 64, true);
  compare_dense_layer("`mlp`", 128, 784, 256, false);
  compare_dense_layer("`mlp`", 128, 256, 128, true);
  compare_dense_layer("`cnn`", 64, 1600, 128, true);

  std::cout << "\n| Op | Image and channels | Ours | oneDNN | Of peak | Ratio |\n"
               "|---|---|--:|--:|--:|--:|\n";
  for (const ConvolutionShape& shape : {ConvolutionShape{64, 28, 1, 32, 3}, {64, 13, 32, 64, 3}}) {
    compare_convolution(shape, Pass::kForward, "Conv");
    compare_convolution(shape, Pass::kKernelGradient, "ConvKernelGrad");
    if (shape.channels > 1) compare_convolution(shape, Pass::kInputGradient, "ConvInputGrad");
  }
}

}  // namespace
}  // namespace tenterhook

int main(int count, char** arguments) {
  using namespace tenterhook;
  try {
    if (count > 1 && std::string_view(arguments[1]) == "peak") {
      for (std::string line; std::getline(std::cin, line);) {
        std::cout << best_rates({fma_peak()}, 0)[0] << '\n' << std::flush;
      }
    } else {
      report();
    }
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
