"""Holds minilm against PyTorch on the same tokens. It fails if f32 embeddings are 1e-4 apart."""

import random
import subprocess
import sys
import time
from functools import partial

import torch
from transformers import BertModel

LENGTHS = 16, 128
TURNS = 5  # of a second each; the best time counts


def embed(model: BertModel, ids: list[int]) -> torch.Tensor:
    mean = model(torch.tensor([ids])).last_hidden_state[0].mean(0)
    return torch.nn.functional.normalize(mean, dim=0)


def milliseconds(model: BertModel, ids: list[int]) -> float:
    times: list[float] = []
    while sum(times) < 1:
        start = time.perf_counter()
        embed(model, ids)
        times.append(time.perf_counter() - start)
    time.sleep(0.5)  # for PyTorch's threads to stop spinning
    return 1e3 * min(times)


def minilm(program: str, folder: str, ids: list[int], weights: str, option: str) -> list[float]:
    command = [program, "--weights", weights, option, f"{folder}/model.safetensors"]
    printed = subprocess.check_output(command, input=" ".join(map(str, ids)), text=True)
    return [float(word) for word in printed.split()]


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit("Usage: python3 compare.py MINILM MODEL_FOLDER")
    torch.set_grad_enabled(False)
    model = BertModel.from_pretrained(sys.argv[2], add_pooling_layer=False).eval()
    print("tokens weights largest error  kops ms  PyTorch f32 ms  ratio")
    for length in LENGTHS:
        ids = [101, *random.Random(length).sample(range(1000, 30000), length - 2), 102]
        run = partial(minilm, sys.argv[1], sys.argv[2], ids)
        for weights in "f32", "bf16", "i8":
            error = (torch.tensor(run(weights, "--vectors")) - embed(model, ids)).abs().max()
            turns = [(run(weights, "--time")[1], milliseconds(model, ids)) for _ in range(TURNS)]
            ours, theirs = map(min, zip(*turns))
            print(f"{length:6} {weights:7} {error:13.1e} {ours:8.2f} {theirs:15.2f}", end="")
            print(f" {theirs / ours:6.2f}")
            if weights == "f32" and not error <= 1e-4:
                sys.exit("The f32 embeddings differ.")


if __name__ == "__main__":
    main()
