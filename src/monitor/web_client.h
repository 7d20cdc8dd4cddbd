#pragma once

// Requests go through curl, which has the machine's certificates and proxies.

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "launch/errand.h"

namespace stoker::monitor {

bool is_web_address(std::string_view url);
/// Without its password, path and query, any of which may be a secret.
std::string shown_address(std::string_view url);

/// `options` are curl's long ones. Neither they nor the URL show among a process's words. Throws
/// `Error` if there is no curl.
launch::Reply fetch(const std::string& url,
                    std::vector<std::pair<std::string, std::string>> options);

}  // namespace stoker::monitor
