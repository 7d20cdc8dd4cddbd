#pragma once

#include <string>
#include <vector>

#include "export/exporter.h"

namespace stoker::exports {

/// Turns a job into the tables of docs/export.md, for a format that has only to store rows.
class TableExporter : public Exporter {
 public:
  void add(const analysis::AnalysedRank& analysed) final;
  void finish(const analysis::AnalysedRun& run) final;

 protected:
  /// Makes `table` the one that rows go to, creating it the first time. False if it is not wanted.
  virtual bool select(const std::string& table, const std::vector<std::string>& columns) = 0;
  virtual void write(const analysis::Row& row) = 0;
  virtual void close() = 0;

 private:
  bool select_events();
  bool select_counters();
  void write_table(const analysis::Table& table);
};

}  // namespace stoker::exports
