#include "inject/cuda/cupti_library.h"

#include <link.h>

#include <cstdlib>
#include <string_view>
#include <vector>

#include "base/shared_library.h"
#include "base/text.h"

namespace stoker::recorder {
namespace {

/// The path of a loaded library whose file name begins with `prefix`, or nothing.
std::string loaded(std::string_view prefix) {
  std::pair<std::string_view, std::string> search{prefix, ""};
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* data) {
        auto& [wanted, found] = *static_cast<decltype(search)*>(data);
        const std::string_view path = info->dlpi_name;
        if (path.substr(path.rfind('/') + 1).starts_with(wanted)) found = path;
        return found.empty() ? 0 : 1;
      },
      &search);
  return search.second;
}

std::vector<std::string> candidates() {
  if (std::string own = loaded("libcupti"); !own.empty()) return {std::move(own)};

  // A program that has the runtime linked in does not show its version.
  std::vector<std::string> majors{"13", "12"};
  std::vector<std::string> folders;
  if (const std::string runtime = loaded("libcudart"); !runtime.empty()) {
    const std::string_view file = std::string_view{runtime}.substr(runtime.rfind('/') + 1);
    if (const auto major = leading_number(after(file, ".so."))) majors = {std::to_string(*major)};
    const std::string folder = runtime.substr(0, runtime.size() - file.size());
    folders = {folder, folder + "../../cuda_cupti/lib/", folder + "../extras/CUPTI/lib64/",
               folder + "../../../extras/CUPTI/lib64/"};
  }
  // NOLINTNEXTLINE(concurrency-mt-unsafe): CUDA reads the environment at this point too.
  for (const char* toolkit : {std::getenv("CUDA_HOME"), std::getenv("CUDA_PATH")}) {
    if (toolkit == nullptr) continue;
    folders.push_back(std::string{toolkit} + "/extras/CUPTI/lib64/");
    folders.push_back(std::string{toolkit} + "/lib64/");
  }
  folders.insert(folders.end(),
                 {"", "/usr/local/cuda/extras/CUPTI/lib64/", "/usr/local/cuda/lib64/"});
  std::vector<std::string> paths;
  for (const std::string& folder : folders) {
    for (const std::string& major : majors)
      paths.push_back(std::string{folder}.append("libcupti.so.").append(major));
  }
  return paths;
}

bool find_functions(const SharedLibrary& library, Cupti& cupti) {
  library.find("cuptiActivityEnableRuntimeApi", cupti.enable_runtime_call);
  library.find("cuptiActivityEnableDriverApi", cupti.enable_driver_call);
  return library.find("cuptiGetVersion", cupti.get_version) &&
         library.find("cuptiGetResultString", cupti.get_result_string) &&
         library.find("cuptiGetTimestamp", cupti.get_timestamp) &&
         library.find("cuptiSubscribe", cupti.subscribe) &&
         library.find("cuptiUnsubscribe", cupti.unsubscribe) &&
         library.find("cuptiEnableCallback", cupti.enable_callback) &&
         library.find("cuptiGetCallbackName", cupti.get_callback_name) &&
         library.find("cuptiSetThreadIdType", cupti.set_thread_id_type) &&
         library.find("cuptiActivitySetAttribute", cupti.set_attribute) &&
         library.find("cuptiActivityRegisterCallbacks", cupti.register_callbacks) &&
         library.find("cuptiActivityEnable", cupti.enable) &&
         library.find("cuptiActivityDisable", cupti.disable) &&
         library.find("cuptiActivityFlushAll", cupti.flush_all) &&
         library.find("cuptiActivityGetNextRecord", cupti.get_next_record) &&
         library.find("cuptiActivityGetNumDroppedRecords", cupti.get_dropped);
}

}  // namespace

std::optional<Cupti> Cupti::load() {
  for (const std::string& path : candidates()) {
    const SharedLibrary library{path.c_str()};
    if (Cupti cupti{.path = path}; library && find_functions(library, cupti)) return cupti;
  }
  return std::nullopt;
}

std::string Cupti::describe(CUptiResult result) const {
  const char* name = nullptr;
  get_result_string(result, &name);
  return name != nullptr ? name : "error " + std::to_string(result);
}

}  // namespace stoker::recorder
