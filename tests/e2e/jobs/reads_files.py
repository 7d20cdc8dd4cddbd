"""Trains on a folder of files. Arguments: the folder, epochs, milliseconds of decoding a file."""

import sys
import time
from pathlib import Path

import torch

folder, epochs, decoding = Path(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]) / 1000


class Files(torch.utils.data.Dataset):
    def __init__(self):
        self.paths = sorted(path for path in folder.rglob("*") if path.is_file())

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        data = self.paths[index].read_bytes()
        until = time.thread_time() + decoding
        while time.thread_time() < until:
            pass
        return data[0]


model = torch.nn.Linear(1, 1)
optimizer = torch.optim.SGD(model.parameters(), lr=0)
loader = torch.utils.data.DataLoader(Files(), batch_size=32, shuffle=True)
for _ in range(epochs):
    for batch in loader:
        model(batch.float()[:, None]).sum().backward()
        optimizer.step()
    with open("/proc/self/io") as io:
        print(dict(line.split(": ") for line in io)["read_bytes"].strip(), flush=True)
