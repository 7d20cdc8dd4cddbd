#pragma once

#include <span>
#include <string>

#include "doctor/checks.h"
#include "report/terminal/style.h"

namespace stoker::report {

std::string checks_text(std::span<const doctor::Check> checks, Style style);

}  // namespace stoker::report
