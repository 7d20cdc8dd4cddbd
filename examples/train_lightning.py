"""The tutorial's job: a Lightning regressor on two ranks, whose samples come from a slow store."""

from __future__ import annotations

import time

import lightning
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset


class Store(Dataset[tuple[Tensor, Tensor]]):
    def __len__(self) -> int:
        return 1536

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        time.sleep(0.003)  # Stands for a request to an object store.
        features = torch.randn(256, generator=torch.Generator().manual_seed(index))
        return features, features[:8].sum(0, keepdim=True)


class Regressor(lightning.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.net = nn.Sequential(
            nn.Linear(256, 512), nn.GELU(), nn.Linear(512, 512), nn.GELU(), nn.Linear(512, 1)
        )

    def training_step(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        loss = nn.functional.mse_loss(self.net(batch[0]), batch[1])
        self.log("loss", loss, sync_dist=True)
        return loss

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), 1e-3)


if __name__ == "__main__":
    lightning.seed_everything(0)
    trainer = lightning.Trainer(
        accelerator="cpu",
        devices=2,
        max_epochs=4,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
    )
    trainer.fit(Regressor(), DataLoader(Store(), batch_size=16, shuffle=True))
    if trainer.is_global_zero:
        print(f"loss {trainer.callback_metrics['loss']:.6f}")
