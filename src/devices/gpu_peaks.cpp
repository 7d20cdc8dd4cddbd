#include "devices/gpu_peaks.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <string>

#include "base/text.h"

namespace stoker::devices {
namespace {

struct Model {
  std::string_view word;
  std::string_view variant;  // Another word that has to be there, if any.
  GpuPeaks peaks;
};

// The first that matches holds. GeForce figures are for tensor cores that accumulate in fp32. An
// MI250X appears as two devices, each with half of the card.
constexpr std::array kModels{
    Model{"v100", "", {7.8, 15.7, 0, 125, 0, 900, false}},
    Model{"t4", "", {0.25, 8.1, 0, 65, 0, 320, false}},
    Model{"a10", "", {0.5, 31.2, 62.5, 125, 0, 600}},
    Model{"a100", "40gb", {19.5, 19.5, 156, 312, 0, 1555}},
    Model{"a100", "pcie", {19.5, 19.5, 156, 312, 0, 1935}},
    Model{"a100", "", {19.5, 19.5, 156, 312, 0, 2039}},
    Model{"l4", "", {0.5, 30.3, 60, 121, 242, 300}},
    Model{"l40s", "", {1.4, 91.6, 183, 362, 733, 864}},
    Model{"3090", "", {0.56, 35.6, 35.6, 71, 0, 936}},
    Model{"4090", "", {1.3, 82.6, 82.6, 165, 330, 1008}},
    Model{"h100", "pcie", {51, 51, 378, 756, 1513, 2000}},
    Model{"h100", "", {67, 67, 495, 989, 1979, 3350}},
    Model{"h200", "", {67, 67, 495, 989, 1979, 4800}},
    Model{"b200", "", {37, 75, 1125, 2250, 4500, 7700}},
    Model{"mi250x", "", {47.85, 23.95, 0, 191.5, 0, 1638.5}},
    Model{"mi300x", "", {163, 163, 654, 1307, 2615, 5300}},
};

}  // namespace

std::optional<double> GpuPeaks::flop_per_second(std::string_view precision) const {
  double peak = 0;
  if (precision == "fp64") peak = fp64;
  if (precision == "fp32") peak = fp32;
  if (precision == "tf32") peak = tf32;
  if (precision == "fp16" || precision == "bf16") peak = fp16;
  if (precision == "fp8") peak = fp8;
  return peak > 0 ? std::optional{peak * 1e12} : std::nullopt;
}

std::optional<GpuPeaks> peaks_of(std::string_view name, std::optional<std::int64_t> memory_bytes) {
  std::string words = " " + ascii_lower(name) + " ";
  std::ranges::replace(words, '-', ' ');
  // Some A100s do not name their size.
  constexpr std::int64_t kBetween40And80 = 60'000'000'000;
  if (memory_bytes && *memory_bytes < kBetween40And80) words += "40gb ";

  const auto has = [&](std::string_view word) {
    return word.empty() || contains(words, " " + std::string{word} + " ");
  };
  if (has("mig") || has("nvl") || has("ti") || has("laptop")) return std::nullopt;
  const auto* model =
      std::ranges::find_if(kModels, [&](const Model& m) { return has(m.word) && has(m.variant); });
  return model == kModels.end() ? std::nullopt : std::optional{model->peaks};
}

std::vector<std::string> known_gpus() {
  std::vector<std::string> names;
  for (const Model& model : kModels) {
    if (!model.variant.empty()) continue;
    for (char& letter : names.emplace_back(model.word))
      letter = static_cast<char>(std::toupper(letter));
  }
  return names;
}

}  // namespace stoker::devices
