#include <fmt/ranges.h>

#include "base/text.h"
#include "report/spelling.h"
#include "report/storage.h"
#include "report/terminal/text_layout.h"

namespace stoker::report {
namespace {

double copy_rate(const storage::Staging& staging) {
  return static_cast<double>(staging.copied_bytes) / std::max(staging.seconds, 1e-6);
}

}  // namespace

Json staging_json(const storage::Staging& staging) {
  const auto problem_json = [](const storage::Problem& one) -> Json {
    return {{"path", one.path}, {"cause", one.cause}};
  };
  return {{"schema", kSchema},
          {"destination", staging.destination.string()},
          {"complete", staging.is_complete},
          {"files", staging.files},
          {"bytes", staging.bytes},
          {"copied_files", staging.copied_files},
          {"copied_bytes", staging.copied_bytes},
          {"resumed_bytes", staging.resumed_bytes},
          {"skipped_files", staging.skipped_files},
          {"verified_files", staging.verified_files},
          {"mended_files", staging.mended_files},
          {"seconds", staging.seconds},
          {"bytes_per_second", copy_rate(staging)},
          {"times_slowed", json_of(staging.times_slowed)},
          {"dropped", staging.dropped},
          {"problems", array_of(staging.problems, problem_json)},
          {"warnings", array_of(staging.warnings, warning_json)}};
}

std::string staging_text(const storage::Staging& staging) {
  std::string text =
      staging.copied_files == 0 && staging.copied_bytes == 0
          ? "No file had to be copied."
          : fmt::format("Copied {} ({}) in {}, at {}.",
                        counted(staging.copied_files + staging.mended_files, "file"),
                        spell_amount(static_cast<double>(staging.copied_bytes), "B"),
                        spell_seconds(staging.seconds), spell_amount(copy_rate(staging), "B/s"));
  if (staging.skipped_files > 0)
    text += " " + counted(staging.skipped_files, "file was", "files were") + " already there.";
  if (staging.verified_files > 0)
    text += " Verified " + counted(staging.verified_files, "file") + ".";
  if (staging.mended_files > 0)
    text +=
        " " + counted(staging.mended_files, "copy", "copies") + " had differed from the source.";
  if (staging.times_slowed)
    text += " It slowed down for the job " + counted(*staging.times_slowed, "time") + ".";
  if (!staging.dropped.empty())
    text += fmt::format(" Dropped from the cache: {}.", fmt::join(staging.dropped, ", "));
  return text;
}

std::string staging_bar(const storage::Staging& staging, const Style& style) {
  constexpr std::size_t kCells = 20;
  const bool verifies =
      staging.verified_files > 0 && staging.copied_files + staging.skipped_files == staging.files;
  const auto all = static_cast<double>(verifies ? static_cast<std::int64_t>(staging.files)
                                                : staging.bytes_to_copy);
  const auto done = static_cast<double>(verifies ? static_cast<std::int64_t>(staging.verified_files)
                                                 : staging.copied_bytes + staging.resumed_bytes);
  const double part = all > 0 ? std::min(1.0, done / all) : 1;
  std::string text;
  for (std::size_t i = 0; i < kCells; ++i) {
    const bool is_filled = static_cast<double>(i + 1) <= part * kCells;
    text += style.unicode ? (is_filled ? "█" : "░") : (is_filled ? "#" : ".");
  }
  text += fmt::format(" {} {}", spell_share(part),
                      verifies ? "verified" : "of " + spell_amount(all, "B"));
  if (!verifies && staging.copied_bytes > 0)
    text += fmt::format(", {}, about {} left", spell_amount(copy_rate(staging), "B/s"),
                        spell_seconds(std::ceil((1 - part) * all / copy_rate(staging))));
  return shortened(text, style.width - 1);
}

}  // namespace stoker::report
