#pragma once

#include <string>
#include <vector>

#include "analysis/run.h"
#include "diagnose/diagnosis.h"
#include "doctor/checks.h"
#include "report/json_values.h"
#include "report/manual.h"

namespace stoker::report {

/// The object that docs/json.md describes.
Json analysis_object(const replay::ReplayedRun& run, const diagnose::Diagnosis& diagnosis);

Json host_json(const std::optional<analysis::HostLedger>& ledger);
Json gpu_ledger_json(const std::optional<analysis::GpuLedger>& known);

/// What `export --json` prints.
std::string export_json(const analysis::AnalysedRun& run, const std::vector<std::string>& files);

std::string manual_json(const std::vector<ManualEntry>& entries);

std::string checks_json(const std::vector<doctor::Check>& checks);

}  // namespace stoker::report
