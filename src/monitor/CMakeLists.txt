stoker_folder(monitor USES usage diagnose launch sqlite
              LIBRARIES nlohmann_json::nlohmann_json toml::toml fmt::fmt)
stoker_compile_quickly(stoker_monitor)
