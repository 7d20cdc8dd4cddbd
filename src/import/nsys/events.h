#pragma once

#include "import/nsys/processes.h"
#include "import/nsys/tables.h"

namespace stoker::import {

/// Kernels, copies, sets, graphs, synchronisation and allocations.
void read_gpu_events(NsysTables& tables, NsysProcesses& processes);

/// Runtime and OS calls, and NVTX ranges and marks.
void read_host_events(NsysTables& tables, NsysProcesses& processes);

/// GPUs' properties and sampled metrics, and threads' names, for the processes that have events.
void read_descriptions(NsysTables& tables, NsysProcesses& processes);

}  // namespace stoker::import
