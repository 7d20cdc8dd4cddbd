stoker_folder(diagnose USES analysis)
