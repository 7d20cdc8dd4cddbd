#pragma once

// A job under the Hugging Face Trainer makes no loader or optimizer itself, so its edits differ.

#include <optional>
#include <string>
#include <string_view>

#include "changes/change.h"

namespace stoker::changes {

/// The argument of `TrainingArguments` that does what this setting of a recipe does.
std::optional<std::string> trainer_argument(std::string_view setting, std::string_view value);
std::optional<std::string> trainer_argument(const Change& change);

}  // namespace stoker::changes
