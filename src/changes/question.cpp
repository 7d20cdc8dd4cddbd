#include "changes/question.h"

#include <fmt/format.h>

#include <cmath>
#include <optional>

#include "base/error.h"
#include "base/text.h"

namespace stoker::changes {
namespace {

// Far above what any job has.
constexpr double kMostOfAnything = 1e7;
constexpr double kUsualSpeedup = 2;

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kPadding = " \t\"'";
  text.remove_prefix(std::min(text.find_first_not_of(kPadding), text.size()));
  return text.substr(0, text.find_last_not_of(kPadding) + 1);
}

[[noreturn]] void refuse(std::string_view setting, std::string_view why) {
  throw Error{fmt::format("--what-if {}: {}", setting, why),
              fmt::format("Ask like this: {}. Join several with commas.", kQuestionExamples)};
}

std::optional<Knob> knob_named(std::string_view name) {
  const std::string word = letters_of(name);
  if (is_one_of(word, {"workers", "numworkers"})) return Knob::kWorkers;
  if (is_one_of(word, {"batch", "batchsize"})) return Knob::kBatch;
  if (is_one_of(word, {"precision", "dtype"})) return Knob::kPrecision;
  if (is_one_of(word, {"kernel", "kernels"})) return Knob::kKernel;
  if (is_one_of(word, {"cores", "cpus"})) return Knob::kCores;
  if (is_one_of(word, {"threads", "numthreads"})) return Knob::kThreads;
  if (word == "gpu") return Knob::kGpu;
  if (word == "gpus") return Knob::kGpus;
  return word == "rank" ? std::optional{Knob::kRank} : std::nullopt;
}

/// All of `text`, which may group its thousands.
std::optional<double> number_in(std::string_view text) {
  std::string digits;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::string_view group = text.substr(i + 1, text.find_first_of(",_", i + 1) - i - 1);
    if (!contains(",_", text.substr(i, 1)) || group.size() != 3) digits += text[i];
  }
  double number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  const bool whole_text = error == std::errc{} && end == digits.data() + digits.size();
  return whole_text && number >= 0 && number <= kMostOfAnything ? std::optional{number}
                                                                : std::nullopt;
}

std::optional<double> factor_in(std::string_view text) {
  if (text.ends_with('x') || text.ends_with('X')) text.remove_suffix(1);
  const std::optional<double> factor = number_in(text);
  return factor >= 1 / kMostOfAnything ? factor : std::nullopt;
}

double whole_number(std::string_view setting, std::string_view text, double least, double most) {
  const std::optional<double> number = number_in(text);
  if (!number || *number < least || *number > most || *number != std::floor(*number))
    refuse(setting, fmt::format("that is not a whole number from {} to {}", least, most));
  return *number;
}

std::string precision_named(std::string_view setting, std::string_view text) {
  const std::string lower = ascii_lower(text);
  const std::string_view name = lower.starts_with("torch.") ? after(lower, ".") : lower;
  if (is_one_of(name, {"bf16", "bfloat16"})) return "bf16";
  if (is_one_of(name, {"fp16", "float16", "half"})) return "fp16";
  if (is_one_of(name, {"fp32", "float32"})) return "fp32";
  if (is_one_of(name, {"fp8", "float8"})) return "fp8";
  if (name != "tf32") refuse(setting, "the precisions are fp32, tf32, fp16, bf16 and fp8");
  return "tf32";
}

/// With spaces between its words, as the driver writes it.
std::string gpu_named(std::string_view text) {
  std::string name{text};
  std::ranges::replace(name, '_', ' ');
  return ascii_lower(name).starts_with("rtx") && !contains(name, " ") ? name.insert(3, " ") : name;
}

/// "WHAT" or "WHAT:FACTOR". A kernel's name has colons of its own.
Change made_faster(Knob knob, std::string_view setting, std::string_view value) {
  Change change{knob, kUsualSpeedup, std::string{value}};
  if (const std::size_t colon = value.rfind(':');
      colon != std::string_view::npos && (colon == 0 || value[colon - 1] != ':')) {
    const std::optional<double> factor = factor_in(trimmed(value.substr(colon + 1)));
    if (!factor) refuse(setting, "what follows the colon is not a factor above 0");
    change = {knob, *factor, std::string{trimmed(value.substr(0, colon))}};
  }
  if (change.text.empty()) refuse(setting, "it names nothing before the colon");
  if (knob == Knob::kRank)
    change.ranks = {static_cast<int>(whole_number(setting, change.text, 0, kMostOfAnything))};
  return change;
}

Change parse_setting(std::string_view setting) {
  const std::optional<Knob> knob = knob_named(before(setting, "="));
  const std::string_view value = trimmed(after(setting, "="));
  if (!knob) refuse(setting, "that is no setting that can be asked about");
  if (value.empty()) refuse(setting, "it has no value");
  if (knob == Knob::kPrecision) return {*knob, 0, precision_named(setting, value)};
  if (knob == Knob::kGpu) return {*knob, 0, gpu_named(value)};
  if (knob == Knob::kKernel || knob == Knob::kRank) return made_faster(*knob, setting, value);
  if ((knob == Knob::kBatch || knob == Knob::kWorkers) && ascii_lower(value).ends_with('x')) {
    const std::optional<double> factor = factor_in(value);
    if (!factor) refuse(setting, "that is not a factor above 0");
    return {knob == Knob::kBatch ? Knob::kBatchTimes : Knob::kWorkersTimes, *factor};
  }
  if (knob == Knob::kWorkers) return {*knob, whole_number(setting, value, 0, kMostWorkers)};
  return {*knob, whole_number(setting, value, 1, kMostOfAnything)};
}

/// Where the next setting begins: at a comma or a space before a word and "=".
std::size_t end_of_setting(std::string_view text) {
  const std::size_t own = text.find('=');
  const std::size_t next = own == std::string_view::npos ? own : text.find('=', own + 1);
  if (next == std::string_view::npos) return text.size();
  const std::size_t space = text.find_last_of(",; ", text.find_last_not_of(' ', next - 1));
  return space == std::string_view::npos || space < own ? text.size() : space;
}

Knob without_factor(Knob knob) {
  if (knob == Knob::kBatchTimes) return Knob::kBatch;
  return knob == Knob::kWorkersTimes ? Knob::kWorkers : knob;
}

}  // namespace

Question parse_question(std::string_view text) {
  Question question{std::string{trimmed(text)}, {}};
  do {  // Empty text has to be refused too.
    const std::size_t end = end_of_setting(text);
    const std::string_view setting = text.substr(0, end);
    const Change change =
        parse_setting(trimmed(setting.substr(0, setting.find_last_not_of(",; ") + 1)));
    const bool repeats = std::ranges::any_of(question.changes, [&](const Change& other) {
      return without_factor(other.knob) == without_factor(change.knob) &&
             (other.text == change.text ||
              (change.knob != Knob::kKernel && change.knob != Knob::kRank));
    });
    if (repeats)
      refuse(question.text, "it sets one thing twice; give each question its own --what-if");
    question.changes.push_back(change);
    text.remove_prefix(std::min(end + 1, text.size()));
  } while (!text.empty());
  return question;
}

}  // namespace stoker::changes
