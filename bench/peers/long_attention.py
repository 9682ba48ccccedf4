"""PyTorch's side of bench/long_attention.R, which has the usage."""

import resource
import sys
import time

import torch
import torch.nn.functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel


def seconds_a_step(length: int, heads: int, head_size: int, is_causal: bool) -> float:
    width = heads * head_size
    x = torch.randn(1, length, width)
    layers = torch.nn.ModuleList(torch.nn.Linear(width, width) for _ in range(4))
    optimizer = torch.optim.Adam(layers.parameters(), fused=True)
    times = []
    for _ in range(3):
        start = time.perf_counter()
        optimizer.zero_grad()
        parts = [layer(x).unflatten(2, (heads, -1)).transpose(1, 2) for layer in layers[:3]]
        with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
            attended = F.scaled_dot_product_attention(*parts, is_causal=is_causal)
        F.mse_loss(layers[3](attended.transpose(1, 2).flatten(2)), x).backward()
        optimizer.step()
        times.append(time.perf_counter() - start)
    return min(times[1:])


def main() -> None:
    length, heads, head_size, threads = map(int, sys.argv[1:])
    torch.set_flush_denormal(True)
    torch.set_num_threads(threads)
    for kind in ("full", "causal"):
        seconds = seconds_a_step(length, heads, head_size, kind == "causal")
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"PyTorch, {kind}: {seconds:.2f} s a step, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
