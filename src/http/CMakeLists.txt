stoker_folder(http USES base LIBRARIES httplib::httplib)
target_compile_definitions(stoker_http PRIVATE CPPHTTPLIB_LISTEN_BACKLOG=128)
stoker_compile_quickly(stoker_http)
