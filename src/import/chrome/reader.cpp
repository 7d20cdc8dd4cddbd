#include "import/chrome/reader.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <string>

#include "base/parallel.h"
#include "import/chrome/json_text.h"

namespace stoker::import {
namespace {

// Decompressing and handing over are each serial, which leaves no work for more than these.
constexpr std::size_t kMaxUsefulThreads = 4;

struct Batch {
  std::size_t number = 0;
  std::string buffer;  // One spare byte, the text, and padding.
  std::size_t size = 0;
  bool ends_at_comma = false;

  [[nodiscard]] std::string_view text() const { return {buffer.data() + 1, size}; }

  /// Parses the text as an array, by borrowing the byte before it and its final comma.
  bool parse(EventParser& parser) {
    if (!ends_at_comma) return false;
    buffer[0] = '[';
    buffer[size] = ']';
    const bool sound = parser.parse_list({buffer.data(), size + 1});
    buffer[size] = ',';
    return sound;
  }
};

class Pipeline {
 public:
  Pipeline(ByteStream& stream, Document& document, std::size_t batch_bytes)
      : stream_(&stream), document_(&document), batch_bytes_(batch_bytes) {}

  void work() {
    try {
      Batch batch;
      EventParser parser;
      while (fill(batch)) {
        const bool parsed = batch.parse(parser);
        std::unique_lock lock{order_mutex_};
        turn_.wait(lock, [&] { return handed_over_ == batch.number || failed_; });
        if (failed_) return;
        if (!parsed || !document_->feed_parsed(parser.events())) document_->feed(batch.text());
        ++handed_over_;
        lock.unlock();
        turn_.notify_all();
      }
    } catch (...) {
      {
        const std::scoped_lock lock{order_mutex_};
        failed_ = true;
      }
      turn_.notify_all();
      throw;
    }
  }

 private:
  bool fill(Batch& batch) {
    const std::scoped_lock lock{stream_mutex_};
    const std::size_t room = 1 + rest_.size() + batch_bytes_ + EventParser::kPadding;
    if (batch.buffer.size() < room) batch.buffer.resize(room + (room / 8));
    char* const text = batch.buffer.data() + 1;
    std::ranges::copy(rest_, text);
    const std::size_t fresh = stream_->read({text + rest_.size(), batch_bytes_});
    const std::string_view all{text, rest_.size() + fresh};
    if (all.empty()) return false;

    const std::optional<std::size_t> comma = last_comma_between_objects(all);
    batch.number = filled_++;
    batch.ends_at_comma = comma.has_value();
    batch.size = comma ? *comma + 1 : all.size();
    rest_ = all.substr(batch.size);
    return true;
  }

  ByteStream* stream_;
  Document* document_;
  std::size_t batch_bytes_;

  std::mutex stream_mutex_;  // Guards the stream and the next two.
  std::string rest_;
  std::size_t filled_ = 0;

  std::mutex order_mutex_;  // Guards the document and the next two.
  std::size_t handed_over_ = 0;
  bool failed_ = false;
  std::condition_variable turn_;
};

}  // namespace

DocumentReport read_trace_events(ByteStream& stream, EventSink& sink, const ReadOptions& options) {
  Document document{stream.name(), sink};
  Pipeline pipeline{stream, document, options.batch_bytes};
  run_on_threads(std::min(options.threads, kMaxUsefulThreads), [&] { pipeline.work(); });
  return document.finish();
}

}  // namespace stoker::import
