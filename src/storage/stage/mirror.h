#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "storage/stage/copier.h"
#include "storage/stage/staging.h"

namespace stoker::storage {

/// Makes one folder hold what another does.
class Mirror {
 public:
  /// Works out what is missing, and notes that in `staging`. Throws `Error` if there is no room.
  Mirror(const StageRequest& request, const Listing& source, int destination, Journal& journal,
         Pacer& pacer, Staging& staging);

  void run();
  /// May be called while it runs.
  void count(Staging& staging) const;
  /// Once it has run.
  void conclude(Staging& staging);

 private:
  struct Task {
    enum class Need : std::uint8_t { kCopy, kReplace, kCompare, kNothing };
    const Entry* file;
    Need need;
  };

  [[nodiscard]] const Entry* there(const std::string& path) const;
  [[nodiscard]] bool is_blocked(const Entry& entry) const;
  void make_folders();
  void make_link(const Entry& link);
  void each_task(const std::function<void(Task&, Buffer& buffer)>& work);
  void carry_out(Task& task, Buffer& buffer);
  void verify(Task& task, Buffer& buffer);
  void tidy();
  void fail(const std::string& path, int code);

  const StageRequest* request_;
  const Listing* source_;
  int destination_;
  Journal* journal_;
  Pacer* pacer_;
  Copier copier_;
  std::vector<Entry> there_;  // By path.
  std::vector<Task> tasks_;
  std::vector<std::string> blocked_;  // Folders that could not be made.
  std::size_t leaving_links_ = 0;
  std::size_t left_over_ = 0;  // Files of earlier runs that have left the source.
  std::atomic<std::size_t> copied_{0};
  std::atomic<std::size_t> skipped_{0};
  std::atomic<std::size_t> verified_{0};
  std::atomic<std::size_t> mended_{0};
  std::atomic<bool> is_full_{false};
  std::mutex mutex_;  // Guards the next.
  std::vector<Problem> problems_;
};

}  // namespace stoker::storage
