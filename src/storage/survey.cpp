#include "storage/survey.h"

#include <fmt/format.h>

#include <set>

#include "base/interruption.h"
#include "base/text.h"
#include "storage/page_cache.h"

namespace stoker::storage {
namespace {

constexpr int kReadersAlwaysTried = 16;
constexpr int kMostReadersTried = 256;
constexpr std::int64_t kUsualCheckpoint = 256'000'000;
constexpr double kStillCold = 0.1;
constexpr double kUnsteady = 0.15;

/// Whether the last reading gained much over all before it.
bool still_rises(const std::vector<Reading>& curve) {
  return curve.size() < 2 || &enough_of(curve) == &curve.back();
}

void measure_curves(ReadTest& test, const Questions& questions, int own_readers,
                    const SurveyObserver& observer, Survey& result) {
  std::set<int> planned{questions.readers.begin(), questions.readers.end()};
  for (int readers = 1; questions.readers.empty() && readers <= kReadersAlwaysTried; readers *= 2)
    planned.insert(readers);
  if (own_readers > 0) planned.insert(own_readers);
  const Duration time = questions.time.value_or(std::chrono::seconds{1});
  for (const int readers : planned) {
    const Reading cold = test.cold(readers, time);
    const Reading warm = test.warm(readers, time / 4);
    if (Interruption::happened()) return;
    observer.read(result.cold.emplace_back(cold), result.warm.emplace_back(warm));
    // Too few readers can be told from slow storage only by trying more.
    const bool falls_short =
        result.demand && cold.bytes_per_second < questions.gpus * result.demand->bytes_per_second;
    if (readers == *planned.rbegin() && 2 * readers <= kMostReadersTried &&
        still_rises(result.cold) && (questions.readers.empty() || falls_short))
      planned.insert(2 * readers);
  }
}

void add_warnings(const Listing& listing, const ReadTest& test, Survey& result) {
  if (const std::size_t count = listing.problems.size() + test.unreadable(); count > 0) {
    result.warnings.push_back(
        {"unreadable-files", counted(count, "file or folder", "files or folders") +
                                 " could not be read, and did not count."});
  }
  const std::optional<double> cached =
      std::ranges::max(result.cold, {}, &Reading::cached_fraction).cached_fraction;
  if (cached > kStillCold) {
    result.warnings.push_back(
        {"not-cold",
         fmt::format(
             "This file system did not drop its cache: {:.0f}% of the data stayed in memory, as it "
             "does on "
             "tmpfs or while a process maps it. The cold figures are not the storage's own.",
             100 * cached.value_or(0))});
  } else if (!cached) {
    result.warnings.push_back({"cold-unverified",
                               "The kernel does not say whether the cache was dropped, so the cold "
                               "figures may be too high."});
  }
}

/// The fastest of several readings is partly luck, so it is taken once more.
void check_steadiness(ReadTest& test, Duration time, Survey& result) {
  const Reading best = std::ranges::max(result.cold, {}, &Reading::bytes_per_second);
  const double again = test.cold(best.readers, time).bytes_per_second / best.bytes_per_second;
  if (Interruption::happened() || std::abs(again - 1) < kUnsteady) return;
  result.warnings.push_back(
      {"unsteady",
       fmt::format("Taken again, the fastest reading was {:.0f}% of itself, so these figures are "
                   "rough. A longer --time, or a quieter machine, steadies them.",
                   100 * again)});
}

void measure_writing(ReadTest& test, const Questions& questions, const SurveyObserver& observer,
                     Survey& result) {
  const std::int64_t checkpoint = questions.checkpoint_bytes.value_or(
      (result.demand ? result.demand->checkpoint_bytes : std::nullopt).value_or(kUsualCheckpoint));
  try {
    if (checkpoint > 0) result.checkpoint = time_checkpoint(result.scratch, checkpoint);
  } catch (const Error& error) {
    result.warnings.push_back({"no-write-test", fmt::format("Checkpoints were not measured: {}. {}",
                                                            error.what(), error.next_action())});
  }
  if (!questions.ingest || Interruption::happened()) return;
  if (!questions.job.empty()) {
    result.ingest =
        measure_ingest_on_job(questions.plan, questions.job, questions.data, questions.results(),
                              questions.time.value_or(std::chrono::seconds{3}), observer.tried);
  } else {
    // What the storage could give beyond the GPUs' needs is no loss.
    const double needed = result.feeding ? result.feeding->needed_bytes_per_second : INFINITY;
    const int readers = result.feeding ? result.feeding->readers : enough_of(result.cold).readers;
    const Load load = [&]() -> std::optional<double> {
      const double rate =
          test.cold(readers, questions.time.value_or(std::chrono::seconds{1})).bytes_per_second;
      return Interruption::happened() ? std::nullopt : std::optional{std::min(rate, needed)};
    };
    result.ingest = measure_ingest(questions.plan, load, observer.tried);
  }
  if (!result.ingest->is_complete && !Interruption::happened())
    result.warnings.push_back(
        {"job-ended", "The job ended before every rate was tried. Give it more steps."});
}

}  // namespace

Survey survey(Questions questions, const SurveyObserver& observer) {
  const Listing listing = list(questions.data, true);
  if (questions.plan.scratch.empty()) questions.plan.scratch = listing.folder;
  Survey result{.folder = questions.data,
                .scratch = questions.plan.scratch,
                .files = listing.files.size(),
                .bytes = listing.bytes,
                .pattern = pattern_for(listing, questions.shuffled, questions.block_bytes),
                .cached_at_start = cached_fraction(listing, pointers_to(listing.files)),
                .cache_bytes = memory_for_cache()};
  ReadTest test{listing, result.pattern};
  if (questions.ingest) Scratch::in(result.scratch, kUsualCheckpoint);
  const SampleSize size{questions.sample_bytes, result.pattern.of_shards
                                                    ? std::nullopt
                                                    : std::optional{test.mean_file_bytes()}};
  if (!questions.like.empty()) result.demand = demand_of_run(questions.like, size);
  if (!questions.rate.empty()) result.demand = demand_of_rate(questions.rate, size);
  int own_readers = questions.readers.empty() ? 0 : std::ranges::max(questions.readers);
  if (result.demand) {
    if (own_readers == 0)
      own_readers =
          std::min(kMostReadersTried, result.demand->readers.value_or(0) * questions.gpus);
    if (result.cache_bytes)
      result.cache_bytes = std::max(
          0.0, *result.cache_bytes - (questions.gpus * result.demand->memory_bytes.value_or(0)));
  }

  measure_curves(test, questions, own_readers, observer, result);
  if (result.cold.empty()) throw Error{"interrupted before the first reading", "Run it again."};
  add_warnings(listing, test, result);
  check_steadiness(test, questions.time.value_or(std::chrono::seconds{1}), result);
  if (result.demand && !Interruption::happened()) {
    const int fastest = std::ranges::max(result.cold, {}, &Reading::bytes_per_second).readers;
    result.feeding = feeding_of(result.cold, *result.demand, questions.gpus,
                                own_readers > 0 ? own_readers : fastest);
  }
  if (!Interruption::happened()) measure_writing(test, questions, observer, result);
  if (Interruption::happened())
    result.warnings.push_back(
        {"interrupted", "The test was interrupted, and this is what it had measured."});
  return result;
}

}  // namespace stoker::storage
