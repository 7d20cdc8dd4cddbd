stoker_folder(changes USES base LIBRARIES fmt::fmt)
