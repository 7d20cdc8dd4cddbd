#include "base/quantities.h"

#include "base/error.h"
#include "base/text.h"
#include "support/testing.h"

namespace stoker {
namespace {

using namespace std::chrono_literals;

TEST_CASE("quantities: times as people type them") {
  for (const char* text : {"90", "90s", "1.5m", "1,5 MIN", "1m30s"})
    CHECK(parse_duration(text, "") == 90s);
  for (const char* text : {"", "soon", "-5", "0", "1h30", "1,500s", "1.2.3"})
    CHECK_THROWS_AS(parse_duration(text, ""), Error);
}

TEST_CASE("quantities: sizes as people type them") {
  for (const char* text : {"200MB/s", "200m", "0.2 GB", "200000000"})
    CHECK(parse_bytes(text, "") == 2e8);
  CHECK_THROWS_AS(parse_bytes("400Mb/s", ""), Error);
  CHECK(parse_bytes("1.5 GiB", "") == 1.5 * (1 << 30));
  for (const char* text : {"", "MB", "200 Mbit", "200x", "1,000MB"})
    CHECK_THROWS_AS(parse_bytes(text, ""), Error);
}

TEST_CASE("a counted thing has its thousands grouped") {
  CHECK(counted(1, "step") == "1 step");
  CHECK(counted(999, "step") == "999 steps");
  CHECK(counted(1234567, "copy", "copies") == "1,234,567 copies");
}

}  // namespace
}  // namespace stoker
