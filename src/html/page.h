#pragma once

#include <map>
#include <string>
#include <string_view>

#include "report/json_values.h"

namespace stoker::html {

/// One HTML file that needs no network, and is allowed none.
struct Page {
  std::string_view app;  ///< Its folder under web/, which has a main.js.
  std::string title;
  report::Json data;
  std::map<std::string, std::string> attachments;  ///< By id; bytes that it unpacks when needed.
  bool served = false;                             ///< It may ask the server that sent it.
};

std::string render(const Page& page);

std::string gzip(std::string_view bytes);

}  // namespace stoker::html
