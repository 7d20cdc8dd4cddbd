#include "support/testing.h"

#include <rapidcheck.h>

#include <fstream>
#include <sstream>

namespace stoker::testing {

void check_property(const std::function<bool()>& property) {
  rc::detail::TestParams parameters;
  parameters.seed = 20261225;
  const rc::detail::TestResult result =
      rc::detail::checkTestable([&] { return property(); }, rc::detail::TestMetadata{}, parameters);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  INFO(message.str());
  CHECK(result.is<rc::detail::SuccessResult>());
}

int pick(int least, int most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream{path, std::ios::binary} << bytes;
}

}  // namespace stoker::testing
