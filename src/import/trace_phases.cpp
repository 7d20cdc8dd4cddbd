#include "import/trace_phases.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/interval_set.h"
#include "import/trace_names.h"

namespace stoker::import {
namespace {

using namespace std::chrono_literals;

// Operators this close together are one stretch of a model's code. Python between two layers takes
// microseconds; a longer pause is the user's own work.
constexpr Duration kModelPause = 1ms;
// A trace tells loaders apart only by whether they have workers.
constexpr std::uint32_t kInlineLoader = 1;
constexpr std::uint32_t kWorkerLoader = 2;

class LoopFinder {
 public:
  explicit LoopFinder(Rank& rank)
      : rank_(&rank),
        operator_role_(rank.names, role_of_operator),
        annotation_role_(rank.names, role_of_annotation),
        frame_role_(rank.names, role_of_frame),
        frame_site_(rank.names, user_site_of_frame) {}

  void run() {
    if (!choose_thread()) return;
    const Thread& thread = rank_->threads[*rank_->training_thread];
    read_annotations(thread);
    read_frames(thread);
    const IntervalSet own_operators = read_operators(thread);
    add_backward(own_operators);
    add_forward(own_operators);
    sort_phases(phases_);
    name_loader_starts();
    find_sites(thread);
    note_what_shows(thread);
    rank_->threads[*rank_->training_thread].phases = std::move(phases_);
  }

 private:
  /// The one that marks steps, else updates, else fetches, else does the most outside backward.
  bool choose_thread() {
    using Score = std::array<std::size_t, 6>;
    Score best{};
    for (std::size_t index = 0; index < rank_->threads.size(); ++index) {
      const Thread& thread = rank_->threads[index];
      Score score{};
      auto& [markers, updates, fetches, operators, calls, annotations] = score;
      for (const Slice& slice : thread.annotations) {
        const Role role = annotation_role_(slice.name);
        markers += role == Role::kStepMarker ? 1 : 0;
        updates += role == Role::kUpdate ? 1 : 0;
        fetches += role == Role::kFetch || role == Role::kFetchFromWorkers ? 1 : 0;
      }
      for (const Slice& slice : outermost(thread.operators)) {
        if (operator_role_(slice.name) == Role::kBackward) {
          backward_.push_back(slice.time);
        } else {
          ++operators;
        }
      }
      calls = thread.calls.size();
      annotations = thread.annotations.size();
      if (score > best) {
        best = score;
        rank_->training_thread = index;
      }
    }
    return rank_->training_thread.has_value();
  }

  void add(Role role, const Slice& slice) {
    Phase phase{.time = slice.time};
    switch (role) {
      case Role::kNone:
        return;
      case Role::kStepMarker:
        return rank_->step_markers.push_back(slice.time);
      case Role::kForward:
        return marked_forward_.push_back(slice.time);
      case Role::kBackward:
        return backward_.push_back(slice.time);
      case Role::kFetch:
      case Role::kFetchFromWorkers:
        phase.kind = PhaseKind::kData;
        phase.subject = role == Role::kFetch ? kInlineLoader : kWorkerLoader;
        rank_->loaders[phase.subject] =
            role == Role::kFetch ? Loader{.workers = 0} : Loader{.has_workers = true};
        break;
      case Role::kLoaderStart:
        phase.kind = PhaseKind::kData;
        phase.starts_pass = true;
        break;
      case Role::kUpdate:
      case Role::kZeroGrad:
        phase.kind = PhaseKind::kOptimizer;
        phase.subject = slice.name;
        phase.auxiliary = role == Role::kZeroGrad || slice.time.begin < update_until_;
        if (!phase.auxiliary) update_until_ = slice.time.end;
        break;
      case Role::kCollective:
        phase.kind = PhaseKind::kCommunication;
        break;
      case Role::kSave:
        phase.kind = PhaseKind::kCheckpoint;
        break;
      case Role::kCollect:
      case Role::kExplicitCollect:
        phase.kind = PhaseKind::kGc;
        phase.explicit_call = role == Role::kExplicitCollect;
        break;
    }
    rank_->shows[phase.kind] = true;
    phases_.push_back(phase);
  }

  void read_annotations(const Thread& thread) {
    for (const Slice& slice : thread.annotations) add(annotation_role_(slice.name), slice);
  }

  void read_frames(const Thread& thread) {
    for (const Slice& slice : thread.frames) add(frame_role_(slice.name), slice);
  }

  /// Returns the time of the thread's operators that are neither backward nor collectives.
  IntervalSet read_operators(const Thread& thread) {
    IntervalSet own;
    Instant outer_until = kAllTime.begin;
    for (const Slice& slice : thread.operators) {
      const Role role = operator_role_(slice.name);
      if (role == Role::kCollective) add(role, slice);
      if (slice.time.begin < outer_until) continue;
      outer_until = slice.time.end;
      if (role == Role::kNone) own.append(slice.time);
    }
    return own;
  }

  [[nodiscard]] IntervalSet time_of(std::initializer_list<PhaseKind> kinds) const {
    std::vector<Interval> times;
    for (const Phase& phase : phases_) {
      if (std::ranges::count(kinds, phase.kind) > 0) times.push_back(phase.time);
    }
    return IntervalSet{std::move(times)};
  }

