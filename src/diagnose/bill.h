#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analysis/run.h"

namespace stoker::diagnose {

/// For an hour of one GPU or, in a job without any, of one host.
struct Price {
  double amount = 0;
  std::string currency;  ///< As typed; may be empty.
};

/// From text such as "2.5", "$2.50" or "2,50 EUR". Throws `Error`.
Price parse_price(std::string_view text);

struct Bill {
  Price price;
  bool of_gpus = false;
  double devices = 0;  ///< Of the whole job, whether or not all are in the input.
  Duration time{};     ///< The job's or, of a trace, what it covers.
  double total = 0;
  std::optional<double> idle;      ///< Of the GPUs, in the steps.
  std::optional<double> start_up;  ///< Before the first step.
  std::optional<double> per_million_samples;
  std::optional<double> saved_by_plan;  ///< A prediction.
};

/// `speedup` is the whole plan's.
Bill make_bill(const analysis::AnalysedRun& run, const Price& price, std::optional<double> speedup);

/// Of the GPUs in the input, over the steady steps.
struct Energy {
  double watts = 0;
  std::optional<double> joules_per_sample;
};

/// Nothing unless every GPU's power was recorded.
std::optional<Energy> energy_of(const analysis::AnalysedRun& run);

}  // namespace stoker::diagnose
