"""Training loops as people write them. Each runs in a forked child, which is recorded apart.

A loop's docstring gives its steps and samples. `loops.py training` or `loops.py inference`.
"""

import contextlib
import dataclasses
import multiprocessing
import sys
import threading
from queue import Queue

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader, IterableDataset, TensorDataset

LOOPS = {"training": [], "inference": []}


def training(loop):
    LOOPS["training"].append(loop)


def inference(loop):
    LOOPS["inference"].append(loop)


def net():
    model = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4))
    return model, torch.optim.SGD(model.parameters(), lr=0.01)


def loader(samples=20, batch_size=8, **options):
    return DataLoader(TensorDataset(torch.randn(samples, 4)), batch_size=batch_size, **options)


def learn(model, optimizer, x):
    optimizer.zero_grad()
    model(x).sum().backward()
    optimizer.step()


@training
def short_last_batch_and_loss_module():
    """6 40"""
    (model, optimizer), criterion = net(), nn.MSELoss()
    for _ in range(2):
        for (x,) in loader():
            criterion(model(x), x).backward()
            optimizer.step()


@training
def accumulation_of_loader_batches():
    """2 32"""
    model, optimizer = net()
    for index, (x,) in enumerate(loader(32, 4), 1):
        model(x).sum().backward()
        if index % 4 == 0:
            optimizer.step()


@training
def one_batch_split_in_micro_batches():
    """3 48"""
    model, optimizer = net()
    for (x,) in loader(48, 16):
        for part in x.split(4):
            torch.autograd.backward(model(part).sum())
        optimizer.step()


def gan_turn(real, generator, generator_optimizer, critic, critic_optimizer):
    critic(real).sum().backward()
    fake = generator(torch.randn_like(real))
    critic(fake.detach()).sum().backward()
    critic_optimizer.step()
    critic(fake).sum().backward()
    generator_optimizer.step()


@training
def gan():
    """3 20"""
    parts = (*net(), *net())
    for (real,) in loader():
        gan_turn(real, *parts)


@training
def gan_without_loader():
    """4 32"""
    parts = (*net(), *net())
    for _ in range(4):
        gan_turn(torch.randn(8, 4), *parts)


@training
def folds_without_loader():
    """6 48"""
    for model, optimizer in [net(), net(), net()]:
        for _ in range(2):
            learn(model, optimizer, torch.randn(8, 4))


@training
def optimizer_subclass():
    """3 20"""

    class Logged(torch.optim.SGD):
        def step(self, closure=None):
            return super().step(closure)

    model, _ = net()
    optimizer = Logged(model.parameters(), lr=0.01)
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, 1)
    for (x,) in loader():
        learn(model, optimizer, x)
        schedule.step()


@training
def scaler_that_skips():
    """4 32"""
    model, optimizer = net()
    scaler = torch.amp.GradScaler("cpu")
    for factor in [1, float("inf"), float("inf"), 1]:
        optimizer.zero_grad()
        scaler.scale(model(torch.randn(8, 4)).sum() * factor).backward()
        scaler.step(optimizer)
        scaler.update()


@training
def closure_called_many_times():
    """3 20"""
    model, _ = net()
    optimizer = torch.optim.LBFGS(model.parameters(), max_iter=4)
    for (x,) in loader():

        def closure(x=x):
            optimizer.zero_grad()
            loss = model(x).square().sum()
            loss.backward()
            return loss

        optimizer.step(closure)


@training
def closure_without_loader():
    """2 16"""
    model, _ = net()
    optimizer = torch.optim.LBFGS(model.parameters(), max_iter=4)
    x = torch.randn(8, 4)

    def closure():
        optimizer.zero_grad()
        loss = model(x).square().sum()
        loss.backward()
        return loss

    optimizer.step(closure)
    optimizer.step(closure)


@training
def validation_each_epoch():
    """6 40 evaluates"""
    model, optimizer = net()
    train, test = loader(), loader(30, 10)
    for _ in range(2):
        model.train()
        for (x,) in train:
            learn(model, optimizer, x)
        model.eval()
        with torch.inference_mode():
            for (x,) in test:
                model(x)


@training
def validation_that_forgets_eval_and_no_grad():
    """6 40 evaluates"""
    model, optimizer = net()
    train, test = loader(), loader(30, 10)
    for _ in range(2):
        for (x,) in train:
            learn(model, optimizer, x)
        for (x,) in test:
            model(x)


@training
def validation_after_every_step():
    """4 32 evaluates"""
    model, optimizer = net()
    for _ in range(4):
        learn(model.train(), optimizer, torch.randn(8, 4))
        with torch.no_grad():
            model.eval()(torch.randn(100, 4))


@training
def teacher_in_every_step():
    """3 20"""
    (student, optimizer), (teacher, _) = net(), net()
    for (x,) in loader():
        with torch.no_grad():
            target = teacher.eval()(x)
        (student(x) - target).sum().backward()
        optimizer.step()


@training
def pseudo_labels_from_the_model_itself():
    """3 20"""
    model, optimizer = net()
    for (x,) in loader():
        with torch.no_grad():
            target = model.eval()(x)
        (model.train()(x) - target).sum().backward()
        optimizer.step()


