#pragma once

// Figures as people read them: three digits, with a unit.

#include <cstdint>
#include <string>
#include <string_view>

#include "base/quantities.h"
#include "base/time.h"
#include "diagnose/finding.h"

namespace stoker::report {

std::string spell_duration(Duration duration);
inline std::string spell_seconds(double seconds) { return spell_duration(from_seconds(seconds)); }
/// Never "0%" for something, nor "100%" for less than all.
std::string spell_share(double fraction);
std::string spell_count(std::int64_t count);
std::string spell_number(double number);
/// "1.25x".
std::string spell_factor(double times);
/// "$2.50", "2.50 EUR".
std::string spell_money(double amount, const std::string& currency);

/// "train.py:41", or the file alone for line 0. A file below `directory` is given relative to it.
std::string spell_site(const Site& site, std::string_view directory);
std::string spell_sentence(const diagnose::Sentence& sentence, std::string_view directory);

/// Without the folder of its program, which would leave a narrow column no room for the rest.
std::string brief_command(std::string_view command);

}  // namespace stoker::report
