#include "import/recording/survey.h"

#include <algorithm>

#include "base/text.h"

namespace stoker::import {
namespace {

constexpr std::size_t kMostMeetings = 256;

}  // namespace

void Survey::add(const wire::Record& record) {
  if (const auto* phase = std::get_if<wire::Phase>(&record)) {
    take(*phase);
  } else if (const auto* work = std::get_if<wire::GpuWork>(&record)) {
    take(*work);
  } else if (const auto* range = std::get_if<wire::Range>(&record)) {
    note_event(range->begin_ns);
  } else if (const auto* attribute = std::get_if<wire::Attribute>(&record)) {
    take(*attribute);
  } else if (const auto* name = std::get_if<wire::Name>(&record)) {
    if (contains(name->text, "nccl") && contains(name->text, "AllReduce"))
      all_reduce_names_.insert(name->id);
  } else if (const auto* edge = std::get_if<wire::WindowEdge>(&record)) {
    if (edge->occasion != wire::Occasion::kStart && !first_window_end_ns_)
      first_window_end_ns_ = edge->at_ns;
  } else if (const auto* process = std::get_if<wire::Process>(&record)) {
    facts_.process = *process;
  } else if (const auto* dropped = std::get_if<wire::Dropped>(&record)) {
    facts_.dropped += dropped->count;
  } else if (const auto* loss = std::get_if<wire::GpuLoss>(&record)) {
    facts_.gpu_dropped += loss->count;
  } else if (std::holds_alternative<wire::End>(record)) {
    facts_.ended = true;
  }
}

void Survey::note_event(std::int64_t at_ns) {
  if (!facts_.first_event_unix_ns)
    facts_.first_event_unix_ns = at_ns + facts_.process.clock_offset_ns;
}

void Survey::take(const wire::Phase& phase) {
  using wire::PhaseType;
  if (phase.type == PhaseType::kGc) return;
  note_event(phase.begin_ns);
  const bool ends_step =
      phase.type == PhaseType::kOptimizer || phase.type == PhaseType::kDeclaredStep;
  facts_.trains |= ends_step || phase.type == PhaseType::kBackward;
  facts_.runs_model |= phase.type == PhaseType::kForward;
  if (phase.type == PhaseType::kCommunication) last_collective_ns_ = phase.end_ns();
  if (ends_step && last_collective_ns_ && facts_.host_meetings_ns.size() < kMostMeetings)
    facts_.host_meetings_ns.push_back(*last_collective_ns_);
  if (ends_step) last_collective_ns_.reset();
}

void Survey::take(const wire::GpuWork& work) {
  facts_.uses_gpu = true;
  if (work.begin_ns == 0) return;
  note_event(work.begin_ns);
  // Only the first window begins at the same collective on every rank.
  if (all_reduce_names_.contains(work.name) && facts_.gpu_meetings_ns.size() < kMostMeetings &&
      work.begin_ns < first_window_end_ns_.value_or(work.begin_ns + 1))
    facts_.gpu_meetings_ns.push_back(work.begin_ns + work.duration_ns);
}

void Survey::take(const wire::Attribute& attribute) {
  const auto& [scope, id, key, value] = attribute;
  if (scope != wire::Scope::kProcess) return;
  if (key == "rank") facts_.rank = leading_number<int>(value);
  if (key == "ranges_left_out")
    facts_.ranges_left_out = leading_number<std::uint64_t>(value).value_or(0);
  if (key == "gpu_cut_short") facts_.gpu_cut_short = true;
  if (key == "gpu_problem") facts_.gpu_problem = value;
  if (key == "stacks") facts_.stacks_unreadable = value == "0";
}

ProcessFacts Survey::finish() && {
  std::ranges::sort(facts_.gpu_meetings_ns);
  return std::move(facts_);
}

}  // namespace stoker::import
