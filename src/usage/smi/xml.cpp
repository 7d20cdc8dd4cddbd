#include <fmt/format.h>

#include <map>
#include <pugixml.hpp>

#include "base/text.h"
#include "usage/smi/log.h"
#include "usage/smi/times.h"
#include "usage/smi/values.h"

namespace stoker::usage::smi {
namespace {

constexpr std::size_t kLargestDocument = 64 << 20;

/// Drivers have renamed these.
std::optional<float> first_number(pugi::xml_node gpu, std::initializer_list<const char*> names) {
  for (const char* const section : {"gpu_power_readings", "power_readings"}) {
    for (const char* const name : names) {
      if (const auto number = number_in(gpu.child(section).child_value(name))) return number;
    }
  }
  return std::nullopt;
}

bool add_document(std::string& text, std::map<std::string, Series>& by_id) {
  pugi::xml_document document;
  if (!document.load_buffer_inplace(text.data(), text.size())) return false;
  const pugi::xml_node log = document.child("nvidia_smi_log");
  const std::optional<double> at = stamp_in(log.child_value("timestamp")).month_first;
  if (!at) return false;
  int index = 0;
  for (const pugi::xml_node gpu : log.children("gpu")) {
    const pugi::xml_node memory = gpu.child("fb_memory_usage");
    const pugi::xml_node use = gpu.child("utilization");
    Series& series =
        by_id[fmt::format("{} {}", gpu.attribute("id").value(), gpu.child_value("uuid"))];
    series.gpu = {.index = index++,
                  .uuid = gpu.child_value("uuid"),
                  .model = gpu.child_value("product_name"),
                  .memory_bytes = bytes_in(memory.child_value("total"))};
    series.samples.push_back(
        {.at = *at,
         .utilization = number_in(use.child_value("gpu_util")),
         .memory_traffic = number_in(use.child_value("memory_util")),
         .memory_bytes = bytes_in(memory.child_value("used")),
         .watts = first_number(gpu, {"power_draw", "average_power_draw", "instant_power_draw"}),
         .watt_limit =
             first_number(gpu, {"current_power_limit", "enforced_power_limit", "power_limit"})});
  }
  return true;
}

}  // namespace

std::vector<Series> read_xml(Lines& lines, std::vector<Warning>& warnings) {
  std::map<std::string, Series> by_id;
  std::string text;
  std::size_t broken = 0;
  // With -l, or appended to, a file has one document after another.
  for (std::string_view line; lines.next(line);) {
    if (const std::size_t start = line.find("<nvidia_smi_log"); start != std::string_view::npos) {
      broken += text.empty() ? 0 : 1;
      text = line.substr(start);
    } else if (!text.empty()) {
      text += line;
    }
    if (text.size() > kLargestDocument)
      throw Error{lines.name() + " has a sample of over 64 MB",
                  "Give a log that nvidia-smi wrote."};
    if (!contains(line, "</nvidia_smi_log>")) continue;
    broken += add_document(text, by_id) ? 0 : 1;
    text.clear();
  }
  broken += text.empty() ? 0 : 1;
  if (broken > 0 && by_id.empty())
    throw Error{lines.name() + " is cut short or is not sound XML",
                "Write it again with nvidia-smi -q -x."};
  if (broken > 0) {
    warnings.push_back({"unreadable-rows", fmt::format("{}: left out {}", lines.name(),
                                                       counted(broken, "broken sample"))});
  }
  std::vector<Series> all;
  all.reserve(by_id.size());
  for (auto& entry : by_id) all.push_back(std::move(entry.second));
  return all;
}

}  // namespace stoker::usage::smi
