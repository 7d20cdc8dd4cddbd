stoker_folder(export USES timeline sqlite LIBRARIES nlohmann_json::nlohmann_json)
