#include "import/files/content.h"

#include "import/chrome/json_text.h"
#include "wire/records.h"

namespace stoker::import {

Content content_of(std::string_view head) {
  if (head.empty()) return Content::kEmpty;
  if (head.starts_with("SQLite format 3")) return Content::kSqlite;
  if (head.starts_with("NVIDIA Tegra Profiler Report")) return Content::kNsysReport;
  if (head.starts_with(wire::kFileMagic)) return Content::kEventFile;

  head = without_byte_order_mark(head);
  const std::size_t first = skip_space(head, 0);
  if (first == head.size()) return Content::kJson;
  // A log's lines can begin with a bracket too.
  const std::size_t second = skip_space(head, first + 1);
  const std::string_view follows = head[first] == '{' ? "\"}" : "{]";
  const bool opens = head[first] == '{' || head[first] == '[';
  return opens && (second == head.size() || follows.find(head[second]) != std::string_view::npos)
             ? Content::kJson
             : Content::kOther;
}

}  // namespace stoker::import
