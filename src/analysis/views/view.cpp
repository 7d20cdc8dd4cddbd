#include "analysis/views/view.h"

#include <array>

namespace stoker::analysis {

std::span<const ViewEntry> all_views() {
  static constexpr std::array kViews{
      ViewEntry{"kernels", "kernels by name", kernels_view},
      ViewEntry{"classes", "kernels by class: matrix, attention, element-wise and so on",
                classes_view},
      ViewEntry{"precision", "matrix and attention kernels by precision", precision_view},
      ViewEntry{"tensor_cores", "matrix and attention kernels by their use of tensor cores",
                tensor_cores_view},
      ViewEntry{"operators", "operators, with the GPU time that they launched", operators_view},
      ViewEntry{"ranges", "annotations and NVTX ranges, projected on the GPU", ranges_view},
      ViewEntry{"copies", "copies and sets, with their bandwidth", copies_view},
      ViewEntry{"calls", "runtime and driver calls", calls_view},
      ViewEntry{"syncs", "synchronisation, as the driver recorded it", syncs_view},
      ViewEntry{"os_calls", "calls to the operating system", os_calls_view},
      ViewEntry{"launches", "the launch, delay and run of GPU work, by name", launches_view},
      ViewEntry{"queues", "the depth of each stream's queue", queues_view},
      ViewEntry{"gaps", "each GPU's longest idle gaps", gaps_view},
      ViewEntry{"overlap", "communication that computing hides", overlap_view},
      ViewEntry{"collectives", "collectives matched across ranks, with wait told from transfer",
                collectives_view},
      ViewEntry{"waits", "each rank's wait in collectives, the awaited rank first", waits_view},
      ViewEntry{"sequences", "frequent sequences of kernels", sequences_view},
      ViewEntry{"memory", "memory over time", memory_view},
      ViewEntry{"metrics", "the machine, GPU metrics, stoker.metric and other counters",
                metrics_view},
      ViewEntry{"roofline", "FLOP/s and bytes/s against the GPU's roof", roofline_view},
      ViewEntry{"lines", "the lines of the user's Python that samples found, by phase", lines_view},
      ViewEntry{"blocking", "the lines that wait for the GPU", blocking_view},
      ViewEntry{"steps", "every step, by phase", steps_view, true},
  };
  return kViews;
}

}  // namespace stoker::analysis
