#include "http/server.h"

#include <httplib.h>

#include "base/error.h"
#include "base/text.h"

namespace stoker::http {
namespace {

constexpr std::size_t kThreads = 2;
constexpr std::size_t kMostThreads = 64;
constexpr std::size_t kMostWaiting = 256;
// For all of a request to arrive, so that a client that trickles holds no thread for longer.
constexpr time_t kRequestSeconds = 5;
constexpr time_t kWriteSeconds = 10;

/// "::1" of "[::1]:80".
std::string host_in(std::string_view header) {
  return ascii_lower(header.starts_with('[') ? before(header.substr(1), "]") : before(header, ":"));
}

bool equal_in_constant_time(std::string_view given, std::string_view secret) {
  unsigned difference = given.size() == secret.size() ? 0 : 1;
  for (std::size_t i = 0; i < given.size(); ++i)
    difference |= static_cast<unsigned char>(given[i] ^ secret[i % secret.size()]);
  return difference == 0;
}

Response answer(const httplib::Request& request, const std::string& token, const Handler& handler) {
  if (token.empty() && !Address{host_in(request.get_header_value("Host"))}.is_loopback())
    return {.status = 403, .body = "This server answers only as localhost.\n"};
  if (!token.empty() && !equal_in_constant_time(request.get_param_value("token"), token) &&
      !equal_in_constant_time(request.get_header_value("Authorization"), "Bearer " + token))
    return {.status = 401, .body = "Send the token as a bearer token, or add ?token=\n"};
  if (request.method != "GET" && request.method != "HEAD")
    return {.status = 405, .body = "Only GET is answered.\n"};
  try {
    return handler({request.path, {request.params.begin(), request.params.end()}});
  } catch (const Error& error) {
    return {.status = 400, .body = std::string{error.what()} + "\n" + error.next_action() + "\n"};
  } catch (const std::exception& error) {
    return {.status = 500, .body = std::string{error.what()} + "\n"};
  }
}

}  // namespace

bool Address::is_loopback() const {
  in_addr four{};
  return host == "localhost" || host == "::1" ||
         (inet_pton(AF_INET, host.c_str(), &four) == 1 && ntohl(four.s_addr) >> 24U == 127);
}

class Server::Listener : public httplib::Server {
  bool process_and_close_socket(socket_t socket) override {
    httplib::detail::SocketStream stream{socket,
                                         kRequestSeconds,
                                         0,
                                         kWriteSeconds,
                                         0,
                                         kRequestSeconds * 1000,
                                         std::chrono::steady_clock::now()};
    bool closed = false;
    const bool answered = process_request(stream, "", 0, "", 0, true, closed, nullptr);
    httplib::detail::shutdown_socket(socket);
    httplib::detail::close_socket(socket);
    return answered;
  }
};

Server::Server(Address address, std::string token, Handler handler)
    : address_(std::move(address)), listener_(std::make_unique<Listener>()) {
  if (token.empty() && !address_.is_loopback()) {
    throw Error{address_.host + " can be reached from other machines, so it needs a token",
                "Set STOKER_TOKEN to a secret of your own, or listen on 127.0.0.1."};
  }
  listener_->new_task_queue = [] {
    return new httplib::ThreadPool{kThreads, kMostThreads, kMostWaiting};
  };
  // The library's default would let a second server take the same port.
  listener_->set_socket_options([](socket_t socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  listener_->set_payload_max_length(0);
  listener_->set_default_headers({{"X-Content-Type-Options", "nosniff"},
                                  {"Referrer-Policy", "no-referrer"},
                                  {"Cache-Control", "no-store"}});
  listener_->set_pre_routing_handler([token = std::move(token), handler = std::move(handler)](
                                         const httplib::Request& request, httplib::Response& out) {
    Response response = answer(request, token, handler);
    out.status = response.status;
    out.set_content(std::move(response.body), response.type);
    return httplib::Server::HandlerResponse::Handled;
  });

  const std::string wanted = url();
  if (address_.port == 0) {
    address_.port = listener_->bind_to_any_port(address_.host);
  } else if (!listener_->bind_to_port(address_.host, address_.port)) {
    address_.port = -1;
  }
  if (address_.port < 0) {
    throw Error{"cannot listen at " + wanted,
                "Check that the address is this machine's, or choose a port that is free."};
  }
  thread_ = std::thread{[this] { listener_->listen_after_bind(); }};
  listener_->wait_until_ready();
}

Server::~Server() {
  listener_->stop();
  thread_.join();
}

std::string Server::url() const {
  const std::string host = contains(address_.host, ":") ? "[" + address_.host + "]" : address_.host;
  return "http://" + host + ":" + std::to_string(address_.port) + "/";
}

std::string base64(const std::string& bytes) { return httplib::detail::base64_encode(bytes); }

}  // namespace stoker::http
