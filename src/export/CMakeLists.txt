stoker_folder(export USES analysis sqlite LIBRARIES nlohmann_json::nlohmann_json)
