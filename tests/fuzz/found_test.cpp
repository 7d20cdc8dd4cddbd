#include <fstream>

#include "fuzz/targets.h"
#include "support/testing.h"

namespace stoker::testing {
namespace {

TEST_CASE("what the fuzzers found does no harm") {
  std::size_t count = 0;
  for (const auto& entry : std::filesystem::directory_iterator{STOKER_TEST_DATA "/fuzz"}) {
    const std::string name = entry.path().filename();
    INFO(name);
    std::string bytes(entry.file_size(), '\0');
    std::ifstream{entry.path(), std::ios::binary}.read(bytes.data(), std::ssize(bytes));
    const auto survives = name.starts_with("trace-")  ? survives_trace
                          : name.starts_with("nsys-") ? survives_nsys
                                                      : survives_recording;
    CHECK(survives(bytes));
    ++count;
  }
  CHECK(count > 0);
}

}  // namespace
}  // namespace stoker::testing
