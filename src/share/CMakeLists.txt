stoker_folder(share USES monitor LIBRARIES nlohmann_json::nlohmann_json toml::toml fmt::fmt)
stoker_compile_quickly(stoker_share)
