stoker_folder(import USES model wire sqlite LIBRARIES simdjson::simdjson isal::isal zstd::zstd fmt::fmt)
