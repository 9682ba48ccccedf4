"""Times PyTorch's eager loop on one thread, with the weights from decode.R and the same cache."""

import sys
import time

import torch
from safetensors.torch import load_file
from torch.nn import functional

WINDOW, WIDTH, HEADS = 32, 64, 4
weights = load_file(sys.argv[1])


def layers(stem: str, count: int, *parts: str) -> list:
    names = [stem] + [f"{stem}_{i}" for i in range(1, count)]
    return [[weights[f"{name}/{part}"] for part in parts] for name in names]


dense = [(kernel.T.contiguous(), bias) for kernel, bias in layers("dense", 13, "kernel", "bias")]
norms = layers("layer_normalization", 5, "gamma", "beta")
distances = torch.arange(WINDOW - 1, -1, -1)
slopes = -distances * 2.0 ** -torch.arange(1, HEADS + 1).reshape(1, HEADS, 1, 1)


def normalize(x, number):
    return functional.layer_norm(x, (WIDTH,), *norms[number], 1e-3)


@torch.inference_mode()
def generate(count: int):
    ids = torch.zeros(1, dtype=torch.long)
    cache = [torch.zeros(1, HEADS, WINDOW, WIDTH // HEADS) for _ in range(4)]
    written = []
    for step in range(count):
        bias = slopes if step >= WINDOW else slopes.masked_fill(distances > step, -1e9)
        x = weights["embedding/embeddings"][ids]
        for block in range(2):
            own = dense[6 * block :]
            normal = normalize(x, 2 * block)
            query, *seen = (functional.linear(normal, *w).view(1, HEADS, 1, -1) for w in own[:3])
            for i, new in enumerate(seen, 2 * block):
                cache[i] = torch.cat([cache[i][:, :, 1:], new], 2)
            keys, values = cache[2 * block : 2 * block + 2]
            attended = functional.scaled_dot_product_attention(query, keys, values, bias)
            x = x + functional.linear(attended.reshape(1, WIDTH), *own[3])
            hidden = functional.gelu(functional.linear(normalize(x, 2 * block + 1), *own[4]))
            x = x + functional.linear(hidden, *own[5])
        logits = functional.linear(normalize(x, 4), *dense[12]) / 0.5
        ids = torch.multinomial(logits.softmax(1), 1)[0]
        written.append(ids)
    return torch.cat(written)


def seconds_for(count: int) -> float:
    start = time.process_time()
    generate(count)
    return time.process_time() - start


torch.set_num_threads(1)
for length in (500, 5000):
    best = min(seconds_for(length) for _ in range(5))
    print(f"PyTorch {torch.__version__}: {length} characters in {best:.3f} s")
