"""PyTorch on the GPU, on made-up data, for bench/gpu.sh.

eager   autograd with fused Adam, launched kernel by kernel
graphs  the whole step, with the gathering of its batch, replayed as one CUDA graph
"""

import argparse
import sys
import time
import traceback
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

import workloads as wl
from pytorch import PyTorch, Tensors, affine

NAMES = ["tabular", "mlp", "cnn", "gru", "attention"]
ROWS, WINDOWS, WARM_UP_STEPS = 60_000, 5, 3


class OnDevice(PyTorch):
    """The CPU peer's models and losses, with the data and the weights on `device`."""

    def __init__(self, workload: wl.Workload, device: str) -> None:
        self.workload, self.variant = workload, "eager"
        is_image = workload.source == "fashion"
        x = torch.rand(ROWS, wl.SIDE**2 if is_image else workload.layers[0], device=device)
        label = (x[:, 0] * 10).long() if is_image else (x[:, 0] > 0.5).float()
        self.data = {"x": x, "label": label}
        self.weights = {name: w.to(device) for name, w in self.initial_weights().items()}
        if workload.name == "gru":
            # The module keeps its weights in the one buffer that cuDNN wants.
            self.gru = torch.nn.GRU(wl.SIDE, workload.layers[0], batch_first=True).to(device)
            dense = {name: w for name, w in self.weights.items() if name.startswith("dense")}
            self.weights = dense | dict(self.gru.named_parameters())

    def logits(self, weights: Tensors, batch: Tensors) -> Tensor:
        if self.workload.name != "gru":
            return super().logits(weights, batch)
        return affine(weights, "dense0", self.gru(batch["x"].view(-1, wl.SIDE, wl.SIDE))[1][0])

    def adam(self, capturable: bool) -> torch.optim.Optimizer:
        weights = [weight.requires_grad_() for weight in self.weights.values()]
        rate, betas = self.workload.learning_rate, (wl.ADAM_BETA1, wl.ADAM_BETA2)
        return torch.optim.Adam(weights, rate, betas, wl.EPSILON, fused=True, capturable=capturable)


def eager_step(model: OnDevice, order: Tensor) -> Callable[[], None]:
    optimizer, batches = model.adam(capturable=False), iter(order.unbind())

    def step() -> None:
        optimizer.zero_grad()
        model.loss(model.weights, next(batches)).backward()
        optimizer.step()

    return step


def replayed_step(model: OnDevice, order: Tensor) -> Callable[[], None]:
    optimizer, position = model.adam(capturable=True), order.new_zeros(1)

    def step() -> None:
        optimizer.zero_grad()
        model.loss(model.weights, order.index_select(0, position)[0]).backward()
        optimizer.step()
        position.add_(1)

    # A capture needs the libraries and the optimizer's state set up first, on another stream.
    side_stream = torch.cuda.Stream()
    side_stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side_stream):
        for _ in range(WARM_UP_STEPS):
            step()
    torch.cuda.current_stream().wait_stream(side_stream)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()

    # The graph has only the addresses of the tensors, so the model must keep them alive.
    model.captured = step
    return graph.replay


def steps_per_second(name: str, variant: str, window: int, device: str) -> float:
    """The rate of the fastest window but the first."""
    model = OnDevice(wl.WORKLOADS[name], device)
    shape = (WINDOWS * window + WARM_UP_STEPS, model.workload.batch)
    order = torch.randint(ROWS, shape, device=device)
    step = (replayed_step if variant == "graphs" else eager_step)(model, order)
    clock = []
    for _ in range(WINDOWS):
        for _ in range(window):
            step()
        getattr(torch, device).synchronize()
        clock.append(time.perf_counter())
    return window / float(np.diff(clock).min())


def main() -> int:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("variant", choices=["eager", "graphs"])
    parser.add_argument("window", type=int, help="steps between two readings of the clock")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    args = parser.parse_args()
    if args.device == "cuda" and not torch.cuda.is_available():
        parser.exit(1, "PyTorch finds no GPU.\n")
    # The engine computes in float32 by default, so PyTorch must not round to TF32 either.
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    status = 0
    for name in NAMES:
        try:
            rate = steps_per_second(name, args.variant, args.window, args.device)
            print(name, args.variant, round(rate, 1))
        except RuntimeError:
            traceback.print_exc()
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
