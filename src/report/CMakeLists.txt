stoker_folder(report USES diagnose LIBRARIES nlohmann_json::nlohmann_json fmt::fmt)
