#pragma once

// Says what a recording lacks, and why.

#include <filesystem>
#include <map>
#include <span>

#include "import/recording/machine_file.h"
#include "import/recording/survey.h"
#include "model/source.h"
#include "wire/folder.h"

namespace stoker::import {

struct RecordedProcess {
  std::filesystem::path file;
  ProcessFacts facts;
  std::size_t damaged_stretches = 0;
  std::optional<std::string> failure;
  const MachineFile* machine = nullptr;
  bool first_on_machine = false;
};

void note_failure(const wire::Folder& folder, Source& source);
void note_shortfalls(const wire::Folder& folder, std::span<const RecordedProcess> processes,
                     Source& source);
void note_why_nothing_was_seen(const wire::Folder& folder,
                               std::span<const RecordedProcess> processes, Source& source);
void note_unaligned(const std::map<std::string, std::optional<Duration>>& shifts, Source& source);

}  // namespace stoker::import
