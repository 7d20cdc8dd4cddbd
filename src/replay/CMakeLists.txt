stoker_folder(replay USES analysis changes)
