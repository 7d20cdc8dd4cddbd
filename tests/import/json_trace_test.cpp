#include <fmt/format.h>

#include "import/chrome/event_parser.h"
#include "import/limits.h"
#include "report/json.h"
#include "support/trace.h"

namespace stoker::testing {
namespace {

/// Ten steps of 10 ms: a fetch of 4 ms, then a kernel of 5 ms. `name` is a Python frame's.
Trace ten_steps(std::string_view name = "train.py(3): main") {
  Trace trace;
  for (Duration at = 0ms; at < 100ms; at += 10ms) {
    trace.step(at, at + 10ms)
        .fetch(at, at + 4ms)
        .frame(name, at + 4ms, at + 5ms)
        .run("gemm", at + 5ms, at + 10ms);
  }
  return trace;
}

/// Everything but the warnings.
std::string figures(replay::ReplayedRun run) {
  run.source.warnings.clear();
  return report::json_text(report::analysis_object(run, diagnose::diagnose(run)));
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos;
       at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

TEST_CASE("times are exact at epoch scale, in every spelling") {
  CHECK(import::parse_microseconds("1712195495505582.988") == 1'712'195'495'505'582'988ns);
  CHECK(import::parse_microseconds("12") == 12us);
  CHECK(import::parse_microseconds("0.0015 ") == 2ns);
  CHECK(import::parse_microseconds("-1.5") == -1500ns);
  CHECK(import::parse_microseconds("1.5e3") == 1500us);
  CHECK(import::parse_microseconds(R"("2.5")") == 2500ns);
  for (const char* wrong : {"null", "NaN", "1e400", "99999999999999999999", ""})
    CHECK_FALSE(import::parse_microseconds(wrong));
}

TEST_CASE("the layout of the text does not matter") {
  const std::string clean = ten_steps().json();
  const std::string expected = figures(analyse_texts({clean}));
  for (const std::string& text :
       {replaced(clean, "\n", "\r\n"), replaced(replaced(clean, "\n", ""), ": ", ":"),
        replaced(clean, ", ", " ,\n\t"), "\xEF\xBB\xBF" + clean, replaced(clean, "\n]", ",\n]"),
        clean + "\n\n"}) {
    const replay::ReplayedRun run = analyse_texts({text}, {}, {.batch_bytes = 500});
    CHECK(figures(run) == expected);
    CHECK(run.source.warnings.empty());
  }
}

TEST_CASE("where batches are cut does not matter, even inside text that looks like events") {
  Trace trace = ten_steps(R"(f }, {\"ph\": \"X\"})");
  trace.op("aten::add", 1ms, 2ms, R"("list": [{"name": "a"}, {"name": "b", "ts": 1}, {"id": 3}])")
      .run("last", 101ms, 102ms);
  const std::string text = replaced(trace.json(), R"("traceName")",
                                    R"("more": [{"name": 1}, {"name": 2}], "traceName")");
  const std::string expected = figures(analyse_texts({text}));
  check_property([&] {
    const import::ReadOptions options{.threads = static_cast<std::size_t>(pick(1, 3)),
                                      .batch_bytes = static_cast<std::size_t>(pick(1, 900))};
    const replay::ReplayedRun run = analyse_texts({text}, {}, options);
    return figures(run) == expected && run.source.warnings.empty();
  });
}

TEST_CASE("broken text in names changes no figure and is counted once") {
  const std::string expected = figures(ten_steps().analyse());
  for (const char* name :
       {"say \"hi\" now", "one \" quote", "two\nlines \"x\"", "C:\\users\\x.py", "ends in \\",
        "bad \xff byte", "f({\"a\": [1, \"b\"})", "tab\there", "{\"name\": \"x\"}"}) {
    for (const std::size_t batch : {300, 100'000}) {
      INFO(name << " in batches of " << batch);
      const replay::ReplayedRun run =
          analyse_texts({ten_steps(name).json()}, {}, {.threads = 2, .batch_bytes = batch});
      CHECK(figures(run) == expected);
      REQUIRE(run.source.warnings.size() == 1);
      CHECK(run.source.warnings[0].message.starts_with("trace.json: 10 events had broken text"));
    }
  }
}

TEST_CASE("a broken name in the last event, or a broken path after it, costs nothing") {
  Trace trace = ten_steps();
  trace.run("my \"kernel", 100ms, 105ms);
  const replay::ReplayedRun run =
      analyse_texts({replaced(trace.json(), "trace.json", "a \"b.json")}, {.views = {"kernels"}});
  CHECK(only_gpu(run).compute == 55ms);
  CHECK(run.views.at(0).at(1, "name") == analysis::Cell{"my \"kernel"});
  CHECK(run.source.complete);
}

TEST_CASE("an unreadable kernel costs only itself, and its time is not idle") {
  Trace trace = ten_steps();
  std::string& third_kernel = trace.events().at(14);
  for (const std::string& broken :
       {third_kernel.substr(0, third_kernel.size() - 20),
        replaced(third_kernel, R"("args": {)", R"("args": [[)"), std::string{"garbage}"}}) {
    INFO(broken);
    third_kernel = broken;
    const replay::ReplayedRun run = trace.analyse();
    CHECK(run.ranks.at(0).counts[GpuOpKind::kKernel] == 9);
    CHECK(run.ranks.at(0).steps.count == 10);
    CHECK(only_gpu(run).unobserved == 15ms);
    CHECK(warns(run, "damaged-events"));
    CHECK_FALSE(run.source.complete);
  }
}

TEST_CASE("a file cut anywhere keeps its whole steps and invents no idle time") {
  const std::string text = ten_steps().json();
  check_property([&] {
    const int size = pick(1200, static_cast<int>(text.size()) - 40);
    const replay::ReplayedRun run = analyse_texts({text.substr(0, size)}, {}, {.batch_bytes = 700});
    const auto kernels = static_cast<std::int64_t>(run.ranks.at(0).counts[GpuOpKind::kKernel]);
    // The step of the last launch may have had more.
    return !run.source.complete && warns(run, "truncated") &&
           only_gpu(run).idle() == (kernels - 1) * 5ms &&
           static_cast<std::int64_t>(run.ranks.at(0).steps.count) == kernels - 1;
  });
}

TEST_CASE("in a cut file, a gap over missing calls is unobserved") {
  Trace trace;
  trace.run("a", 0ms, 1ms).run("b", 2ms, 3ms).skip_ids(500).run("c", 50ms, 51ms).launch(52ms);
  const std::string text = trace.json();
  const analysis::GpuLedger gpu = only_gpu(analyse_texts({text.substr(0, text.size() - 40)}));
  CHECK(gpu.idle() == 1ms);
  CHECK(gpu.unobserved == 47ms);
}

TEST_CASE("untimed kernels are counted, and their place is unobserved") {
  for (const char* lost :
       {R"("ts": 0, "dur": 0)", R"("ts": 0, "dur": 5)", R"("ts": 5400000000, "dur": -1)",
        R"("ts": null)", R"("ts": 3999999999999999, "dur": 5)"}) {
    Trace trace;
    trace.run("a", 0ms, 1ms).launch(2ms);
    trace.raw(fmt::format(
        R"({{"ph": "X", "cat": "Kernel", "name": "b", "pid": 0, "tid": "stream 7", {}, "args": {{"correlation": 2}}}})",
        lost));
    trace.run("c", 5ms, 6ms).run("d", 8ms, 9ms);
    const replay::ReplayedRun run = trace.analyse();
    CHECK(run.ranks.at(0).counts[GpuOpKind::kKernel] == 4);
    CHECK(only_gpu(run).span == 9ms);
    CHECK(only_gpu(run).unobserved == 3010us);
    CHECK(only_gpu(run).idle() == 2990us);
    CHECK(warns(run, "untimed-events"));
  }
}

TEST_CASE("input past the limits is refused") {
  const std::string deep =
      std::string(import::kMaxNesting, '[') + std::string(import::kMaxNesting, ']');
  for (const std::size_t batch : {4000, 100'000}) {
    Trace trace = ten_steps();
    trace.op("deep", 0ms, 1ms, R"("x": )" + deep);
    std::swap(trace.events().back(), trace.events().at(30));
    CHECK_THROWS_AS(analyse_texts({trace.json()}, {}, {.threads = 2, .batch_bytes = batch}), Error);
  }
}

}  // namespace
}  // namespace stoker::testing
