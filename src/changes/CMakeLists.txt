stoker_folder(changes USES base LIBRARIES fmt::fmt nlohmann_json::nlohmann_json toml::toml)
stoker_compile_quickly(stoker_changes)
