stoker_folder(sqlite USES base LIBRARIES sqlite3::sqlite3)
