#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "monitor/enforcer.h"

namespace stoker::monitor {

/// Carries out what policies decide. Webhooks and commands run on a thread, so that a slow one
/// costs no sample.
class Responder {
 public:
  /// `log` is called from either thread.
  explicit Responder(std::function<void(const std::string&)> log);
  Responder(const Responder&) = delete;
  Responder& operator=(const Responder&) = delete;
  Responder(Responder&&) = delete;
  Responder& operator=(Responder&&) = delete;
  ~Responder();

  void respond(Incident incident);

 private:
  void work();
  void notify(const Incident& incident) const;

  std::function<void(const std::string&)> log_;
  std::mutex mutex_;  // Guards the next two.
  std::deque<Incident> waiting_;
  bool stopping_ = false;
  std::condition_variable changed_;
  std::thread thread_;
};

}  // namespace stoker::monitor
