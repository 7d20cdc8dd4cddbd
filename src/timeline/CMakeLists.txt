stoker_folder(timeline USES analysis)
