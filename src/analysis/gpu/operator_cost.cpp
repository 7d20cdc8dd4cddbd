#include "analysis/gpu/operator_cost.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>
#include <span>
#include <vector>

#include "base/text.h"
#include "model/element_type.h"

namespace stoker::analysis {
namespace {

using Json = nlohmann::json;
using Shape = std::vector<double>;

// The operators modelled here have a few short shapes. Longer text is not parsed.
constexpr std::size_t kMaxInputBytes = 4096;

double product(std::span<const double> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), 1.0, std::multiplies{});
}

/// An operator's arguments. Asking for one that is not there, or not of that form, throws.
class Arguments {
 public:
  explicit Arguments(const OperatorInputs& inputs)
      : dims_(Json::parse(inputs.dims)),
        types_(Json::parse(inputs.types, nullptr, false)),
        values_(Json::parse(inputs.values, nullptr, false)) {}

  [[nodiscard]] Shape shape(std::size_t index) const { return dims_.at(index).get<Shape>(); }
  [[nodiscard]] double elements(std::size_t index) const { return product(shape(index)); }
  [[nodiscard]] std::string type(std::size_t index) const {
    return types_.is_array() ? types_.at(index).get<std::string>() : "";
  }
  /// Kineto writes each value as text: "[2, 2]", "True".
  [[nodiscard]] std::string value(std::size_t index) const {
    return values_.at(index).get<std::string>();
  }
  [[nodiscard]] Shape numbers(std::size_t index) const {
    return Json::parse(value(index)).get<Shape>();
  }

  [[nodiscard]] std::string shapes() const {
    std::string text;
    for (const Json& dims : dims_) {
      if (!dims.empty()) text += (text.empty() ? "" : " ") + dims.dump();
    }
    return text;
  }

 private:
  Json dims_;
  Json types_;
  Json values_;
};

struct Work {
  double flops;
  double elements;    // Read and written.
  std::size_t typed;  // The argument whose type they have.
};

/// [batch,] m x k times [batch,] k x n, as the arguments from `first` on.
Work matrix_product(const Arguments& args, std::size_t first) {
  const Shape left = args.shape(first);
  const double output =
      product(left) / left.at(left.size() - 1) * args.shape(first + 1).at(left.size() - 1);
  return {2 * output * left.back(),
          product(left) + args.elements(first + 1) + output + (first > 0 ? args.elements(0) : 0),
          first};
}

/// (input, weight, bias, stride, padding, dilation, transposed, output_padding, groups)
Work convolution(const Arguments& args) {
  const Shape input = args.shape(0);
  const Shape weight = args.shape(1);
  const bool transposed = args.value(6) == "True";
  double output =
      input.at(0) * (transposed ? weight.at(1) * std::stod(args.value(8)) : weight.at(0));
  for (std::size_t axis = 2; axis < input.size(); ++axis) {
    const auto setting = [&](std::size_t index) {
      const Shape values = args.numbers(index);
      return values.at(values.size() == 1 ? 0 : axis - 2);
    };
    const double reach = (setting(5) * (weight.at(axis) - 1)) + 1 - (2 * setting(4));
    output *= transposed ? ((input[axis] - 1) * setting(3)) + reach + setting(7)
                         : std::floor((input[axis] - reach) / setting(3)) + 1;
  }
  return {2 * (transposed ? product(input) : output) * product(weight) / weight.at(0),
          product(input) + product(weight) + output, 0};
}

/// (grad_output, input, weight, bias_sizes, stride, padding, dilation, transposed, output_padding,
/// groups, output_mask). The gradients of the input and of the weight each cost a forward.
Work convolution_backward(const Arguments& args) {
  const std::string mask = args.value(10);
  const double of_input = mask.starts_with("[True") ? 1 : 0;
  const double of_weight = after(mask, ", ").starts_with("True") ? 1 : 0;
  const double forward =
      2 * args.elements(args.value(7) == "True" ? 1 : 0) * args.elements(2) / args.shape(2).at(0);
  return {forward * (of_input + of_weight),
          args.elements(0) + ((args.elements(1) + args.elements(2)) * (of_input + of_weight)), 1};
}

