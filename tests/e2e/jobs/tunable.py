"""tunable.py EPOCHS [TRAIT...]: a small seeded job whose samples are slow to read."""

import os
import sys
import time
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import DataLoader, DistributedSampler

epochs, traits = int(sys.argv[1]), sys.argv[2:]


class Samples(torch.utils.data.Dataset):
    def __init__(self):
        self.rows = torch.randn(96, 8)
        self.epoch = 0
        self.own = np.random.default_rng(0)

    def __len__(self):
        return len(self.rows)

    def __getitem__(self, index):
        time.sleep(0 if "quick" in traits else 0.005)
        if "breaks" in traits and torch.utils.data.get_worker_info():
            raise OSError("this connection cannot be shared")
        noise = torch.rand(()).item() if "augments" in traits else self.epoch
        return self.rows[index] + (self.own.random() if "own-generator" in traits else noise) / 100


torch.manual_seed(0)
torch.set_num_threads(1)
samples, sampler = Samples(), None
model = torch.nn.Linear(8, 1)
if "RANK" in os.environ:
    torch.distributed.init_process_group("gloo")
    model, sampler = torch.nn.parallel.DistributedDataParallel(model), DistributedSampler(samples)
workers = 1 if "has-worker" in traits else 0
loader = DataLoader(samples, 4, sampler is None, sampler, num_workers=workers)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
if "saves" in traits:
    model.load_state_dict(torch.load("last.pt"))
for epoch in range(epochs):
    samples.epoch = epoch // 2 if "curriculum" in traits else 0
    for batch in loader:
        loss = (model(batch) - batch[:, :1]).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        time.sleep(0 if "quick" in traits else 0.002)
    print(f"epoch {epoch} loss {loss.item()!r}")
    if "saves" in traits:
        os.replace("last.pt", "previous.pt")
        torch.save(model.state_dict(), "last.pt")
        with Path("train.log").open("a") as log:
            log.write(f"{epoch}\n")
