#pragma once

// Each command takes its flags as a struct and returns the exit status, or throws `Error`.

#include <string>
#include <vector>

namespace stoker::cli {

struct RunFlags {
  std::vector<std::string> command;
  std::string output;
  bool json = false;
  bool no_live = false;
};

struct AnalyzeFlags {
  std::vector<std::string> paths;
  bool json = false;
};

int run_command(const RunFlags& flags);
int analyze_command(const AnalyzeFlags& flags);

}  // namespace stoker::cli
