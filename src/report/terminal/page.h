#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "analysis/run.h"
#include "report/spelling.h"
#include "report/terminal/text_layout.h"

namespace stoker::report {

/// Headings and labelled paragraphs, no wider than is easy to read.
class Page {
 public:
  static constexpr std::size_t kWidest = 100;

  explicit Page(Style style) : style_(style) { style_.width = std::min(style_.width, kWidest); }
  Page(const analysis::AnalysedRun& run, Style style) : Page(style) {
    if (run.source.job) directory_ = run.source.job->directory;
  }

  [[nodiscard]] std::string lead(std::string_view label) const {
    return "   " + style_.dim(fmt::format("{:<10}", label));
  }
  [[nodiscard]] std::string spell(const diagnose::Sentence& sentence) const {
    return spell_sentence(sentence, directory_);
  }

  void line(std::string_view label, std::string_view words) {
    text_ += paragraph(lead(label), words, style_.width);
  }
  void heading(std::string_view words) {
    std::string lines = paragraph("", words, style_.width);
    lines.pop_back();
    text_ += style_.bold(lines) + "\n";
  }
  void add(std::string_view text) { text_ += text; }

  [[nodiscard]] const Style& style() const { return style_; }

  std::string take() { return std::move(text_); }

 protected:
  Style style_;
  std::string directory_;
  std::string text_;
};

}  // namespace stoker::report
