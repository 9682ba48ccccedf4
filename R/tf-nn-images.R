# The members of `tf$nn` that slide a window over images.

tf_nn_conv2d <- function(input, filter = NULL, strides = NULL, padding = NULL,
                         use_cudnn_on_gpu = TRUE,
                         data_format = "NHWC", dilations = 1, name = NULL, filters = NULL) {
  check_at_most_one(filter, filters, required = TRUE)
  operands <- promote(
    list(input = tf_operand(input), filter = tf_operand(filter %||% filters)), "float32"
  )
  note_no_effect(use_cudnn_on_gpu, TRUE)
  check_unavailable(data_format, "layout with channels first", "NHWC")
  convolved <- build_op(
    "Conv", operands, strides = tf_image_window(strides), dilations = tf_image_window(dilations),
    padding = tf_nn_padding(padding)
  )
  named(convolved, name)
}

tf_nn_pool <- function(kind) {
  force(kind)
  function(value, ksize, strides, padding, data_format = "NHWC", name = NULL) {
    check_unavailable(data_format, "layout with channels first", "NHWC")
    pooling_layer(kind, 2)(
      tf_tensor(value), tf_image_window(ksize), tf_image_window(strides), tf_nn_padding(padding),
      name
    )
  }
}

# Returns the numbers for the height and the width, from one, two, or four with ones at the ends.
tf_image_window <- function(x, arg = caller_arg(x)) {
  sizes <- tf_integers(x, arg)
  if (length(sizes) == 4) {
    check_that(x, all(sizes[c(1, 4)] == 1), "1 for the batch and for the channels", arg)
    sizes <- sizes[2:3]
  }
  as_window_sizes(sizes, 2, arg)
}

tf_nn_padding <- function(padding) {
  check_choice(padding, c("SAME", "VALID"))
  tolower(padding)
}
