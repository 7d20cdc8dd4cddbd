#pragma once

#include <string>
#include <string_view>

#include "analysis/gpu/ledger.h"
#include "analysis/host_timeline.h"
#include "report/terminal/style.h"

namespace stoker::report {

/// A ledger as one bar after `lead`, and its legend below.
std::string ledger_bar(std::string_view lead, const analysis::HostLedger& ledger,
                       const Style& style);
std::string ledger_bar(std::string_view lead, const analysis::GpuLedger& ledger,
                       const Style& style);

/// The causes of idle time after `lead`, as shares of the whole span; nothing if there is little.
std::string idle_causes_line(std::string_view lead, const analysis::GpuLedger& ledger,
                             const Style& style);

}  // namespace stoker::report
