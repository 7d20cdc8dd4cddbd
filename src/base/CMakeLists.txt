stoker_folder(base LIBRARIES Threads::Threads)
