"""`stoker tune` on the workloads, against each one's own `--fixed`."""

from __future__ import annotations

import json
import re
import statistics
import sys
import tempfile
from pathlib import Path

from measure import SHARED, STOKER, Command, begin, in_turns, run

ROUNDS = 3
# The level that each one's `--fixed` needs; none for a fix that cannot be made from outside.
LEVELS = {
    "slow_reads": "exact",
    "short_epochs": "exact",
    "gc_pauses": "exact",
    "oversubscribed": "numerics",
    "tiny_batches": "batch",
    "fashion_cnn": "exact",
    "checkpoint_often": "exact",
    "compute_bound": "exact",
    "accumulation": "exact",
}
# Lightning's Tuner finds the largest batch that fits, and needs the job rewritten as its module.
PEER = """
import lightning, logging, torch
from lightning.pytorch.tuner import Tuner
from torch import nn
logging.disable(logging.WARNING)
class Job(lightning.LightningModule):
    batch_size = 4
    def __init__(self):
        super().__init__()
        self.net = nn.Sequential(nn.Linear(32, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(),
                                 nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 1))
    def training_step(self, batch):
        return nn.functional.mse_loss(self.net(batch[0]), batch[1])
    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters())
    def train_dataloader(self):
        data = torch.utils.data.TensorDataset(torch.randn(14080, 32), torch.randn(14080, 1))
        return torch.utils.data.DataLoader(data, self.batch_size)
trainer = lightning.Trainer(default_root_dir=__import__("sys").argv[1], logger=False)
print(Tuner(trainer).scale_batch_size(Job()))
"""


def figure(name: str, output: str) -> str:
    return str(re.findall(rf"{name}=(\S+)", output)[-1])


def measure(name: str, folder: Path) -> None:
    job: Command = [sys.executable, SHARED / f"workloads/{name}.py"]
    tuned = run([STOKER, "tune", "-o", folder, "--json", "--allow", LEVELS[name], "--", *job])
    answer = json.loads(tuned.stdout)
    best = answer["best"]
    tried = [f"{one['changes']} {one['verdict']}" for one in answer["trials"]]
    print(f"  {name}, {LEVELS[name]}, {tuned.seconds:.0f} s: {tried}", flush=True)
    if not best["changes"]:
        return
    applied: Command = [STOKER, "run", "--apply", folder, "--", *job]
    runs = in_turns([job, [*job, "--fixed"], applied], ROUNDS)
    bare, fixed, ours = (
        statistics.median(float(figure("seconds", one.stdout)) for one in own) for own in runs
    )
    same = figure("loss", runs[0][0].stdout) == figure("loss", runs[2][0].stdout)
    print(
        f"    reported {best['speedup']:.2f}x, applied {bare / ours:.2f}x, --fixed "
        f"{bare / fixed:.2f}x: {fixed / ours:.0%} of its speed; the bare run's loss: {same}",
        flush=True,
    )


def main() -> None:
    begin("Tuning")
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or LEVELS:
            measure(name, Path(folder, name))
        peer = run([sys.executable, "-c", PEER, folder])
        batch = peer.stdout.split()[-1]
        print(
            f"  Lightning's Tuner on tiny_batches' model: a batch of {batch}, {peer.seconds:.0f} s"
        )


if __name__ == "__main__":
    main()
