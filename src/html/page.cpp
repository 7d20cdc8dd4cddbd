#include "html/page.h"

#include <fmt/format.h>
#include <isa-l/igzip_lib.h>

#include <array>
#include <memory>
#include <stdexcept>
#include <vector>

#include "base/utf8.h"
#include "http/server.h"

namespace stoker::html {
namespace {

struct Asset {
  std::string_view name;
  std::string_view text;
};

constexpr std::array kAssets{
#include <assets.inc>
};

std::string as_text(std::string_view text) {
  std::string safe;
  for (const char c : printable(text))
    safe += c == '<' ? "&lt;" : c == '&' ? "&amp;" : std::string{c};
  return safe;
}

/// With no "<", so that nothing in it can end its element.
std::string as_script(const report::Json& json) {
  std::string safe;
  for (const char c : json.dump(-1, ' ', true, report::Json::error_handler_t::replace)) {
    if (c == '<') {
      safe += "\\u003c";
    } else {
      safe += c;
    }
  }
  return safe;
}

}  // namespace

std::string render(const Page& page) {
  // Modules import each other as "stoker/...", and the import map leads there without a bundler.
  report::Json modules;
  std::string styles;
  for (const Asset& asset : kAssets) {
    if (!asset.name.starts_with("lib/") && !asset.name.starts_with(fmt::format("{}/", page.app)))
      continue;
    if (asset.name.ends_with(".css")) {
      styles.insert(asset.name.starts_with("lib/") ? 0 : styles.size(), asset.text);
    } else {
      modules[fmt::format("stoker/{}", asset.name)] =
          "data:text/javascript;charset=utf-8;base64," + http::base64(std::string{asset.text});
    }
  }
  std::string text = fmt::format(
      R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline' data:; style-src 'unsafe-inline'; img-src data:; connect-src data:{}; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{} - stoker</title>
<style>{}</style>
<script type="importmap">{}</script>
<script type="module">import "stoker/{}/main.js";</script>
</head>
<body>
<noscript>{} The rest of this page needs JavaScript.</noscript>
<script type="application/json" id="data">{}</script>
)",
      page.served ? " 'self'" : "", as_text(page.title), styles, as_script({{"imports", modules}}),
      page.app, as_text(page.title), as_script(page.data));
  for (const auto& [id, bytes] : page.attachments)
    text +=
        fmt::format("<script type=\"text/plain\" id=\"{}\">{}</script>\n", id, http::base64(bytes));
  return text + "</body>\n</html>\n";
}

std::string gzip(std::string_view bytes) {
  std::vector<std::uint8_t> scratch(ISAL_DEF_LVL2_DEFAULT);
  std::string packed(bytes.size() + (bytes.size() / 8) + 1024, '\0');
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_init(stream.get());
  stream->gzip_flag = IGZIP_GZIP;
  stream->level = 2;
  stream->level_buf = scratch.data();
  stream->level_buf_size = static_cast<std::uint32_t>(scratch.size());
  stream->end_of_stream = 1;
  // NOLINTNEXTLINE(*-const-cast): it only reads.
  stream->next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(bytes.data()));
  stream->avail_in = static_cast<std::uint32_t>(bytes.size());
  stream->next_out = reinterpret_cast<std::uint8_t*>(packed.data());
  stream->avail_out = static_cast<std::uint32_t>(packed.size());
  if (packed.size() > UINT32_MAX || isal_deflate(stream.get()) != COMP_OK ||
      stream->internal_state.state != ZSTATE_END)
    throw std::runtime_error{"a rank's timeline is too large to pack; narrow it with --steps"};
  packed.resize(stream->total_out);
  return packed;
}

}  // namespace stoker::html
