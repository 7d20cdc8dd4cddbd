#pragma once

// Each command declares its flags, and returns what to do once they have been read.

#include <CLI/CLI.hpp>
#include <functional>
#include <string>
#include <vector>

namespace stoker::cli {

using Words = std::vector<std::string>;

/// Takes the job's command, if there is one. Returns the exit status, or throws `Error`.
using Action = std::function<int(const Words& job)>;

inline constexpr int kGateFailed = 1;

Action add_analyze(CLI::App& command);
Action add_cancel(CLI::App& command);
Action add_compare(CLI::App& command);
Action add_completion(CLI::App& command);
Action add_doctor(CLI::App& command);
Action add_explain(CLI::App& command);
Action add_export(CLI::App& command);
Action add_queue(CLI::App& command);
Action add_report(CLI::App& command);
Action add_run(CLI::App& command);
Action add_score(CLI::App& command);
Action add_serve(CLI::App& command);
Action add_stage(CLI::App& command);
Action add_storage(CLI::App& command);
Action add_submit(CLI::App& command);
Action add_sweep(CLI::App& command);
Action add_top(CLI::App& command);
Action add_tune(CLI::App& command);
Action add_usage(CLI::App& command);

}  // namespace stoker::cli
