stoker_folder(wire USES base LIBRARIES nlohmann_json::nlohmann_json)
