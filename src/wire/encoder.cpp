#include "wire/encoder.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/varint.h"
#include "wire/crc32.h"

namespace stoker::wire {
namespace {

// The most that one damaged byte costs.
constexpr std::size_t kFullChunkBytes = std::size_t{1} << 20U;

void put_u32(std::string& out, std::uint32_t value) {
  for (unsigned shift = 0; shift < 32; shift += 8) out += static_cast<char>(value >> shift);
}

std::uint64_t zigzag(std::int64_t value) {
  const std::uint64_t doubled = static_cast<std::uint64_t>(value) << 1U;
  return value < 0 ? ~doubled : doubled;
}

struct FieldWriter {
  std::string* out;
  std::int64_t* previous_ns;

  void numbers(auto... values) const {
    (put_varint(*out, static_cast<std::uint64_t>(values)), ...);
  }
  void lengths(auto... values) const { numbers(std::max<std::int64_t>(values, 0)...); }
  void offset(std::int64_t value) const { numbers(zigzag(value)); }
  void time(std::int64_t at_ns) const { offset(at_ns - std::exchange(*previous_ns, at_ns)); }
  void texts(const auto&... values) const { (put_sized(*out, values), ...); }
  // With its bytes reversed a round number is a small one.
  void real(double value) const { numbers(__builtin_bswap64(std::bit_cast<std::uint64_t>(value))); }
  void counts(const std::map<std::uint32_t, std::uint32_t>& values) const {
    numbers(values.size());
    std::uint32_t previous = 0;
    for (const auto& [key, count] : values) numbers(key - std::exchange(previous, key), count);
  }
};

}  // namespace

std::string file_header() {
  std::string header{kFileMagic};
  put_u32(header, kFormatVersion);
  return header;
}

void ChunkEncoder::add(const Record& record) {
  fields_.clear();
  const FieldWriter writer{&fields_, &previous_ns_};
  std::visit([&](const auto& one) { one.fields(one, writer); }, record);
  put_varint(payload_, record.index() + 1);
  put_sized(payload_, fields_);
  if (payload_.size() >= kFullChunkBytes) end_chunk();
}

void ChunkEncoder::end_chunk() {
  if (payload_.empty()) return;
  chunks_ += kChunkMagic;
  put_u32(chunks_, static_cast<std::uint32_t>(payload_.size()));
  put_u32(chunks_, crc32(payload_));
  chunks_ += payload_;
  payload_.clear();
  previous_ns_ = 0;
}

std::string ChunkEncoder::take_chunks() {
  end_chunk();
  return std::exchange(chunks_, {});
}

}  // namespace stoker::wire
