"""trainers.py NAME FOLDER: 2 epochs of 10 steps of 8 samples a rank, with evaluation and a save."""

import logging
import os
import sys
import warnings

import torch
from torch import nn
from torch.utils.data import DataLoader

warnings.simplefilter("ignore")
logging.disable(logging.WARNING)
torch.set_num_threads(1)
name, folder = sys.argv[1:]


def report(loss):
    os.write(1, f"loss={loss}\n".encode())


def samples(count):
    generator = torch.Generator().manual_seed(count)
    return [{"x": x, "labels": x.sum()} for x in torch.randn(count, 4, generator=generator)]


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.layers = nn.Sequential(nn.Linear(4, 8), nn.Dropout(0.1), nn.Linear(8, 1))

    def forward(self, x, labels):
        return {"loss": (self.layers(x)[:, 0] - labels).square().mean()}


def with_lightning():
    import lightning

    class Task(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.model = Model()

        def training_step(self, batch):
            self.loss = self.model(**batch)["loss"]
            return self.loss

        def validation_step(self, batch):
            self.log("loss", self.model(**batch)["loss"], batch_size=4)

        def configure_optimizers(self):
            return torch.optim.AdamW(self.parameters())

    task = Task()
    options = dict(logger=False, enable_progress_bar=False, enable_model_summary=False)
    trainer = lightning.Trainer(
        max_epochs=2, accumulate_grad_batches=2, default_root_dir=folder, **options
    )
    trainer.fit(task, DataLoader(samples(80), 4, shuffle=True), DataLoader(samples(12), 4))
    return task.loss.item()


def with_trainer():
    from transformers import PrinterCallback, Trainer, TrainingArguments

    arguments = TrainingArguments(
        folder,
        num_train_epochs=2,
        per_device_train_batch_size=4,
        gradient_accumulation_steps=2,
        eval_strategy="epoch",
        save_strategy="epoch",
        disable_tqdm=True,
        use_cpu=True,
    )
    trainer = Trainer(Model(), arguments, train_dataset=samples(80), eval_dataset=samples(24))
    trainer.remove_callback(PrinterCallback)
    return trainer.train().training_loss


def loop(model, train, test, step, save):
    for _ in range(2):
        model.train()
        for batch in train:
            loss = step(batch)
        model.eval()
        with torch.no_grad():
            for batch in test:
                model(**batch)
        save()
    return loss.item()


def with_accelerate():
    from accelerate import Accelerator

    accelerator = Accelerator(gradient_accumulation_steps=2, cpu=True)
    model = Model()
    model, optimizer, train, test = accelerator.prepare(
        model,
        torch.optim.AdamW(model.parameters()),
        DataLoader(samples(80), 4),
        DataLoader(samples(12), 4),
    )

    def step(batch):
        with accelerator.accumulate(model):
            loss = model(**batch)["loss"]
            accelerator.backward(loss)
            optimizer.step()
            optimizer.zero_grad()
        return loss

    return loop(model, train, test, step, lambda: accelerator.save_state(folder))


def by_hand(model, save, scaler=None):
    optimizer = torch.optim.AdamW(model.parameters())
    scaler = scaler or torch.amp.GradScaler("cpu", enabled=False)

    def step(batch):
        optimizer.zero_grad()
        loss = model(**batch)["loss"]
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        return loss

    return loop(model, DataLoader(samples(80), 8), DataLoader(samples(16), 8), step, save)


def with_data_parallel():
    from safetensors.torch import save_file

    model = nn.DataParallel(Model())
    # So large that the first updates are skipped.
    scaler = torch.amp.GradScaler("cpu", init_scale=2.0**127)
    return by_hand(model, lambda: save_file(model.state_dict(), f"{folder}.safetensors"), scaler)


def with_ranks(wrap):
    import torch.distributed as dist
    import torch.distributed.checkpoint as checkpoint

    dist.init_process_group("gloo")
    model = wrap(Model())
    loss = by_hand(model, lambda: checkpoint.save(model.state_dict(), checkpoint_id=folder))
    dist.barrier()
    # Freeing the model can deadlock in PyTorch 2.13: it joins gloo's thread while holding the GIL.
    report(loss)
    os._exit(0)


def with_ddp():
    return with_ranks(nn.parallel.DistributedDataParallel)


def with_fsdp():
    from torch.distributed.fsdp import fully_shard

    return with_ranks(fully_shard)


report(globals()["with_" + name]())
