# Preloaded into every process of a job that has a share of a GPU.
# It links no folder of ours, and for headers alone it USES base.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(stoker_fence MODULE ${sources})
target_include_directories(stoker_fence PRIVATE ${PROJECT_SOURCE_DIR}/src)
# Its dlsym has to jump to the real one, not call it.
target_compile_options(stoker_fence PRIVATE -O2 -fno-exceptions -fno-rtti)
target_link_libraries(stoker_fence PRIVATE nvidia_headers ${CMAKE_DL_LIBS} Threads::Threads)
target_link_options(stoker_fence PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections
                    LINKER:--exclude-libs,ALL LINKER:-Bsymbolic)
install(TARGETS stoker_fence DESTINATION ${STOKER_PRIVATE_DIR})
