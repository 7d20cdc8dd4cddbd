#pragma once

// What `storage` and `stage` answer.

#include <string>

#include "report/json_values.h"
#include "report/terminal/style.h"
#include "storage/stage/staging.h"
#include "storage/survey.h"

namespace stoker::report {

Json storage_json(const storage::Survey& survey);
std::string storage_text(const storage::Survey& survey, const Style& style);
std::string ingest_trial_text(const storage::IngestTrial& trial);

Json staging_json(const storage::Staging& staging);
std::string staging_text(const storage::Staging& staging);
/// No wider than the style.
std::string staging_bar(const storage::Staging& staging, const Style& style);

}  // namespace stoker::report