  /// The training thread waits while another runs backward's operators, so a backward lasts from
  /// the first of them to the last before the training thread does something else.
  void add_backward(const IntervalSet& own_operators) {
    const IntervalSet parts{std::move(backward_)};
    const IntervalSet elsewhere = own_operators.unite(time_of({PhaseKind::kData}));
    std::vector<Instant> turns;
    for (const Phase& phase : phases_) {
      if (phase.kind == PhaseKind::kOptimizer) turns.push_back(phase.time.begin);
    }
    for (const Interval marker : rank_->step_markers) turns.push_back(marker.begin);
    std::ranges::sort(turns);

    bool first = true;
    for (const Interval part : parts.intervals()) {
      const Interval pause{first ? part.begin : phases_.back().time.end, part.begin};
      const auto turn = std::ranges::lower_bound(turns, pause.begin);
      if (first || elsewhere.total_within(pause) > Duration{} ||
          (turn != turns.end() && *turn <= pause.end)) {
        phases_.push_back({.time = part, .kind = PhaseKind::kBackward});
      } else {
        phases_.back().time.end = part.end;
      }
      first = false;
    }
  }

  /// Where the trace does not mark it, forward is the stretches of operators that lead up to a
  /// backward; all of them if nothing is trained.
  void add_forward(const IntervalSet& own_operators) {
    const IntervalSet backward = time_of({PhaseKind::kBackward});
    IntervalSet forward{std::move(marked_forward_)};
    if (forward.empty()) {
      for (const Interval time : own_operators.intervals()) forward.append(time, kModelPause);
      std::vector<Interval> after_backward;
      for (const Phase& phase : phases_) {
        if (!phase.is_update()) continue;
        const auto later =
            std::ranges::upper_bound(backward.intervals(), phase.time.begin, {}, &Interval::end);
        if (later != backward.intervals().begin())
          after_backward.push_back({(later - 1)->end, phase.time.begin});
      }
      forward = forward.subtract(IntervalSet{std::move(after_backward)})
                    .subtract(time_of({PhaseKind::kOptimizer}));
    }
    forward = forward.subtract(backward.unite(time_of({PhaseKind::kData, PhaseKind::kCheckpoint})));
    for (const Interval time : forward.intervals()) {
      phases_.push_back({.time = time, .kind = PhaseKind::kForward});
    }
  }

  /// `iter()` belongs to the loader of the fetch that follows it.
  void name_loader_starts() {
    std::uint32_t next = 0;
    for (Phase& phase : std::views::reverse(phases_)) {
      if (phase.kind != PhaseKind::kData) continue;
      if (phase.starts_pass) phase.subject = next;
      next = phase.subject;
    }
  }

  /// Gives stalls the innermost frame of the user's that was open when they began.
  void find_sites(const Thread& thread) {
    std::vector<const Slice*> open;
    auto frame = thread.frames.begin();
    for (Phase& phase : phases_) {
      if (phase.kind != PhaseKind::kData && phase.kind != PhaseKind::kCheckpoint &&
          phase.kind != PhaseKind::kGc) {
        continue;
      }
      for (; frame != thread.frames.end() && frame->time.begin <= phase.time.begin; ++frame) {
        if (frame_site_(frame->name) && frame->time.end >= phase.time.end) open.push_back(&*frame);
      }
      while (!open.empty() && open.back()->time.end < phase.time.end) open.pop_back();
      NameId name = open.empty() ? 0 : open.back()->name;
      if (name == 0) name = frame_kept_with(thread, phase.time);
      if (const std::optional<Site>& site = frame_site_(name)) {
        phase.site = name;
        rank_->sites.try_emplace(name, *site);
      }
    }
  }

  /// Old traces have no frames, but the importer keeps the user's line with the annotation.
  static NameId frame_kept_with(const Thread& thread, Interval time) {
    const auto slice =
        std::ranges::lower_bound(thread.annotations, time, outer_first, &Slice::time);
    return slice != thread.annotations.end() && slice->time == time ? slice->detail : 0;
  }

  void note_what_shows(const Thread& thread) {
    const bool has_operators = !thread.operators.empty();
    for (const PhaseKind kind : {PhaseKind::kData, PhaseKind::kForward, PhaseKind::kBackward,
                                 PhaseKind::kOptimizer, PhaseKind::kCommunication}) {
      rank_->shows[kind] = rank_->shows[kind] || has_operators;
    }
    if (!thread.frames.empty()) rank_->shows[PhaseKind::kCheckpoint] = true;
    for (const Phase& phase : phases_) rank_->shows[phase.kind] = true;
  }

  Rank* rank_;
  ByName<Role> operator_role_;
  ByName<Role> annotation_role_;
  ByName<Role> frame_role_;
  ByName<std::optional<Site>> frame_site_;
  std::vector<Phase> phases_;
  std::vector<Interval> marked_forward_;
  std::vector<Interval> backward_;
  Instant update_until_ = kAllTime.begin;
};

}  // namespace

void find_training_loop(Rank& rank) { LoopFinder{rank}.run(); }

}  // namespace stoker::import
