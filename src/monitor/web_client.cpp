#include "monitor/web_client.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include "base/file_descriptor.h"
#include "base/text.h"

namespace stoker::monitor {

bool is_web_address(std::string_view url) {
  return is_one_of(ascii_lower(before(url, "://")), {"http", "https"}) &&
         !after(url, "://").empty();
}

std::string shown_address(std::string_view url) {
  const std::string_view host = before(before(after(url, "://"), "/"), "?");
  return fmt::format("{}://{}", before(url, "://"), host.substr(host.rfind('@') + 1));
}

launch::Reply fetch(const std::string& url,
                    std::vector<std::pair<std::string, std::string>> options) {
  options.emplace_back("url", url);
  std::string settings;
  for (const auto& [name, value] : options) {
    if (value.empty()) {
      settings += name + "\n";
      continue;
    }
    settings += name + " = \"";
    for (const char c : value) {
      if (c == '"' || c == '\\' || c == '\n') settings += '\\';
      settings += c == '\n' ? 'n' : c;
    }
    settings += "\"\n";
  }
  const FileDescriptor file{memfd_create("curl", MFD_CLOEXEC)};
  write_all(file.get(), settings);
  return launch::ask({"curl", "--disable", "--silent", "--show-error", "--globoff", "--proto",
                      "=http,https", "--connect-timeout", "10", "--config",
                      fmt::format("/proc/{}/fd/{}", getpid(), file.get())});
}

}  // namespace stoker::monitor
