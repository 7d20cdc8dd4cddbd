stoker_folder(usage USES import LIBRARIES pugixml::pugixml fmt::fmt)
