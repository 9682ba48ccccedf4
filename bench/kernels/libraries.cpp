#include "libraries.h"

#include <cblas.h>

#include <algorithm>
#include <dnnl.hpp>
#include <unordered_map>

namespace tenterhook {
namespace {

int64_t a_stride(const ProductShape& shape) { return shape.transpose_a ? shape.rows : shape.depth; }
int64_t b_stride(const ProductShape& shape) {
  return shape.transpose_b ? shape.depth : shape.columns;
}

std::function<void()> bound(const dnnl::primitive& primitive, const dnnl::engine& engine,
                            const std::unordered_map<int, dnnl::memory::desc>& layouts) {
  std::unordered_map<int, dnnl::memory> arguments;
  for (const auto& [role, layout] : layouts) {
    const dnnl::memory& memory = arguments[role] = dnnl::memory(layout, engine);
    std::fill_n(static_cast<float*>(memory.get_data_handle()), layout.get_size() / sizeof(float),
                0.5F);
  }
  return [=, stream = dnnl::stream(engine)]() mutable {
    primitive.execute(stream, arguments);
    stream.wait();
  };
}

}  // namespace

std::function<void()> openblas_product(const ProductShape& shape, const float* a, const float* b,
                                       float* out) {
  return [=] {
    const auto narrow = [](int64_t count) { return static_cast<int>(count); };
    cblas_sgemm(CblasRowMajor, shape.transpose_a ? CblasTrans : CblasNoTrans,
                shape.transpose_b ? CblasTrans : CblasNoTrans, narrow(shape.rows),
                narrow(shape.columns), narrow(shape.depth), 1, a, narrow(a_stride(shape)), b,
                narrow(b_stride(shape)), 0, out, narrow(shape.columns));
  };
}

std::function<void()> onednn_product(const ProductShape& shape, const float* a, const float* b,
                                     float* out) {
  return [=] {
    dnnl::sgemm(shape.transpose_a ? 'T' : 'N', shape.transpose_b ? 'T' : 'N', shape.rows,
                shape.columns, shape.depth, 1, a, a_stride(shape), b, b_stride(shape), 0, out,
                shape.columns);
  };
}

std::function<void()> onednn_convolution(const ConvolutionShape& shape, Pass pass) {
  const auto any_layout = [](const dnnl::memory::dims& sizes) {
    return dnnl::memory::desc(sizes, dnnl::memory::data_type::f32, dnnl::memory::format_tag::any);
  };
  const auto x = any_layout({shape.batch, shape.channels, shape.side, shape.side});
  const auto kernel = any_layout({shape.filters, shape.channels, shape.size, shape.size});
  const auto y = any_layout({shape.batch, shape.filters, shape.output_side(), shape.output_side()});
  const dnnl::memory::dims step{1, 1};
  const dnnl::memory::dims none{0, 0};
  const auto method = dnnl::algorithm::convolution_auto;
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);

  const dnnl::convolution_forward::primitive_desc forward(
      {dnnl::prop_kind::forward_training, method, x, kernel, y, step, none, none}, engine);
  if (pass == Pass::kForward) {
    return bound(dnnl::convolution_forward(forward), engine,
                 {{DNNL_ARG_SRC, forward.src_desc()},
                  {DNNL_ARG_WEIGHTS, forward.weights_desc()},
                  {DNNL_ARG_DST, forward.dst_desc()}});
  }
  if (pass == Pass::kInputGradient) {
    const dnnl::convolution_backward_data::primitive_desc backward(
        {method, x, kernel, y, step, none, none}, engine, forward);
    return bound(dnnl::convolution_backward_data(backward), engine,
                 {{DNNL_ARG_DIFF_SRC, backward.diff_src_desc()},
                  {DNNL_ARG_WEIGHTS, backward.weights_desc()},
                  {DNNL_ARG_DIFF_DST, backward.diff_dst_desc()}});
  }
  const dnnl::convolution_backward_weights::primitive_desc backward(
      {method, x, kernel, y, step, none, none}, engine, forward);
  return bound(dnnl::convolution_backward_weights(backward), engine,
               {{DNNL_ARG_SRC, backward.src_desc()},
                {DNNL_ARG_DIFF_WEIGHTS, backward.diff_weights_desc()},
                {DNNL_ARG_DIFF_DST, backward.diff_dst_desc()}});
}

}  // namespace tenterhook