@training
def rollouts_and_then_updates():
    """8 64"""
    model, optimizer = net()
    for _ in range(2):
        with torch.no_grad():
            states = torch.cat([model(torch.randn(1, 4)) for _ in range(8)])
        for _ in range(4):
            learn(model, optimizer, states)


@training
def looks_before_training():
    """3 20"""
    model, optimizer = net()
    data = loader()
    next(iter(data))
    sum(x.sum() for (x,) in data)
    model(torch.randn(1, 4))
    for (x,) in data:
        learn(model, optimizer, x)


@training
def shape_check_without_loader():
    """3 24"""
    model, optimizer = net()
    model(torch.randn(1, 4))
    for _ in range(3):
        learn(model, optimizer, torch.randn(8, 4))


@training
def sequence_first_batches():
    """3 20"""
    model, optimizer = net()
    sequences = [torch.randn(50, 4) for _ in range(20)]
    for x in DataLoader(sequences, batch_size=8, collate_fn=nn.utils.rnn.pad_sequence):
        learn(model, optimizer, x)


@training
def two_views_of_each_sample():
    """3 20"""
    model, optimizer = net()
    for (x,) in loader():
        learn(model, optimizer, torch.cat([x, -x]))


@training
def fetches_one_batch_ahead():
    """3 24"""
    model, optimizer = net()
    batches = iter(loader(80))
    (ahead,) = next(batches)
    for _ in range(3):
        x, (ahead,) = ahead, next(batches)
        learn(model, optimizer, x)


@training
def stream_with_workers():
    """4 20"""

    class Stream(IterableDataset):
        def __iter__(self):
            transform = nn.Identity()
            return (transform(torch.randn(4)) for _ in range(10))

    model, optimizer = net()
    for x in DataLoader(Stream(), batch_size=8, num_workers=2):
        learn(model, optimizer, x)


@training
def loader_in_a_thread():
    """3 20"""
    model, optimizer = net()
    queue = Queue()
    threading.Thread(target=lambda: [queue.put(x) for (x,) in loader()]).start()
    for _ in range(3):
        learn(model, optimizer, queue.get())


@training
def keyword_and_dataclass_inputs():
    """2 12"""

    @dataclasses.dataclass
    class Batch:
        name: str
        x: torch.Tensor

    class Model(nn.Linear):
        def forward(self, *, batch):
            return super().forward(batch.x)

    model = Model(4, 4)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    for _ in range(2):
        model(batch=Batch("a", torch.randn(6, 4))).sum().backward()
        optimizer.step()


@training
def recomputed_activations():
    """3 24"""
    model, optimizer = net()
    for _ in range(3):
        x = torch.randn(8, 4, requires_grad=True)
        checkpoint(
            model[1], checkpoint(model[0], x, use_reentrant=False), use_reentrant=True
        ).sum().backward()
        optimizer.step()


@training
def gradient_penalty():
    """3 24"""
    model, optimizer = net()
    for _ in range(3):
        x = torch.randn(8, 4, requires_grad=True)
        (gradient,) = torch.autograd.grad(model(x).sum(), x, create_graph=True)
        gradient.square().sum().backward()
        optimizer.step()


@training
def recomputed_on_a_thread_of_autograd():
    """3 24"""
    # As for a GPU. On the CPU, autograd changes threads only below 60 nested calls.
    model, optimizer = net()

    def nested(x, depth):
        if depth == 61:
            return sum(checkpoint(model, x, use_reentrant=True) for _ in range(4))
        return checkpoint(nested, x, depth + 1, use_reentrant=True)

    class Deep(nn.Module):
        def forward(self, x):
            return nested(x, 0)

    for _ in range(3):
        learn(Deep(), optimizer, torch.randn(8, 4, requires_grad=True))


@training
def optimizers_inside_backward():
    """3 24"""
    model, _ = net()
    optimizers = {one: torch.optim.SGD([one], lr=0.01) for one in model.parameters()}
    for one in optimizers:
        one.register_post_accumulate_grad_hook(lambda weights: optimizers[weights].step())
    for _ in range(3):
        model(torch.randn(8, 4)).sum().backward()


@training
def survives_a_failed_forward():
    """3 24"""
    model, optimizer = net()
    for _ in range(3):
        with contextlib.suppress(RuntimeError):
            model(torch.randn(8, 5))
        learn(model, optimizer, torch.randn(8, 4))


@inference
def from_a_loader():
    """3 20"""
    model, _ = net()
    with torch.no_grad():
        for (x,) in loader():
            model.eval()(x)


@inference
def two_models_without_loader():
    """5 15"""
    (encoder, _), (decoder, _) = net(), net()
    with torch.no_grad():
        for _ in range(5):
            decoder(encoder(torch.randn(3, 4)))


if __name__ == "__main__":
    torch.set_num_threads(1)
    net()  # Imports the optimizers once, for all.
    for loop in LOOPS[sys.argv[1]]:
        child = multiprocessing.get_context("fork").Process(target=loop)
        child.start()
        child.join()
        print(loop.__name__, child.exitcode, loop.__doc__)
