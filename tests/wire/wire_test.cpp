#include "base/error.h"
#include "support/testing.h"
#include "wire/crc32.h"
#include "wire/decoder.h"
#include "wire/encoder.h"

namespace stoker::testing {
namespace {

using wire::Record;

std::string chunk_of(const std::vector<Record>& records) {
  wire::ChunkEncoder encoder;
  for (const Record& record : records) encoder.add(record);
  return encoder.take_chunks();
}

struct Decoded {
  std::vector<Record> records;
  std::size_t damaged = 0;
};

Decoded decode(std::string_view bytes, std::size_t piece = 1000) {
  Decoded decoded;
  const wire::RecordSink sink = [&](const Record& record) { decoded.records.push_back(record); };
  wire::Decoder decoder{"file"};
  for (std::size_t at = 0; at < bytes.size(); at += piece)
    decoder.feed(bytes.substr(at, piece), sink);
  decoder.finish(sink);
  decoded.damaged = decoder.damaged_stretches();
  return decoded;
}

std::vector<Record> one_of_each() {
  return {
      wire::Process{42, -5, "node"},
      wire::Attribute{wire::Scope::kSite, 3, "file", "train.py"},
      wire::Phase{wire::PhaseType::kGc, 1, 7, 1'000'000'000'000, 20, 10, 4, 3, 99},
      wire::Phase{.begin_ns = 5},
      wire::WorkerCpu{1, 2, 3},
      wire::Dropped{8},
      wire::Name{1, "gemm"},
      wire::Range{1, 2, 3, 4},
      wire::Call{1, 2, 3, 4, 5},
      wire::GpuWork{
          wire::WorkType::kKernel, 1, 2, 3, 4, 5, 6, 7, 0, {8, 9, 10}, {11, 12, 13}, 14, 15, 16},
      wire::GpuWork{.type = wire::WorkType::kCopy, .bytes = 1ULL << 40U},
      wire::GpuSync{1, 2, 3, 4, 5, 6},
      wire::Allocation{1, 2, 3, -4},
      wire::WindowEdge{wire::Occasion::kEpoch, 2},
      wire::GpuLoss{1, 2, 3},
      wire::Frame{1, 2, 3, 4, 5},
      wire::StackSample{1, 2, 3, 4, 5},
      wire::CallSite{1, 2},
      wire::Series{1, wire::Owner::kGpu, 2, "power", "W", "GPU-1"},
      wire::Reading{1, 2, -0.3},
      wire::Worker{1, 2, 3},
      wire::Stretch{1, 2, 3, {4, 5, 6, 7, 8, 9, 10, 11}, 12, 13, {{1400, 2}, {1403, 1}}},
      wire::End{}};
}

TEST_CASE("the checksum is zlib's") { CHECK(wire::crc32("123456789") == 0xCBF43926U); }

TEST_CASE("records come back as written, in whatever pieces they arrive") {
  const std::string file = wire::file_header() + chunk_of(one_of_each());
  for (const std::size_t piece : {1, 5, 1000}) CHECK(decode(file, piece).records == one_of_each());
}

TEST_CASE("a file cut anywhere gives its whole chunks") {
  const std::string first = wire::file_header() + chunk_of({wire::Dropped{1}});
  const std::string file = first + chunk_of(one_of_each());
  for (std::size_t size = 0; size < file.size(); ++size) {
    const Decoded decoded = decode(file.substr(0, size));
    CHECK(decoded.records.size() == (size < first.size() ? 0 : 1));
    CHECK(decoded.damaged == 0);
  }
}

TEST_CASE("a wrong byte costs its chunk and no other") {
  const std::string before = wire::file_header() + chunk_of({wire::Dropped{1}});
  const std::string middle = chunk_of(one_of_each());
  for (std::size_t at = 0; at < middle.size(); ++at) {
    std::string file = before + middle + chunk_of({wire::Dropped{2}});
    file[before.size() + at] ^= 0x40;
    const Decoded decoded = decode(file, 7);
    CHECK(decoded.records == std::vector<Record>{wire::Dropped{1}, wire::Dropped{2}});
    CHECK(decoded.damaged == 1);
  }
}

TEST_CASE("unknown records and extra fields are passed over") {
  const std::string payload{
      "\x63\x02xy"
      "\x05\x03\x09\x01\x01"};
  std::string file = wire::file_header() + "CHNK";
  for (const std::uint32_t number :
       {static_cast<std::uint32_t>(payload.size()), wire::crc32(payload)}) {
    for (unsigned shift = 0; shift < 32; shift += 8) file += static_cast<char>(number >> shift);
  }
  CHECK(decode(file + payload).records == std::vector<Record>{wire::Dropped{9}});
}

TEST_CASE("other files and later formats are refused") {
  CHECK_THROWS_AS(decode("something else entirely"), Error);
  CHECK_THROWS_AS(decode(std::string{"STOKEREV\x63\0\0\0", 12}), Error);
}

}  // namespace
}  // namespace stoker::testing
