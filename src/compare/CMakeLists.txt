stoker_folder(compare USES diagnose)
