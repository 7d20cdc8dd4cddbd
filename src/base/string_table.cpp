#include "base/string_table.h"

namespace stoker {

NameId StringTable::intern(std::string_view text) {
  if (const auto found = ids_.find(text); found != ids_.end()) return found->second;
  const auto id = static_cast<NameId>(views_.size());
  views_.emplace_back(storage_.emplace_back(text));
  ids_.emplace(views_.back(), id);
  return id;
}

}  // namespace stoker
