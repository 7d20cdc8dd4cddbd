// Perfetto's TrackEvent format. The field numbers are those of its protos/perfetto/trace. A dozen
// fields are written, so they are encoded here, without a protobuf runtime.

#include <bit>
#include <unordered_map>

#include "base/utf8.h"
#include "base/varint.h"
#include "export/output_file.h"
#include "export/timeline.h"

namespace stoker::exports {
namespace {

class Message {
 public:
  Message& number(std::uint32_t field, std::uint64_t value) {
    put_varint(bytes_, field << 3U);
    put_varint(bytes_, value);
    return *this;
  }
  Message& fixed(std::uint32_t field, std::uint64_t value) {
    put_varint(bytes_, (field << 3U) | 1U);
    for (unsigned shift = 0; shift < 64; shift += 8) bytes_ += static_cast<char>(value >> shift);
    return *this;
  }
  Message& text(std::uint32_t field, std::string_view value) {
    put_varint(bytes_, (field << 3U) | 2U);
    put_sized(bytes_, value);
    return *this;
  }
  Message& message(std::uint32_t field, const Message& inner) { return text(field, inner.bytes_); }

  [[nodiscard]] std::string_view bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

namespace packet {
constexpr std::uint32_t kInTrace = 1, kTimestamp = 8, kSequence = 10, kTrackEvent = 11,
                        kInterned = 12, kFlags = 13, kTrack = 60;
constexpr std::uint64_t kStateCleared = 1, kNeedsState = 2;
}  // namespace packet

namespace track {
constexpr std::uint32_t kUuid = 1, kName = 2, kProcess = 3, kParent = 5, kCounter = 8;
constexpr std::uint32_t kPid = 1, kProcessName = 6;
}  // namespace track

namespace slice {
constexpr std::uint32_t kArgument = 4, kType = 9, kNameId = 10, kTrack = 11, kCategory = 22,
                        kValue = 44, kFlow = 47;
constexpr std::uint64_t kBegin = 1, kEnd = 2, kCounter = 4;
constexpr std::uint32_t kArgumentNumber = 3, kArgumentText = 6, kArgumentName = 10;
constexpr std::uint32_t kInternedNames = 2, kInternedId = 1, kInternedText = 2;
}  // namespace slice

void add_arguments(const GpuDetail& detail, Message& event) {
  const auto named = [](std::string_view name) {
    return Message{}.text(slice::kArgumentName, name);
  };
  if (detail.bytes > 0)
    event.message(slice::kArgument, named("bytes").number(slice::kArgumentNumber, detail.bytes));
  if (const auto grid = spell_dimensions(detail.grid))
    event.message(slice::kArgument, named("grid").text(slice::kArgumentText, *grid));
  if (const auto block = spell_dimensions(detail.block))
    event.message(slice::kArgument, named("block").text(slice::kArgumentText, *block));
}

class PerfettoExporter final : public TimelineExporter {
 public:
  explicit PerfettoExporter(const std::filesystem::path& file) : file_(file) {
    write(Message{}.number(packet::kFlags, packet::kStateCleared));
  }

  void finish(const analysis::AnalysedRun& /*run*/) override { file_.close(); }

 protected:
  void begin_rank(Id rank, const std::string& name) override {
    const Message process = Message{}.number(track::kPid, rank).text(track::kProcessName, name);
    write(Message{}.message(
        packet::kTrack, Message{}.number(track::kUuid, rank).message(track::kProcess, process)));
  }

  void write_lane(Id rank, Id lane, const std::string& name,
                  const std::vector<const Event*>& events) override {
    write(Message{}.message(packet::kTrack, descriptor(rank, lane, name)));
    std::vector<Instant> open;
    const auto close_until = [&](Instant until) {
      for (; !open.empty() && open.back() <= until; open.pop_back()) {
        write(at(open.back(),
                 Message{}.number(slice::kType, slice::kEnd).number(slice::kTrack, lane)));
      }
    };
    for (const Event* event : events) {
      close_until(event->time.begin);
      open.push_back(open.empty() ? event->time.end : std::min(event->time.end, open.back()));
      write_begin(rank, lane, *event);
    }
    close_until(Instant::max());
  }

  void write_counter(Id rank, Id lane, const std::string& name,
                     const std::vector<Counter::Point>& points) override {
    write(Message{}.message(packet::kTrack,
                            descriptor(rank, lane, name).message(track::kCounter, {})));
    for (const Counter::Point& point : points) {
      write(at(point.at, Message{}
                             .number(slice::kType, slice::kCounter)
                             .number(slice::kTrack, lane)
                             .fixed(slice::kValue, std::bit_cast<std::uint64_t>(point.value))));
    }
  }

 private:
  static Message descriptor(Id rank, Id lane, const std::string& name) {
    return Message{}
        .number(track::kUuid, lane)
        .number(track::kParent, rank)
        .text(track::kName, name);
  }

  static Message at(Instant time, const Message& event) {
    return Message{}
        .number(packet::kTimestamp, std::max<std::int64_t>(nanoseconds_of(time), 0))
        .message(packet::kTrackEvent, event);
  }

  void write_begin(Id rank, Id lane, const Event& event) {
    const auto [name, is_new] = names_.try_emplace(std::string{event.name}, names_.size() + 1);
    Message begin;
    begin.number(slice::kType, slice::kBegin)
        .number(slice::kTrack, lane)
        .number(slice::kNameId, name->second)
        .text(slice::kCategory, event.kind);
    if (const std::uint64_t flow = flow_of(rank, event)) begin.fixed(slice::kFlow, flow);
    if (event.detail != nullptr) add_arguments(*event.detail, begin);

    Message whole = at(event.time.begin, begin).number(packet::kFlags, packet::kNeedsState);
    if (is_new) {
      const Message entry = Message{}
                                .number(slice::kInternedId, name->second)
                                .text(slice::kInternedText, valid_utf8(event.name));
      whole.message(packet::kInterned, Message{}.message(slice::kInternedNames, entry));
    }
    write(std::move(whole));
  }

  void write(Message whole) {
    file_.write(Message{}.message(packet::kInTrace, whole.number(packet::kSequence, 1)).bytes());
  }

  OutputFile file_;
  std::unordered_map<std::string, std::uint64_t> names_;
};

}  // namespace

std::unique_ptr<Exporter> perfetto_exporter(const std::filesystem::path& file) {
  return std::make_unique<PerfettoExporter>(file);
}

}  // namespace stoker::exports
