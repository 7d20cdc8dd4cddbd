stoker_folder(tune USES compare launch LIBRARIES nlohmann_json::nlohmann_json)
stoker_compile_quickly(stoker_tune)
