"""Prints the best time of a training step that does almost nothing, in microseconds."""

import time

import torch

torch.set_num_threads(1)
model = torch.nn.Sequential(torch.nn.Linear(1, 1))
optimizer = torch.optim.SGD(model.parameters(), lr=0)
loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(torch.ones(100, 1)))
best = float("inf")
for _ in range(100):
    start = time.perf_counter()
    for (x,) in loader:
        model(x).backward()
        optimizer.step()
    best = min(best, time.perf_counter() - start)
print(best / len(loader) * 1e6)
