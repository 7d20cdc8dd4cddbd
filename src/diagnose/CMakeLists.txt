stoker_folder(diagnose USES replay)
