stoker_folder(doctor USES launch)