/// (query, key, value, ...), each [batch, heads, length, width]. A causal mask halves the work.
Work attention(const Arguments& args, std::size_t causal_argument) {
  const Shape query = args.shape(0);
  const double output = product(query) / query.at(3) * args.shape(2).at(3);
  const double masked = args.value(causal_argument) == "True" ? 0.5 : 1;
  return {2 * masked * args.shape(1).at(2) * (product(query) + output),
          product(query) + args.elements(1) + args.elements(2) + output, 0};
}

Work element_wise(const Arguments& args, std::size_t operands) {
  double output = 0;
  double read = 0;
  for (std::size_t i = 0; i < operands; ++i) {
    output = std::max(output, args.elements(i));
    read += args.elements(i);
  }
  return {output, read + output, 0};
}

using Model = Work (*)(const Arguments&);

Model model_of(std::string_view name) {
  if (!name.starts_with("aten::")) return nullptr;
  name = after(name, "aten::");
  if (is_one_of(name, {"mm", "bmm"}))
    return [](const Arguments& args) { return matrix_product(args, 0); };
  if (is_one_of(name, {"addmm", "baddbmm"}))
    return [](const Arguments& args) { return matrix_product(args, 1); };
  if (name == "convolution") return convolution;
  if (name == "convolution_backward") return convolution_backward;
  if (name == "_scaled_dot_product_flash_attention")
    return [](const Arguments& args) { return attention(args, 4); };
  if (is_one_of(name, {"_scaled_dot_product_efficient_attention",
                       "_scaled_dot_product_cudnn_attention"})) {
    return [](const Arguments& args) { return attention(args, 6); };
  }
  if (name.ends_with('_')) name.remove_suffix(1);
  if (is_one_of(name, {"add", "sub", "mul", "div", "threshold_backward", "gelu_backward",
                       "silu_backward"})) {
    return [](const Arguments& args) { return element_wise(args, 2); };
  }
  if (is_one_of(name,
                {"relu", "gelu", "silu", "sigmoid", "tanh", "neg", "exp", "sqrt", "_softmax"})) {
    return [](const Arguments& args) { return element_wise(args, 1); };
  }
  return nullptr;
}

std::optional<std::string_view> precision_of_type(std::string_view type) {
  if (type == "float") return "fp32";
  if (type == "double") return "fp64";
  if (type == "c10::Half") return "fp16";
  if (type == "c10::BFloat16") return "bf16";
  return contains(type, "Float8") ? std::optional<std::string_view>{"fp8"} : std::nullopt;
}

}  // namespace

bool has_cost_model(std::string_view name) { return model_of(name) != nullptr; }

std::optional<OperatorCost> cost_of(std::string_view name, const OperatorInputs& inputs) {
  const Model model = model_of(name);
  if (model == nullptr ||
      std::max({inputs.dims.size(), inputs.types.size(), inputs.values.size()}) > kMaxInputBytes)
    return std::nullopt;
  try {
    const Arguments args{inputs};
    const Work work = model(args);
    if (!std::isfinite(work.flops + work.elements) || work.flops <= 0 || work.elements <= 0)
      return std::nullopt;
    const std::string type = args.type(work.typed);
    OperatorCost cost{
        .flops = work.flops, .precision = precision_of_type(type), .shapes = args.shapes()};
    if (const std::optional<int> size = element_bytes(type)) cost.bytes = work.elements * *size;
    return cost;
  } catch (const Json::exception&) {
    return std::nullopt;
  } catch (const std::logic_error&) {  // An index or a number that is not there.
    return std::nullopt;
  }
}

}  // namespace stoker::analysis
