#include "wire/decoder.h"

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "base/error.h"
#include "base/time.h"
#include "wire/crc32.h"

namespace stoker::wire {
namespace {

// False chunk headers cost a checksum each. Past this many in a row, the rest is given up.
constexpr std::size_t kMaxFailedChecks = 64;

std::uint32_t u32_at(std::string_view bytes, std::size_t offset) {
  std::uint32_t value = 0;
  for (unsigned i = 0; i < 4; ++i) {
    value |= std::uint32_t{static_cast<std::uint8_t>(bytes[offset + i])} << (8U * i);
  }
  return value;
}

/// Reads fields in order. Past the end each is zero or empty, so records can gain fields.
class FieldReader {
 public:
  explicit FieldReader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }

  template <typename Number = std::uint64_t>
  Number number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; !rest_.empty() && shift < 64; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) break;
    }
    return static_cast<Number>(value);
  }

  std::int64_t time_difference() {
    const std::uint64_t value = number();
    const auto decoded =
        static_cast<std::int64_t>((value & 1U) != 0 ? ~(value >> 1U) : value >> 1U);
    return std::clamp(decoded, -kMaxNanoseconds, kMaxNanoseconds);
  }

  std::int64_t duration() {
    return static_cast<std::int64_t>(std::min<std::uint64_t>(number(), kMaxEventLength.count()));
  }

  std::string_view text() {
    const std::string_view value = rest_.substr(0, number());
    rest_.remove_prefix(value.size());
    return value;
  }

 private:
  std::string_view rest_;
};

Phase read_phase(FieldReader& fields, std::int64_t previous_begin_ns) {
  return {
      .type = fields.number<PhaseType>(),
      .flags = fields.number<std::uint8_t>(),
      .thread = fields.number<std::uint32_t>(),
      .begin_ns = std::clamp<std::int64_t>(previous_begin_ns + fields.time_difference(), 0,
                                           kMaxNanoseconds),
      .duration_ns = fields.duration(),
      .cpu_ns = fields.duration(),
      .subject = fields.number<std::uint32_t>(),
      .site = fields.number<std::uint32_t>(),
      .quantity = fields.number(),
  };
}

void read_payload(std::string_view payload, const RecordSink& sink) {
  std::int64_t previous_begin_ns = 0;
  for (FieldReader records{payload}; !records.done();) {
    const std::uint64_t type = records.number();
    FieldReader fields{records.text()};
    if (type > static_cast<std::uint64_t>(RecordType::kEnd)) continue;
    switch (static_cast<RecordType>(type)) {
      case RecordType::kProcess:
        sink(Process{fields.number(), fields.time_difference(), std::string{fields.text()}});
        break;
      case RecordType::kAttribute:
        sink(Attribute{fields.number<Scope>(), fields.number<std::uint32_t>(),
                       std::string{fields.text()}, std::string{fields.text()}});
        break;
      case RecordType::kPhase: {
        const Phase phase = read_phase(fields, previous_begin_ns);
        previous_begin_ns = phase.begin_ns;
        if (phase.type <= PhaseType::kLast) sink(phase);
        break;
      }
      case RecordType::kWorkerCpu:
        sink(WorkerCpu{fields.number<std::uint32_t>(), fields.duration(), fields.duration()});
        break;
      case RecordType::kDropped:
        sink(Dropped{fields.number()});
        break;
      case RecordType::kEnd:
        sink(End{});
        break;
    }
  }
}

}  // namespace

void Decoder::check_header() const {
  if (!pending_.starts_with(kFileMagic)) {
    throw Error{name_ + " is not one of stoker's event files",
                "Move it out of the recording's folder."};
  }
  if (const std::uint32_t version = u32_at(pending_, kFileMagic.size()); version > kFormatVersion) {
    throw Error{
        name_ + " has format version " + std::to_string(version) + ", which a later stoker wrote",
        "Upgrade stoker to open it."};
  }
}

void Decoder::feed(std::string_view bytes, const RecordSink& sink) {
  pending_ += bytes;
  if (!past_header_) {
    if (pending_.size() < kFileHeaderBytes) return;
    check_header();
    pending_.erase(0, kFileHeaderBytes);
    past_header_ = true;
  }
  read_chunks(sink, false);
}

void Decoder::finish(const RecordSink& sink) {
  if (past_header_) read_chunks(sink, true);
}

void Decoder::read_chunks(const RecordSink& sink, bool at_end) {
  std::string_view rest = pending_;
  std::size_t failed_checks = 0;
  while (rest.size() >= kChunkHeaderBytes) {
    const std::size_t size = u32_at(rest, 4);
    const bool plausible = rest.starts_with(kChunkMagic) && size <= kMaxChunkBytes;
    const bool unfinished = plausible && rest.size() < kChunkHeaderBytes + size;
    if (unfinished && !at_end) break;

    if (plausible && !unfinished) {
      const std::string_view payload = rest.substr(kChunkHeaderBytes, size);
      if (crc32(payload) == u32_at(rest, 8)) {
        read_payload(payload, sink);
        rest.remove_prefix(kChunkHeaderBytes + size);
        in_damage_ = false;
        failed_checks = 0;
        continue;
      }
      ++failed_checks;
    }

    const std::size_t next =
        failed_checks < kMaxFailedChecks ? rest.find(kChunkMagic, 1) : std::string_view::npos;
    if (unfinished && next == std::string_view::npos) break;  // The writer stopped here.
    if (!in_damage_) ++damaged_stretches_;
    in_damage_ = true;
    // The last bytes may be the start of the next chunk's magic.
    rest.remove_prefix(std::min(next, rest.size() - (kChunkMagic.size() - 1)));
  }
  pending_.erase(0, pending_.size() - rest.size());
}

void EventFile::read_new(const RecordSink& sink) {
  std::ifstream file{path_, std::ios::binary};
  if (!file) {
    throw Error{"cannot read " + path_.string() + ": " + errno_text(errno),
                "Check the file's permissions."};
  }
  file.seekg(offset_);
  std::string block(std::size_t{1} << 18U, '\0');
  while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
    offset_ += file.gcount();
    decoder_.feed({block.data(), static_cast<std::size_t>(file.gcount())}, sink);
  }
}

}  // namespace stoker::wire
