#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <thread>

namespace stoker::http {

struct Address {
  std::string host = "127.0.0.1";
  int port = 0;  ///< Zero for any that is free.

  [[nodiscard]] bool is_loopback() const;
};

struct Request {
  std::string path;
  std::map<std::string, std::string> query;
};

struct Response {
  int status = 200;
  std::string type = "text/plain; charset=utf-8";
  std::string body;
};

inline constexpr const char* kHtmlType = "text/html; charset=utf-8";

/// Called from several threads at once. An `Error` that it throws is the client's fault.
using Handler = std::function<Response(const Request&)>;

/// Answers GET, one request a connection, from threads of its own until it is destroyed.
///
/// Without a token it answers only requests whose Host header names loopback, so that no web page
/// can reach it under a name of its own. With one, it answers only those that bring the token: as
/// "Authorization: Bearer", or as "?token=".
class Server {
 public:
  /// Throws `Error` if it cannot listen there, or the address needs a token and has none.
  Server(Address address, std::string token, Handler handler);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  Server(Server&&) = delete;
  Server& operator=(Server&&) = delete;
  ~Server();

  [[nodiscard]] std::string url() const;

 private:
  class Listener;

  Address address_;
  std::unique_ptr<Listener> listener_;
  std::thread thread_;
};

std::string base64(const std::string& bytes);

}  // namespace stoker::http
