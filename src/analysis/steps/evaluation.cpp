#include "analysis/steps/evaluation.h"

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <unordered_map>

namespace stoker::analysis {
namespace {

bool is_training(const Phase& phase) {
  return phase.kind == PhaseKind::kBackward || phase.is_update();
}

struct Module {
  bool trained = false;                   // Ran with gradients in training mode.
  std::size_t calls_before_training = 0;  // Without gradients, in training mode.
  std::size_t steps_with_no_grad = 0;
  std::optional<std::size_t> last_such_step;
};

struct Survey {
  std::unordered_map<std::uint32_t, Module> modules;
  std::size_t steps = 0;
};

Survey survey(std::span<const Phase> phases) {
  const bool has_updates = std::ranges::any_of(phases, &Phase::is_update);
  Survey result;
  bool forward_since = false;
  for (const Phase& phase : phases) {
    if (forward_since && (has_updates ? phase.is_update() : is_training(phase))) {
      ++result.steps;
      forward_since = false;
    }
    if (phase.kind != PhaseKind::kForward) continue;
    forward_since = true;
    Module& module = result.modules[phase.subject];
    module.trained = module.trained || (!phase.no_grad && !phase.eval_mode);
    if (phase.no_grad && !phase.eval_mode && result.steps == 0) ++module.calls_before_training;
    if (phase.no_grad && module.last_such_step != result.steps) {
      module.last_such_step = result.steps;
      ++module.steps_with_no_grad;
    }
  }
  return result;
}

/// Marks the forwards that show by themselves that they are evaluation.
void mark_forwards(std::span<const Phase> phases, std::vector<bool>& evaluation) {
  Survey found = survey(phases);
  // Counted from the end, to tell whether a backward comes before a module's next call.
  std::size_t backwards = 0;
  std::unordered_map<std::uint32_t, std::size_t> backwards_at_next_call;
  for (std::size_t i = phases.size(); i-- > 0;) {
    const Phase& phase = phases[i];
    backwards += phase.kind == PhaseKind::kBackward ? 1 : 0;
    if (phase.kind != PhaseKind::kForward) continue;
    const Module& module = found.modules[phase.subject];
    const bool learns = !phase.no_grad && backwards_at_next_call[phase.subject] != backwards;
    backwards_at_next_call[phase.subject] = backwards;
    // A policy collects its rollouts now and then too, but has to before it can learn.
    const bool collects = module.calls_before_training > 1;
    const bool occasional =
        phase.no_grad && !collects && 2 * module.steps_with_no_grad <= found.steps;
    evaluation[i] = !learns && (occasional || (phase.eval_mode && module.trained));
  }
  // The loss and metric modules that follow are part of it.
  bool inside = false;
  for (std::size_t i = 0; i < phases.size(); ++i) {
    const Phase& phase = phases[i];
    if (phase.kind == PhaseKind::kForward) {
      inside = evaluation[i] || (inside && phase.no_grad);
      evaluation[i] = inside;
    } else if (phase.kind == PhaseKind::kData || is_training(phase)) {
      inside = false;
    }
  }
}

/// A data phase and all that follows it up to the next.
struct Turn {
  std::size_t first = 0;
  std::size_t end = 0;
  bool runs_model = false;
  bool trains = false;
  bool evaluates = false;
};

std::vector<Turn> turns_of(std::span<const Phase> phases, const std::vector<bool>& evaluation) {
  std::vector<Turn> turns;
  for (std::size_t i = 0; i < phases.size(); ++i) {
    if (phases[i].kind == PhaseKind::kData) turns.push_back({.first = i});
    if (turns.empty()) continue;
    Turn& turn = turns.back();
    turn.end = i + 1;
    turn.runs_model = turn.runs_model || phases[i].kind == PhaseKind::kForward;
    turn.trains = turn.trains || is_training(phases[i]);
    turn.evaluates = turn.evaluates || evaluation[i];
  }
  return turns;
}

/// What runs between the fetch and the backward of most steps is part of them, in whatever mode:
/// pseudo-labelling, for one.
void unmark_routine(std::span<const Phase> phases, const std::vector<Turn>& turns,
                    std::vector<bool>& evaluation) {
  std::vector<std::size_t> routine;
  std::size_t training_turns = 0;
  std::size_t with_evaluation = 0;
  for (const Turn& turn : turns) {
    if (!turn.trains) continue;
    const std::size_t known = routine.size();
    for (std::size_t i = turn.first; !is_training(phases[i]); ++i) {
      if (evaluation[i]) routine.push_back(i);
    }
    ++training_turns;
    with_evaluation += routine.size() > known ? 1 : 0;
  }
  if (2 * with_evaluation <= training_turns) return;
  for (const std::size_t i : routine) evaluation[i] = false;
}

/// A trace shows neither modules nor modes. There, two batches in a row that train nothing are it.
void mark_runs_without_training(std::span<const Phase> phases, std::vector<Turn>& turns) {
  const auto names_module = [](const Phase& phase) {
    return phase.kind == PhaseKind::kForward && phase.subject != 0;
  };
  if (std::ranges::any_of(phases, names_module)) return;
  const auto idles = [](const Turn& turn) { return turn.runs_model && !turn.trains; };
  for (std::size_t i = 1; i < turns.size(); ++i) {
    if (idles(turns[i - 1]) && idles(turns[i])) turns[i - 1].evaluates = turns[i].evaluates = true;
  }
}

void mark_turns(std::span<const Phase> phases, std::vector<bool>& evaluation) {
  std::vector<Turn> turns = turns_of(phases, evaluation);
  unmark_routine(phases, turns, evaluation);
  mark_runs_without_training(phases, turns);
  const auto loader_of = [&](const Turn& turn) { return phases[turn.first].subject; };
  const auto decides = [&](const Turn& turn) {
    return phases[turn.first].is_batch() && (turn.runs_model || turn.trains);
  };
  std::set<std::uint32_t> training_loaders;
  for (const Turn& turn : turns) {
    if (turn.trains && phases[turn.first].is_batch()) training_loaders.insert(loader_of(turn));
  }

  // Starts and batches fetched ahead go with what their loader is next used for.
  std::map<std::uint32_t, bool> latest;
  for (const Turn& turn : std::views::reverse(turns)) {
    bool& evaluates = latest[loader_of(turn)];
    if (decides(turn)) {
      const bool never_trains =
          !training_loaders.empty() && !training_loaders.contains(loader_of(turn));
      evaluates = !turn.trains && (turn.evaluates || never_trains);
      for (std::size_t i = turn.first; evaluates && i < turn.end; ++i) {
        evaluation[i] = phases[i].kind == PhaseKind::kForward;
      }
    }
    evaluation[turn.first] = evaluates;
  }
  // The end of a pass goes with what it was last used for.
  for (const Turn& turn : turns) {
    if (phases[turn.first].ends_pass) evaluation[turn.first] = latest[loader_of(turn)];
    latest[loader_of(turn)] = evaluation[turn.first];
  }
}

}  // namespace

std::vector<bool> find_evaluation(std::span<const Phase> phases) {
  std::vector<bool> evaluation(phases.size(), false);
  if (std::ranges::none_of(phases, is_training)) return evaluation;
  mark_forwards(phases, evaluation);
  mark_turns(phases, evaluation);
  return evaluation;
}

std::vector<Interval> evaluation_stretches(std::span<const Phase> phases,
                                           const std::vector<bool>& evaluation) {
  std::vector<Interval> stretches;
  bool open = false;
  for (std::size_t i = 0; i < phases.size(); ++i) {
    const Phase& phase = phases[i];
    if (!evaluation[i]) {
      open = open && (phase.kind == PhaseKind::kGc || phase.kind == PhaseKind::kCommunication);
    } else if (open) {
      stretches.back() = stretches.back().hull(phase.time);
    } else {
      stretches.push_back(phase.time);
      open = true;
    }
  }
  return stretches;
}

}  // namespace stoker::analysis
