// Runs of kernels that come again and again: what fusing or a graph would replace.

#include "analysis/gpu/kernel_names.h"
#include "analysis/views/operator_walk.h"
#include "analysis/views/tally.h"
#include "analysis/views/view.h"
#include "base/text.h"

namespace stoker::analysis {
namespace {

constexpr std::size_t kShortest = 3;
constexpr std::size_t kRowsKept = 50;
constexpr std::size_t kNamesSpelled = 12;

/// "reduce_kernel" of "void at::native::reduce_kernel<512, 1>(...)".
std::string short_name(std::string_view raw) {
  std::string name = demangled(raw);
  constexpr std::string_view kAnonymous = "(anonymous namespace)";
  if (const std::size_t at = name.find(kAnonymous); at != std::string::npos)
    name.erase(at, kAnonymous.size());
  if (contains(name, "cutlass::Kernel"))
    name = std::string{after(name, "<")};  // It says all inside.
  name.erase(std::min(name.find_first_of("<("), name.size()));
  return name.substr(name.find_last_of(": ") + 1);
}

class Sequences final : public View {
 public:
  void add(const AnalysedRank& analysed) override {
    std::map<std::vector<NameId>, Tally> own;  // The operator's name, and then the kernels'.
    std::vector<NameId> key;
    const auto count = [&](NameId operation, std::span<const Launch> launches) {
      key.assign(1, operation);
      Duration time{};
      for (const Launch& launch : launches) {
        if (launch.op->kind != GpuOpKind::kKernel) continue;
        key.push_back(launch.op->name);
        time += launch.op->time.length();
      }
      if (key.size() > kShortest) own[key].add(time);
    };
    walk_operators(analysed, [&](const OperatorCall& call) {
      if (call.outermost && call.launches.size() >= kShortest)
        count(call.slice->name, call.launches);
    });
    // With no operators to say where a sequence begins, every three in a row are one.
    const Rank& rank = analysed.rank();
    for (std::size_t thread = 0; thread < rank.threads.size(); ++thread) {
      const std::span<const Launch> launches = analysed.launches(thread);
      for (std::size_t i = 0;
           rank.threads[thread].operators.empty() && i + kShortest <= launches.size(); ++i) {
        if (analysed.wants(*launches[i].op)) count(0, launches.subspan(i, kShortest));
      }
    }

    ByName<std::string> spelled{rank.names, short_name};
    for (const auto& [names, time] : own) {
      std::string kernels;
      for (std::size_t i = 1; i < std::min(names.size(), kNamesSpelled + 1); ++i)
        kernels += (i > 1 ? " > " : "") + spelled(names[i]);
      if (names.size() > kNamesSpelled + 1) kernels += " > ...";
      sequences_[{std::string{rank.names[names[0]]}, names.size() - 1, kernels}] += time;
    }
  }

  Table finish() override {
    Table table{.columns = {"operator", "length", "count", "total_us", "mean_us", "kernels"}};
    for (const auto& [key, time] : sequences_) {
      const auto& [operation, length, kernels] = key;
      if (time.count > 1)
        table.rows.push_back({operation.empty() ? Cell{} : Cell{operation}, length, time.count,
                              time.total, time.mean(), kernels});
    }
    sort_by(table, "total_us");
    table.rows.resize(std::min(table.rows.size(), kRowsKept));
    return table;
  }

 private:
  std::map<std::tuple<std::string, std::size_t, std::string>, Tally> sequences_;
};

}  // namespace

std::unique_ptr<View> sequences_view() { return std::make_unique<Sequences>(); }

}  // namespace stoker::analysis
