#pragma once

// A copy-on-write view of the file system.
//
// The layer holds a tree that mirrors the real one. A folder is in it only once something below has
// changed, and then it lists all of its entries: those that are untouched as "stand-ins", symbolic
// links to the real thing. So a listing needs no merging, and removing or renaming a real file only
// removes or renames its stand-in.

#include <algorithm>
#include <array>
#include <climits>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace stoker::sandbox {

/// The layer's folder, then ":" and each folder that is shared with the real file system.
inline constexpr const char* kLayerVariable = "STOKER_LAYER";

/// A path on the stack. One that grows too long ends up as one that the kernel refuses.
class Path {
 public:
  Path() { text_[0] = '\0'; }
  explicit Path(std::string_view text) : Path() { append(text); }

  Path& append(std::string_view more) {
    const std::size_t count = std::min(more.size(), text_.size() - 1 - size_);
    std::memmove(&text_[size_], more.data(), count);
    return cut(size_ + count);
  }

  Path& cut(std::size_t size) {
    text_[size_ = size] = '\0';
    return *this;
  }

  Path& assign(std::string_view text) { return cut(0).append(text); }

  /// False, leaving it empty, if `link` is no symbolic link.
  bool read_link(const char* link);

  [[nodiscard]] std::string_view view() const { return {text_.data(), size_}; }
  [[nodiscard]] const char* c_str() const { return text_.data(); }
  [[nodiscard]] char* data() { return text_.data(); }

 private:
  std::array<char, PATH_MAX + 1> text_;
  std::size_t size_ = 0;
};

/// What is about to be done with a path.
enum class Use : std::uint8_t {
  kRead,
  kChange,   ///< The file's content or attributes; it is copied first.
  kReplace,  ///< All of its content, so it need not be copied.
  kEntry,    ///< Its name is made or removed.
  kMove,
};

/// The path to hand to the C library in place of the job's.
class Mapped {
 public:
  /// `follow` says whether a symbolic link at the path's end is followed.
  Mapped(int folder, const char* path, Use use, bool follow = true);
  Mapped(const Mapped&) = delete;
  Mapped& operator=(const Mapped&) = delete;
  Mapped(Mapped&&) = delete;
  Mapped& operator=(Mapped&&) = delete;
  ~Mapped() = default;

  // NOLINTNEXTLINE(*-explicit-constructor): it stands where the job's path stood.
  operator const char*() const { return result_; }

  /// The path as the job knows it, without links.
  [[nodiscard]] std::string_view seen() const { return seen_.view(); }

 private:
  Path seen_;
  Path actual_;
  const char* result_;
};

/// Empty outside a trial.
std::string_view layer_setting();

/// An actual path as the job knows it.
std::string_view as_seen(std::string_view actual);

}  // namespace stoker::sandbox
