#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "analysis/run.h"

namespace stoker::exports {

/// Writes a job for another tool. It sees one rank at a time, and then the whole analysis. Failures
/// to write throw `std::runtime_error`.
class Exporter {
 public:
  Exporter() = default;
  Exporter(const Exporter&) = delete;
  Exporter& operator=(const Exporter&) = delete;
  Exporter(Exporter&&) = delete;
  Exporter& operator=(Exporter&&) = delete;
  virtual ~Exporter() = default;

  virtual void add(const analysis::AnalysedRank& analysed) = 0;
  virtual void finish(const analysis::AnalysedRun& run) = 0;
};

/// Perfetto's own protobuf format, and the JSON that Perfetto and chrome://tracing both read.
std::unique_ptr<Exporter> perfetto_exporter(const std::filesystem::path& file);
std::unique_ptr<Exporter> trace_event_exporter(const std::filesystem::path& file);

std::unique_ptr<Exporter> sqlite_exporter(const std::filesystem::path& file);
/// A file in `folder` for each table, or only for `table` if that is not empty.
std::unique_ptr<Exporter> csv_exporter(const std::filesystem::path& folder,
                                       const std::string& table);

/// The tables that are not views.
std::vector<std::string> own_tables();

}  // namespace stoker::exports
