stoker_folder(analysis USES model devices LIBRARIES fmt::fmt nlohmann_json::nlohmann_json)
