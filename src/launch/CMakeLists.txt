stoker_folder(launch USES wire devices LIBRARIES fmt::fmt)
target_compile_definitions(stoker_launch PRIVATE STOKER_VERSION="${PROJECT_VERSION}")
