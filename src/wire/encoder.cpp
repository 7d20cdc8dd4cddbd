#include "wire/encoder.h"

#include "base/varint.h"
#include "wire/crc32.h"

namespace stoker::wire {
namespace {

void put_u32(std::string& out, std::uint32_t value) {
  for (unsigned shift = 0; shift < 32; shift += 8) out += static_cast<char>(value >> shift);
}

std::uint64_t zigzag(std::int64_t value) {
  const std::uint64_t doubled = static_cast<std::uint64_t>(value) << 1U;
  return value < 0 ? ~doubled : doubled;
}

struct FieldWriter {
  std::string* out;
  std::int64_t* previous_begin_ns;

  template <typename... Numbers>
  void numbers(Numbers... values) const {
    (put_varint(*out, static_cast<std::uint64_t>(values)), ...);
  }

  RecordType operator()(const Process& process) const {
    numbers(process.pid, zigzag(process.clock_offset_ns));
    put_sized(*out, process.host);
    return RecordType::kProcess;
  }
  RecordType operator()(const Attribute& attribute) const {
    numbers(attribute.scope, attribute.id);
    put_sized(*out, attribute.key);
    put_sized(*out, attribute.value);
    return RecordType::kAttribute;
  }
  RecordType operator()(const Phase& phase) const {
    numbers(phase.type, phase.flags, phase.thread, zigzag(phase.begin_ns - *previous_begin_ns),
            phase.duration_ns, phase.cpu_ns, phase.subject, phase.site, phase.quantity);
    *previous_begin_ns = phase.begin_ns;
    return RecordType::kPhase;
  }
  RecordType operator()(const WorkerCpu& sample) const {
    numbers(sample.loader, sample.cpu_ns, sample.wall_ns);
    return RecordType::kWorkerCpu;
  }
  RecordType operator()(const Dropped& dropped) const {
    numbers(dropped.count);
    return RecordType::kDropped;
  }
  RecordType operator()(const End& /*end*/) const { return RecordType::kEnd; }
};

}  // namespace

std::string file_header() {
  std::string header{kFileMagic};
  put_u32(header, kFormatVersion);
  return header;
}

void ChunkEncoder::add(const Record& record) {
  fields_.clear();
  const RecordType type = std::visit(FieldWriter{&fields_, &previous_begin_ns_}, record);
  put_varint(payload_, static_cast<std::uint64_t>(type));
  put_sized(payload_, fields_);
}

std::string ChunkEncoder::take_chunk() {
  if (payload_.empty()) return {};
  std::string chunk{kChunkMagic};
  put_u32(chunk, static_cast<std::uint32_t>(payload_.size()));
  put_u32(chunk, crc32(payload_));
  chunk += payload_;
  payload_.clear();
  previous_begin_ns_ = 0;
  return chunk;
}

}  // namespace stoker::wire
