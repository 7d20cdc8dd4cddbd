"""Times the calls in which a rank starts a collective or waits for one."""

from __future__ import annotations

from typing import Any

import torch

from . import native
from .native import COMMUNICATION
from .probe import Arguments, Keywords, Probe, mask_of
from .session import session
from .wrapper_importlib_bootstrap import patch

# Methods of the process group, not the functions of `torch.distributed`: Dynamo knows those by
# identity, and scripts import them by name.
_GROUP_METHODS = (
    "allreduce",
    "allreduce_coalesced",
    "allgather",
    "_allgather_base",
    "all_gather_single",
    "reduce",
    "reduce_scatter",
    "_reduce_scatter_base",
    "reduce_scatter_single",
    "alltoall",
    "alltoall_base",
    "all_to_all_single",
    "broadcast",
    "gather",
    "scatter",
    "send",
    "recv",
    "barrier",
    "monitored_barrier",
)


class Collective(Probe):
    muted_by = mask_of(COMMUNICATION)

    def before(self, args: Arguments, kwargs: Keywords) -> Any:
        if session.recording:
            native.begin(COMMUNICATION)


class WrapForRanks(Probe):
    def before(self, args: Arguments, kwargs: Keywords) -> Any:
        if session.recording:
            session.describe_setup()


def attach() -> None:
    if not torch.distributed.is_available():
        return
    probe = Collective()
    c10d = torch._C._distributed_c10d
    for name in _GROUP_METHODS:
        patch(c10d.ProcessGroup, name, probe)
    patch(c10d.Work, "wait", probe)
    patch(torch.nn.parallel.DistributedDataParallel, "__init__", WrapForRanks())
    patch(torch.nn.parallel.DistributedDataParallel, "_distributed_broadcast_coalesced", probe)
