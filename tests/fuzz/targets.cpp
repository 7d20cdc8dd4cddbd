#include "fuzz/targets.h"

#include "import/json_trace.h"
#include "import/nsys/nsys.h"
#include "import/recording/process_file.h"
#include "report/json.h"
#include "report/terminal/advice.h"
#include "report/terminal/explanation.h"
#include "report/terminal/table.h"
#include "timeline/tracks.h"
#include "wire/crc32.h"
#include "wire/decoder.h"
#include "wire/encoder.h"

namespace stoker::testing {
namespace {

bool ledgers_add_up(const analysis::RankSummary& rank) {
  Duration phases{};
  const analysis::HostLedger host = rank.host_time.value_or(analysis::HostLedger{});
  for (const std::optional<Duration>& time : host.time.values) phases += time.value_or(Duration{});
  return phases == host.span &&
         std::ranges::all_of(rank.gpus, [](const analysis::GpuSummary& summary) {
           const analysis::GpuLedger gpu = summary.ledger.value_or(analysis::GpuLedger{});
           return gpu.compute + gpu.communication + gpu.memory + gpu.idle() + gpu.unobserved ==
                  gpu.span;
         });
}

template <typename Read>
bool survives(const Read& read) {
  try {
    analysis::Request request;
    for (const analysis::ViewEntry& view : analysis::all_views())
      request.views.emplace_back(view.name);
    replay::RunReplayer analyser{request};
    Source source;
    for (const Rank& rank : read(source)) {
      analyser.add(rank);
      timeline::for_each_track(analysis::AnalysedRank{rank, {}}, [](const timeline::Track&) {});
    }
    const replay::ReplayedRun run = std::move(analyser).finish(source);
    const diagnose::Diagnosis diagnosis = diagnose::diagnose(
        run, {.all = true,
              .questions = {changes::parse_question("batch=4x,workers=3,gpus=16"),
                            changes::parse_question("gpu=H100,precision=fp8")},
              .price = diagnose::Price{2}});
    std::string text = report::json_text(report::analysis_object(run, diagnosis)) +
                       report::explanation(run, diagnosis, {}) +
                       report::answers_text(run, diagnosis, {});
    for (const analysis::Table& table : run.views) text += report::table_text(table, 3, {});
    return text.find('\x1b') == std::string::npos && std::ranges::all_of(run.ranks, ledgers_add_up);
  } catch (const Error&) {
    return true;
  }
}

bool survives_event_file(const std::string& file) {
  return survives([&](Source& /*source*/) {
    import::ProcessImporter importer{"file"};
    const wire::RecordSink sink = [&](const wire::Record& record) { importer.add(record); };
    wire::Decoder decoder{"file"};
    decoder.feed(file, sink);
    decoder.finish(sink);
    std::vector<Rank> ranks;
    ranks.push_back(std::move(importer).finish());
    return ranks;
  });
}

}  // namespace

bool survives_trace(std::string_view bytes) {
  return survives([&](Source& source) {
    import::ByteStream stream{"trace", std::string{bytes}};
    return import::read_json_trace(stream, 0, {.batch_bytes = 200 + (bytes.size() % 800)}, source);
  });
}

bool survives_nsys(std::string_view bytes) {
  return survives([&](Source& source) {
    import::ByteStream stream{"export", std::string{bytes}};
    return import::read_nsys_export("", stream, 0, source);
  });
}

bool survives_recording(std::string_view bytes) {
  std::string chunk{wire::kChunkMagic};
  for (const std::uint32_t number :
       {static_cast<std::uint32_t>(bytes.size()), wire::crc32(bytes)}) {
    for (unsigned shift = 0; shift < 32; shift += 8) chunk += static_cast<char>(number >> shift);
  }
  return survives_event_file(wire::file_header().append(bytes)) &&
         survives_event_file(wire::file_header() + chunk.append(bytes));
}

}  // namespace stoker::testing
