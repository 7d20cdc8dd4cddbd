#include "monitor/fleet.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "monitor/web_client.h"

namespace stoker::monitor {
namespace {

using Labels = nlohmann::json;
using usage::State;

constexpr double kMostSteps = 8640;
constexpr double kPointsOfFleetSeries = 120;

/// One value a GPU, however many exporters tell of it. A MIG slice has a label more, and is left
/// out.
std::string of_gpu(std::string_view metric, std::string_view filter = "") {
  return fmt::format(R"(max by (UUID, gpu) ({}{{GPU_I_ID=""{}}}))", metric, filter);
}

/// Of what slices have in common, which dcgm-exporter may give only with their labels.
std::string of_board(std::string_view metric) {
  return fmt::format("max by (UUID, gpu) ({})", metric);
}

/// One row a GPU, with the labels that name it. dcgm-exporter has spelled the host's in both ways.
constexpr const char* kNamesQuery =
    "max by (instance, gpu, UUID, modelName, hostname, Hostname) (stoker_gpu_state or on (UUID) "
    "DCGM_FI_DEV_GPU_TEMP or on (UUID) DCGM_FI_DEV_GPU_UTIL or on (UUID) DCGM_FI_DEV_FB_USED)";

std::string utilization_query() { return of_gpu("DCGM_FI_DEV_GPU_UTIL"); }

/// 1 where the GPU is in that state. `stoker serve` says which; for others, the figures have to.
std::string state_query(State state) {
  const std::string said =
      of_gpu("stoker_gpu_state", fmt::format(R"(,state="{}")", usage::kStateNames[state]));
  const std::string use = utilization_query();
  const std::string idle = fmt::format("({} < {})", use, usage::kIdleBelowPercent);
  const std::string held = fmt::format("({} >= {})", of_gpu("DCGM_FI_DEV_FB_USED"),
                                       usage::kHeldFromBytes / usage::kMebibyte);
  const EnumMap<State, std::string> inferred{
      {fmt::format("{} >= {}", use, usage::kIdleBelowPercent), use + " < 0", idle + " and " + held,
       use + " < 0", idle + " unless " + held,
       of_board("DCGM_FI_DEV_GPU_TEMP") + " unless " + use}};
  return fmt::format("({} or ({}) * 0 + 1)", said, inferred[state]);
}

Labels ask_prometheus(const std::string& url, const char* route,
                      std::vector<std::pair<std::string, std::string>> options) {
  options.emplace_back("max-time", "120");
  const launch::Reply reply = fetch(url + "/api/v1/" + route, std::move(options));
  Labels answer = Labels::parse(reply.text, nullptr, false);
  if (answer.is_object() && answer.value("status", "") == "success")
    return answer["data"]["result"];
  const std::string said = answer.is_object() ? answer.value("error", "") : reply.text;
  throw Error{fmt::format("no answer of Prometheus from {}: {}", shown_address(url),
                          before(said, "\n").substr(0, 200)),
              "Give the address of its web page, as in --prometheus http://localhost:9090"};
}

std::string label(const Labels& row, const char* name) { return row.at("metric").value(name, ""); }

double value_in(const Labels& pair) {
  return leading_number<double>(pair.at(1).get<std::string>()).value_or(0);
}

usage::GpuName gpu_named_in(const Labels& row) {
  std::string host;
  for (const char* const name : {"hostname", "Hostname", "instance"}) {
    if (host.empty()) host = label(row, name);
  }
  return {std::move(host), leading_number<int>(label(row, "gpu")), label(row, "UUID"),
          label(row, "modelName")};
}

template <typename Take>
void each_row(const std::string& url, const std::string& query, double at, const Take& take) {
  for (const Labels& row : ask_prometheus(
           url, "query",
           {{"data-urlencode", "query=" + query}, {"data", fmt::format("time={:.3f}", at)}})) {
    if (const double value = value_in(row.at("value")); std::isfinite(value)) take(row, value);
  }
}

/// Orders GPUs by host and index.
using GpuKey = std::tuple<std::string, std::optional<int>, std::string>;

/// Leads from a row of figures to its GPU's host and model.
class Names {
 public:
  Names(const std::string& url, const std::string& query, double at) {
    each_row(url, query, at,
             [&](const Labels& row, double /*value*/) { known_[id_in(row)] = gpu_named_in(row); });
  }

  [[nodiscard]] usage::GpuName of(const Labels& row) const {
    const auto known = known_.find(id_in(row));
    return known == known_.end() ? gpu_named_in(row) : known->second;
  }

  [[nodiscard]] GpuKey key_of(const Labels& row) const {
    usage::GpuName gpu = of(row);
    return {std::move(gpu.host), gpu.index, std::move(gpu.uuid)};
  }

 private:
  static std::string id_in(const Labels& row) {
    return label(row, "UUID") + " " + label(row, "gpu");
  }

