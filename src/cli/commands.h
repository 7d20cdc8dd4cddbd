#pragma once

// Each command takes its flags as a struct and returns the exit status, or throws `Error`.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace stoker::cli {

struct RunFlags {
  std::vector<std::string> command;
  std::string output;
  std::string detail = "windows";
  bool json = false;
  bool no_live = false;
  std::optional<std::string> price;
};

/// What to read, and which part of it.
struct InputFlags {
  std::vector<std::string> paths;
  std::string ranks;
  std::string steps;
};

struct AnalyzeFlags {
  InputFlags input;
  std::vector<std::string> views;
  std::optional<std::size_t> top;
  std::vector<std::string> questions;
  std::optional<std::string> price;
  bool all = false;
  bool json = false;
};

struct ExportFlags {
  InputFlags input;
  std::string format;
  std::string output;
  std::string table;
  bool json = false;
};

struct ExplainFlags {
  std::string id;
  bool json = false;
};

struct DoctorFlags {
  std::string python = "python3";
  bool json = false;
};

int doctor_command(const DoctorFlags& flags);
int explain_command(const ExplainFlags& flags);
int run_command(const RunFlags& flags);
int analyze_command(const AnalyzeFlags& flags);
int export_command(const ExportFlags& flags);

}  // namespace stoker::cli
