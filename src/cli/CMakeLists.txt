file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(stoker ${sources})
target_link_libraries(stoker PRIVATE stoker_import stoker_launch stoker_html stoker_export
                      CLI11::CLI11)
stoker_compile_quickly(stoker)
target_compile_definitions(stoker PRIVATE STOKER_VERSION="${PROJECT_VERSION}")
# RPATH, not RUNPATH: the LD_LIBRARY_PATH of a job's environment must not swap our libraries.
target_link_options(stoker PRIVATE LINKER:--disable-new-dtags)
set_target_properties(stoker PROPERTIES INSTALL_RPATH "$ORIGIN/../libexec/stoker/lib")
if(STOKER_PORTABLE)
  target_link_options(stoker PRIVATE -static-libstdc++ -static-libgcc)
  # Where the libraries are inside the wheel, which is where auditwheel looks.
  set_property(TARGET stoker APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../data/libexec/stoker/lib")
endif()
install(TARGETS stoker DESTINATION ${STOKER_BIN_DIR})
