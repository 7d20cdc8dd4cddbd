"""compiled.py MODE: trains under torch.compile, and prints all that the compiler counted."""

import sys

import torch
from torch import nn
from torch._dynamo.utils import counters
from torch.utils.data import DataLoader, TensorDataset


class Block(nn.Linear):
    def __call__(self, x):  # As Hugging Face's layers do.
        return super().__call__(x).relu()


class Model(nn.Module):
    def __init__(self, breaks):
        super().__init__()
        self.first, self.second, self.breaks = Block(4, 4), nn.Linear(4, 4), breaks

    def forward(self, x):
        x = self.first(x)
        if self.breaks:
            torch._dynamo.graph_break()
        return self.second(x)


def train(mode):
    graphs = []

    def backend(graph, inputs):
        graphs.append(len(graph.graph.nodes))
        return torch._dynamo.lookup_backend("aot_eager")(graph, inputs)

    model = Model(breaks=mode == "broken")
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    if mode in ("model", "broken"):
        model = torch.compile(model, backend=backend, fullgraph=mode == "model")
    if mode == "in-place":
        model.compile(backend=backend, fullgraph=True)

    def loss_of(x):
        return model(x).square().mean()

    if mode == "loss":
        loss_of = torch.compile(loss_of, backend=backend, fullgraph=True)

    def step(x):
        optimizer.zero_grad()
        loss = loss_of(x)
        loss.backward()
        optimizer.step()
        return loss

    if mode == "step":
        step = torch.compile(step, backend=backend)
    for (x,) in DataLoader(TensorDataset(torch.randn(32, 4)), batch_size=8):
        loss = step(x)
    breaks = sum(counters["graph_break"].values())
    print(mode, loss.item(), graphs, breaks, dict(counters["frames"]), dict(counters["stats"]))


torch.manual_seed(0)
for mode in sys.argv[1:]:
    torch._dynamo.reset()
    counters.clear()
    train(mode)
