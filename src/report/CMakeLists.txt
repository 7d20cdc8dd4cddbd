stoker_folder(report USES diagnose doctor LIBRARIES nlohmann_json::nlohmann_json fmt::fmt)
