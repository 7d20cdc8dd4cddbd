stoker_folder(devices USES base LIBRARIES nvidia_headers ${CMAKE_DL_LIBS})