  std::map<std::string, usage::GpuName> known_;
};

}  // namespace

Fleet::Fleet(std::string url) : url_(std::move(url)) {
  if (!contains(url_, "://")) url_.insert(0, "http://");
  while (url_.ends_with('/')) url_.pop_back();
  if (!is_web_address(url_))
    throw Error{"--prometheus is no http or https address",
                "Give one such as http://localhost:9090"};
}

usage::Account Fleet::account(double since) const {
  const double to = unix_seconds();
  const auto range = std::max<std::int64_t>(1, std::llround(to - since));
  const double step = std::ceil(static_cast<double>(range) / kMostSteps);
  const auto over = [&](const char* function, const std::string& query) {
    return fmt::format("{}_over_time(({})[{}s:{}s])", function, query, range, step);
  };
  const Names names{url_, over("max", kNamesQuery), to};
  std::map<GpuKey, usage::GpuUse> gpus;
  std::map<std::string, usage::HolderUse> users;
  const auto gpu_of = [&](const Labels& row) -> usage::GpuUse& {
    return gpus.try_emplace(names.key_of(row), usage::GpuUse{names.of(row)}).first->second;
  };
  // For each GPU, and for each user by their shares.
  const auto integrate = [&](const std::string& query, const auto& field) {
    each_row(url_, over("sum", query), to,
             [&](const Labels& row, double sum) { field(gpu_of(row).tally) += sum * step; });
    const std::string shared = fmt::format(
        "sum by (user) (max by (UUID, gpu, user) (stoker_gpu_user_share) "
        "* on (UUID, gpu) group_left () ({}))",
        query);
    each_row(url_, over("sum", shared), to, [&](const Labels& row, double sum) {
      field(users[label(row, "user")].tally) += sum * step;
    });
  };
  for (const State state : kEvery<State>)
    integrate(state_query(state),
              [&](usage::Tally& tally) -> double& { return tally.seconds[state]; });
  const std::string power = of_board("DCGM_FI_DEV_POWER_USAGE");
  integrate(utilization_query(), std::mem_fn(&usage::Tally::percent_seconds));
  integrate(power, std::mem_fn(&usage::Tally::joules));
  integrate(power + " * 0 + 1", std::mem_fn(&usage::Tally::powered_seconds));
  const std::string used = of_gpu("DCGM_FI_DEV_FB_USED");
  each_row(url_, over("max", used), to, [&](const Labels& row, double most) {
    gpu_of(row).tally.peak_memory_bytes = most * usage::kMebibyte;
  });
  each_row(url_, over("max", used + " + " + of_gpu("DCGM_FI_DEV_FB_FREE")), to,
           [&](const Labels& row, double all) {
             gpu_of(row).gpu.memory_bytes = all * usage::kMebibyte;
           });

  usage::Account account{.source = "prometheus", .from = since, .to = to};
  for (auto& entry : gpus) account.gpus.push_back(std::move(entry.second));
  for (auto& [user, use] : users) account.users.push_back({user, "", use.tally});
  std::ranges::sort(account.users, std::greater{},
                    [](const usage::HolderUse& use) { return use.tally.all_seconds(); });
  return account;
}

std::vector<GpuSeries> Fleet::series(double since) const {
  const double to = unix_seconds();
  const double step = std::max(5.0, std::ceil((to - since) / kPointsOfFleetSeries));
  const std::string query =
      fmt::format("avg_over_time(({})[{}s:{}s])", utilization_query(), step, std::ceil(step / 10));
  const Names names{url_,
                    fmt::format("max_over_time(({})[{:.0f}s:{}s])", kNamesQuery, to - since + step,
                                std::ceil(step / 10)),
                    to};
  std::vector<GpuSeries> all;
  for (const Labels& row : ask_prometheus(
           url_, "query_range",
           {{"data-urlencode", "query=" + query},
            {"data", fmt::format("start={:.0f}&end={:.0f}&step={}", since + step, to, step)}})) {
    GpuSeries& series = all.emplace_back(GpuSeries{names.of(row), step});
    for (const Labels& pair : row.at("values")) {
      usage::Tally tally;
      const auto mean = static_cast<float>(value_in(pair));
      tally.add({.utilization = mean}, State::kWorking, step);
      series.points.push_back({pair.at(0).get<double>() - step, tally});
    }
  }
  return all;
}

std::vector<Snapshot> Fleet::now() const {
  const double at = unix_seconds();
  const Names names{url_, kNamesQuery, at};
  std::map<GpuKey, WatchedGpu> gpus;
  const auto read = [&](const std::string& query, const auto& take) {
    each_row(url_, query, at, [&](const Labels& row, double value) {
      const usage::GpuName name = names.of(row);
      WatchedGpu& gpu = gpus[names.key_of(row)];
      gpu.id = {static_cast<unsigned>(name.index.value_or(0)), name.uuid, name.model};
      take(gpu, value, row);
    });
  };
  const auto figure = [&](const std::string& query,
                          std::optional<double> devices::GpuFigures::* field) {
    read(query, [&](WatchedGpu& gpu, double value, const Labels&) { gpu.figures.*field = value; });
  };
  figure(utilization_query(), &devices::GpuFigures::utilization);
  figure(of_board("DCGM_FI_DEV_POWER_USAGE"), &devices::GpuFigures::watts);
  figure(of_board("DCGM_FI_DEV_GPU_TEMP"), &devices::GpuFigures::celsius);
  read(of_gpu("DCGM_FI_DEV_FB_USED"), [](WatchedGpu& gpu, double used, const Labels&) {
    gpu.figures.memory.used = used * usage::kMebibyte;
  });
  read(of_gpu("DCGM_FI_DEV_FB_FREE"), [](WatchedGpu& gpu, double free, const Labels&) {
    gpu.figures.memory.total = gpu.figures.memory.used.value_or(0) + (free * usage::kMebibyte);
  });
  for (const State state : kEvery<State>) {
    read(state_query(state) + " == 1",
         [&](WatchedGpu& gpu, double, const Labels&) { gpu.verdict = {state, state, at}; });
  }
  std::vector<Snapshot> hosts;
  for (auto& [key, gpu] : gpus) {
    if (hosts.empty() || hosts.back().host != std::get<0>(key))
      hosts.push_back({.at = at, .host = std::get<0>(key)});
    hosts.back().gpus.push_back(std::move(gpu));
  }
  return hosts;
}

}  // namespace stoker::monitor
