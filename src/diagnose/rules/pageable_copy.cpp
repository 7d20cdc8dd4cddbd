#include "diagnose/rules.h"
#include "replay/kernel_choice.h"

namespace stoker::diagnose {

std::optional<Finding> pageable_copy(const ReplayedRun& run) {
  const std::optional<Affected> affected = affected_scripts(run, [](const Script& script) {
    return script.origins.of_holds[Hold::kUpload].empty()
               ? 0
               : script.time_of(replay::is_pageable_upload);
  });
  if (!affected) return std::nullopt;
  const Script& script = *affected->script;
  const SomeTasks copies = tasks_that(script, replay::is_pageable_upload);
  const double bytes = replay::uploaded_bytes(script, true);

  Finding finding = affected->finding;
  finding.id = "pageable-copy";
  finding.title = "Copies to the GPU come from unpinned memory, and block the host";
  finding.evidence = {(each_step(script, copies.count, "such copy", "such copies") += {": "}) +=
                      part_of_step(script, copies.time)};
  if (bytes > 0) {
    finding.evidence.push_back(
        {"They move {} at {}/s, and the host queues nothing meanwhile",
         {Bytes{std::llround(bytes)}, Bytes{std::llround(bytes / copies.time * 1e9)}}});
  }
  name_origins(script, script.origins.of_holds[Hold::kUpload], finding.where);

  const analysis::LoaderStalls* const loader = script.main_loader();
  if (loader == nullptr) {
    finding.fix = {
        script.summary.is_pytorch
            ? "Pin the source once, with x.pin_memory(), and copy with x.to(device, "
              "non_blocking=True)"
            : "Take the host's buffers from cudaMallocHost, and copy with cudaMemcpyAsync."};
  } else if (loader->loader.pin_memory == true) {
    finding.fix = {
        "The loader pins its batches, but not these tensors. Make them in the data set or in "
        "collate_fn, "
        "and copy with x.to(device, non_blocking=True)"};
  } else {
    if (loader->site) add_site(finding.where, *loader->site);
    finding.fix = {"DataLoader(..., pin_memory=True), and x.to(device, non_blocking=True)"};
  }
  finding.changes = {{Knob::kPinMemory}};
  finding.overlaps = true;
  // A program of plain blocking copies has one fix for both ways.
  const std::vector<replay::Origin>& syncs = script.origins.of_holds[Hold::kSync];
  if (!syncs.empty() && syncs.front().what.ends_with("Memcpy")) finding.covers = {"blocking-sync"};
  return finding;
}

}  // namespace stoker::diagnose
