#include "wire/decoder.h"

#include <algorithm>
#include <bit>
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
  FieldReader(std::string_view bytes, std::int64_t& previous_ns)
      : rest_(bytes), previous_ns_(&previous_ns) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }

  std::uint64_t number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; !rest_.empty() && shift < 64; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) break;
    }
    return value;
  }

  std::string_view text() {
    const std::string_view value = rest_.substr(0, number());
    rest_.remove_prefix(value.size());
    return value;
  }

  template <typename... Numbers>
  void numbers(Numbers&... values) {
    ((values = static_cast<Numbers>(number())), ...);
  }
  void lengths(auto&... values) {
    constexpr auto kLongest = static_cast<std::uint64_t>(kMaxEventLength.count());
    ((values = static_cast<std::int64_t>(std::min(number(), kLongest))), ...);
  }
  void offset(std::int64_t& value) {
    const std::uint64_t coded = number();
    value = std::clamp(static_cast<std::int64_t>((coded & 1U) != 0 ? ~(coded >> 1U) : coded >> 1U),
                       -kMaxNanoseconds, kMaxNanoseconds);
  }
  void time(std::int64_t& at_ns) {
    offset(at_ns);
    at_ns = *previous_ns_ = std::clamp<std::int64_t>(*previous_ns_ + at_ns, 0, kMaxNanoseconds);
  }
  void texts(auto&... values) { ((values = text()), ...); }
  void real(double& value) { value = std::bit_cast<double>(__builtin_bswap64(number())); }
  void counts(std::map<std::uint32_t, std::uint32_t>& values) {
    std::uint32_t key = 0;
    for (std::uint64_t left = number(); left > 0 && !done(); --left) {
      key += static_cast<std::uint32_t>(number());
      numbers(values[key]);
    }
  }

 private:
  std::string_view rest_;
  std::int64_t* previous_ns_;
};

template <typename Kind>
void read_record(FieldReader& fields, const RecordSink& sink) {
  Record record{std::in_place_type<Kind>};
  Kind& one = std::get<Kind>(record);
  Kind::fields(one, fields);
  if constexpr (std::is_same_v<Kind, Phase>) {
    if (one.type > PhaseType::kLast) return;
  }
  sink(record);
}

template <typename... Kinds>
constexpr auto readers_of(std::type_identity<std::variant<Kinds...>> /*kinds*/) {
  return std::array{read_record<Kinds>...};
}

void read_payload(std::string_view payload, const RecordSink& sink) {
  static constexpr auto kReaders = readers_of(std::type_identity<Record>{});
  std::int64_t previous_ns = 0;
  for (FieldReader records{payload, previous_ns}; !records.done();) {
    const std::uint64_t index = records.number() - 1;
    FieldReader fields{records.text(), previous_ns};
    if (index < kReaders.size()) kReaders[index](fields, sink);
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
