#include "import/files/byte_stream.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <algorithm>

#include "base/error.h"
#include "base/file_descriptor.h"
#include "import/limits.h"

namespace stoker::import {
namespace {

constexpr std::size_t kHeadBytes = 4096;
constexpr std::size_t kInputBlockBytes = std::size_t{64} << 10U;
constexpr std::string_view kGzipMagic = "\x1f\x8b";
constexpr std::string_view kZstdMagic = "\x28\xb5\x2f\xfd";
// Parallel zstd begins with a frame that holds no content.
constexpr std::string_view kZstdSkippableMagic = "\x50\x2a\x4d\x18";

[[noreturn]] void cannot_read(const std::string& name, int code) {
  if (code == ENOENT) {
    throw Error{name + " does not exist",
                "Check the path, or record a job with: stoker run -- python train.py"};
  }
  throw Error{fmt::format("cannot read {}: {}", name, errno_text(code)),
              "Check the path and its permissions."};
}

}  // namespace

class ByteStream::Input {
 public:
  Input(std::string name, FileDescriptor file, std::string bytes)
      : name_(std::move(name)),
        file_(std::move(file)),
        block_(std::move(bytes)),
        total_(block_.size()) {}

  /// The bytes not yet consumed: at least `wanted`, unless the file ends first.
  std::span<char> available(std::size_t wanted = 1) {
    if (block_.size() - used_ < wanted && file_) {
      block_.erase(0, std::exchange(used_, 0));
      const std::size_t kept = block_.size();
      block_.resize(kInputBlockBytes);
      block_.resize(kept + read_file(std::span{block_}.subspan(kept)));
    }
    return std::span{block_}.subspan(used_);
  }
  void consume(std::size_t count) { used_ += count; }

  bool starts_with(std::string_view magic) {
    const std::span<char> bytes = available(magic.size());
    return std::string_view{bytes.data(), bytes.size()}.starts_with(magic);
  }

  std::size_t read(std::span<char> out) {
    const std::size_t buffered = block_.copy(out.data(), out.size(), used_);
    used_ += buffered;
    return buffered + read_file(out.subspan(buffered));
  }

  [[nodiscard]] std::uint64_t total() const { return total_; }

 private:
  std::size_t read_file(std::span<char> out) {
    std::size_t filled = 0;
    while (file_ && filled < out.size()) {
      const ssize_t count = ::read(file_.get(), out.data() + filled, out.size() - filled);
      if (count < 0 && errno != EINTR) cannot_read(name_, errno);
      if (count == 0) file_.close();
      if (count > 0) filled += static_cast<std::size_t>(count);
    }
    total_ += filled;
    return filled;
  }

  std::string name_;
  FileDescriptor file_;
  std::string block_;
  std::size_t used_ = 0;
  std::uint64_t total_;
};

class Codec {
 public:
  Codec() = default;
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  Codec(Codec&&) = delete;
  Codec& operator=(Codec&&) = delete;
  virtual ~Codec() = default;

  virtual std::size_t decode(ByteStream::Input& input, std::span<char> out) = 0;
  [[nodiscard]] bool broken() const { return broken_; }

 protected:
  void set_broken() { broken_ = true; }

 private:
  bool broken_ = false;
};

namespace {

class Gzip final : public Codec {
 public:
  Gzip() {
    isal_inflate_init(&state_);
    state_.crc_flag = ISAL_GZIP;
  }

  std::size_t decode(ByteStream::Input& input, std::span<char> out) override {
    state_.next_out = reinterpret_cast<std::uint8_t*>(out.data());
    state_.avail_out = static_cast<std::uint32_t>(out.size());
    while (state_.avail_out > 0 && !broken()) {
      if (state_.block_state == ISAL_BLOCK_FINISH) {
        if (!input.starts_with(kGzipMagic)) break;
        isal_inflate_reset(&state_);  // pigz and `cat` make files of several members.
        state_.crc_flag = ISAL_GZIP;
      }
      const std::span<char> in = input.available();
      const std::uint32_t room = state_.avail_out;
      state_.next_in = reinterpret_cast<std::uint8_t*>(in.data());
      state_.avail_in = static_cast<std::uint32_t>(in.size());
      const int status = isal_inflate(&state_);
      input.consume(in.size() - state_.avail_in);
      const bool stuck = state_.avail_in == in.size() && state_.avail_out == room &&
                         state_.block_state != ISAL_BLOCK_FINISH;
      if (status < 0 || stuck) set_broken();
    }
    return out.size() - state_.avail_out;
  }

 private:
  inflate_state state_{};
};

class Zstd final : public Codec {
 public:
  std::size_t decode(ByteStream::Input& input, std::span<char> out) override {
    ZSTD_outBuffer target{out.data(), out.size(), 0};
    while (target.pos < target.size && !broken()) {
      const std::span<char> in = input.available();
      if (in.empty() && between_frames_) break;
      ZSTD_inBuffer source{in.data(), in.size(), 0};
      const std::size_t filled = target.pos;
      const std::size_t status = ZSTD_decompressStream(context_.get(), &target, &source);
      input.consume(source.pos);
      between_frames_ = status == 0;
      if (ZSTD_isError(status) != 0 || (in.empty() && target.pos == filled && !between_frames_)) {
        set_broken();
      }
    }
    return target.pos;
  }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  bool between_frames_ = true;
};

}  // namespace

ByteStream::ByteStream(const std::filesystem::path& path) : name_(path.string()) {
  FileDescriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  if (!file) cannot_read(name_, errno);
  input_ = std::make_unique<Input>(name_, std::move(file), "");
  start();
}

ByteStream::ByteStream(std::string name, std::string bytes)
    : name_(std::move(name)),
      input_(std::make_unique<Input>(name_, FileDescriptor{}, std::move(bytes))) {
  start();
}

ByteStream::~ByteStream() = default;

void ByteStream::start() {
  if (input_->starts_with(kGzipMagic)) {
    codec_ = std::make_unique<Gzip>();
  } else if (input_->starts_with(kZstdMagic) || input_->starts_with(kZstdSkippableMagic)) {
    codec_ = std::make_unique<Zstd>();
  }
  std::string head(kHeadBytes, '\0');
  head.resize(read(head));
  head_ = std::move(head);
  bytes_out_ = 0;
}

bool ByteStream::compressed() const { return codec_ != nullptr; }
bool ByteStream::broken() const { return codec_ && codec_->broken(); }

std::size_t ByteStream::read(std::span<char> out) {
  std::size_t filled = head_.copy(out.data(), out.size(), head_used_);
  head_used_ += filled;
  filled +=
      codec_ ? codec_->decode(*input_, out.subspan(filled)) : input_->read(out.subspan(filled));
  bytes_out_ += filled;

  if (bytes_out_ > kMaxDecompressedBytes) {
    throw Error{fmt::format("{} holds more than {} GiB", name_, kMaxDecompressedBytes >> 30U),
                "Profile fewer steps."};
  }
  if (bytes_out_ > kRatioJudgedFromBytes && bytes_out_ / kMaxCompressionRatio > input_->total()) {
    throw Error{fmt::format("{} decompresses to more than {} times its size, which no trace does",
                            name_, kMaxCompressionRatio),
                "If it is a trace, decompress it first."};
  }
  return filled;
}

}  // namespace stoker::import
