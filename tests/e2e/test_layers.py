from support import PYTHON, ROOT, execute, script


def test_an_include_that_points_the_wrong_way_is_rejected(tmp_path):
    script(tmp_path, "stoker_folder(base)", "base/CMakeLists.txt")
    script(tmp_path, "stoker_folder(model USES base)", "model/CMakeLists.txt")
    script(tmp_path, '#include "base/time.h"', "model/rank.h")
    check = [PYTHON, ROOT / "scripts/check_layers.py", tmp_path]
    assert execute(*check).returncode == 0

    script(tmp_path, '#include "model/rank.h"', "base/time.h")
    done = execute(*check)
    assert done.returncode == 1 and "base may not include model/rank.h" in done.stderr
