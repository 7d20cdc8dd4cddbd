#include "support/testing.h"

#include <rapidcheck.h>

#include <cstdlib>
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

TemporaryFolder::TemporaryFolder() {
  std::string name = (std::filesystem::temp_directory_path() / "stoker-test-XXXXXX").string();
  REQUIRE(mkdtemp(name.data()) != nullptr);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void TemporaryFolder::write(const std::filesystem::path& name, std::string_view bytes) const {
  std::filesystem::create_directories((path_ / name).parent_path());
  std::ofstream{path_ / name, std::ios::binary} << bytes;
}

}  // namespace stoker::testing
