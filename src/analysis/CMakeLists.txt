stoker_folder(analysis USES model LIBRARIES fmt::fmt)
