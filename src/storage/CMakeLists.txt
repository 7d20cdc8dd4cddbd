stoker_folder(storage USES monitor LIBRARIES fmt::fmt)
