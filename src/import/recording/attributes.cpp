#include "import/recording/attributes.h"

#include "base/text.h"

namespace stoker::import {
namespace {

void set_loader(Loader& loader, const std::string& key, const std::string& value) {
  const std::optional<int> number = leading_number<int>(value);
  const bool flag = value == "1";
  if (key == "workers") {
    loader.workers = number;
    loader.has_workers = number > 0;
  }
  if (key == "batch_size") loader.batch_size = number;
  if (key == "prefetch_factor") loader.prefetch_factor = number;
  if (key == "persistent_workers") loader.persistent_workers = flag;
  if (key == "pin_memory") loader.pin_memory = flag;
  if (key == "iterable") loader.iterable = flag;
  if (key == "dataset") loader.dataset = value;
  if (key == "site") loader.site = static_cast<SiteId>(number.value_or(0));
  if (key == "collate_site") loader.collate_site = static_cast<SiteId>(number.value_or(0));
  if (key == "dataset_site") loader.dataset_site = static_cast<SiteId>(number.value_or(0));
}

void set_site(Site& site, const std::string& key, const std::string& value) {
  if (key == "file") site.file = value;
  if (key == "line") site.line = leading_number<int>(value).value_or(0);
  if (key == "function") site.function = value;
}

void set_census(Census& census, const std::string& key, const std::string& value) {
  const auto number = static_cast<double>(leading_number<std::uint64_t>(value).value_or(0));
  if (key == "operators") census.operators = number;
  if (key == "convolutions") census.convolutions = number;
  if (key == "recurrent_layers") census.recurrent_layers = number;
  if (key == "flops") census.flops = number;
  if (key == "activation_bytes") census.activation_bytes = number;
  if (key == "parameter_bytes") census.parameter_bytes = number;
}

}  // namespace

void apply_attribute(const wire::Attribute& attribute, Rank& rank) {
  const auto& [scope, id, key, value] = attribute;
  if (scope == wire::Scope::kLoader) set_loader(rank.loaders[id], key, value);
  if (scope == wire::Scope::kSite) set_site(rank.sites[id], key, value);
  if (scope != wire::Scope::kProcess) return;

  const std::optional<int> number = leading_number<int>(value);
  if (key == "world_size") rank.world_size = number;
  if (key == "cores") rank.setup.cores = number;
  if (key == "threads") rank.setup.threads = number;
  if (key == "cuda") rank.setup.uses_cuda = value == "1";
  if (key == "gpu_problem") rank.setup.gpu_problem = value;
  if (key == "data_parallel") rank.setup.data_parallel = true;
  if (key == "trainer") rank.setup.has_hugging_face_trainer = value == "transformers";
  set_census(rank.setup.census, key, value);
}

}  // namespace stoker::import
