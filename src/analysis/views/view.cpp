#include "analysis/views/view.h"

#include <array>

namespace stoker::analysis {

std::span<const ViewEntry> all_views() {
  static constexpr std::array kViews{
      ViewEntry{"kernels", "kernels by name, with class, precision and tensor-core use",
                kernels_view},
  };
  return kViews;
}

}  // namespace stoker::analysis
