// Loops over the pixels of convolution and pooling. Vectors run along the channels.

void add_runs(const AddRunsArgs& shared) {
  const AddRunsArgs args = shared;
  for (int64_t run = 0; run < args.runs; ++run) {
    const Scalar* from = elements(args.from) + run * args.from_stride;
    Scalar* to = elements(args.to) + run * args.to_stride;
    for (int64_t i = 0; i < args.length; i += kLanes)
      add_some(to + i, load(from + i), args.length - i);
  }
}

void max_pool(const PoolArgs& shared) {
  const PoolArgs args = shared;
  for (int64_t pixel = 0; pixel < args.pixels; ++pixel) {
    for (int64_t c = 0; c < args.channels; c += kLanes) {
      const Scalar* x = elements(args.x) + pixel * args.stride + c;
      Real best = load(x + args.offsets[0]);
      for (int64_t tap = 1; tap < args.taps; ++tap)
        best = maximum(best, load(x + args.offsets[tap]));
      store_some(elements(args.y) + pixel * args.channels + c, best, args.channels - c);
    }
  }
}

void max_pool_gradient(const PoolArgs& shared) {
  const PoolArgs args = shared;
  for (int64_t pixel = 0; pixel < args.pixels; ++pixel) {
    for (int64_t c = 0; c < args.channels; c += kLanes) {
      const Real best = load(elements(args.y) + pixel * args.channels + c);
      Real unclaimed = load(elements(args.y_gradient) + pixel * args.channels + c);
      for (int64_t tap = 0; tap < args.taps; ++tap) {
        const int64_t at = pixel * args.stride + c + args.offsets[tap];
        const auto wins = load(elements(args.x) + at) == best;
        add_some(elements(args.x_gradient) + at, wins ? unclaimed : zero(), args.channels - c);
        unclaimed = wins ? zero() : unclaimed;
      }
    }
  }
}

void average_pool(const PoolArgs& shared) {
  const PoolArgs args = shared;
  const Real taps = constant(static_cast<double>(args.taps));
  for (int64_t pixel = 0; pixel < args.pixels; ++pixel) {
    for (int64_t c = 0; c < args.channels; c += kLanes) {
      const Scalar* x = elements(args.x) + pixel * args.stride + c;
      Real sum = zero();
      for (int64_t tap = 0; tap < args.taps; ++tap) sum += load(x + args.offsets[tap]);
      store_some(elements(args.y) + pixel * args.channels + c, sum / taps, args.channels - c);
    }
  }
}

void average_pool_gradient(const PoolArgs& shared) {
  const PoolArgs args = shared;
  const Real taps = constant(static_cast<double>(args.taps));
  for (int64_t pixel = 0; pixel < args.pixels; ++pixel) {
    for (int64_t c = 0; c < args.channels; c += kLanes) {
      const Real share = load(elements(args.y_gradient) + pixel * args.channels + c) / taps;
      Scalar* to = elements(args.x_gradient) + pixel * args.stride + c;
      for (int64_t tap = 0; tap < args.taps; ++tap) {
        add_some(to + args.offsets[tap], share, args.channels - c);
      }
    }
  }
}
