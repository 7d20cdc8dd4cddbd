stoker_folder(model USES base)
