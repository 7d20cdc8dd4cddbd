stoker_folder(replay USES analysis import changes)
