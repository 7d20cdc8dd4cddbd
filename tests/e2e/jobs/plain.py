"""plain.py [STEPS [PAUSE]]: updates by hand, since PyTorch's optimizers take seconds to import."""

import sys
import time

import torch

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 5
pause = float(sys.argv[2]) if len(sys.argv) > 2 else 0
torch.manual_seed(0)
model = torch.nn.Linear(4, 1)
for step in range(steps):
    loss = model(torch.randn(8, 4)).square().mean()
    loss.backward()
    time.sleep(pause)
    if step == 2:
        print("training", flush=True)
print(f"loss={loss.item()}")
