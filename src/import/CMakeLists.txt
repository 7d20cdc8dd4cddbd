stoker_folder(import USES model wire LIBRARIES simdjson::simdjson isal::isal zstd::zstd fmt::fmt)
