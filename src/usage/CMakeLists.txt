stoker_folder(usage USES import LIBRARIES pugixml::pugixml fmt::fmt)
# At -O2, GCC does not inline `substr` into the readers of logs.
target_compile_options(stoker_usage PRIVATE $<$<CONFIG:Release>:-O3>)
