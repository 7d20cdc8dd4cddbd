stoker_folder(devices USES base)
