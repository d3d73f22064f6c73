import shutil
import subprocess
import sys
from pathlib import Path

import kinelex

CALLER = """
from kinelex._util.jit import kernel
from kinelex.models.callee import release

@kernel
def caller():
    return release()

print(caller(), sum(caller.stats.cache_hits.values()))
"""


def test_a_cached_kernel_is_compiled_anew_when_an_upgrade_changes_only_what_it_calls(tmp_path):
    package = tmp_path / "kinelex"
    shutil.copytree(Path(kinelex.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "caller.py").write_text(CALLER)

    def answer_and_cache_hits(release):
        callee = f"from kinelex._util.jit import kernel\n\n@kernel\ndef release():\n    return {release}\n"
        (package / "models" / "callee.py").write_text(callee)
        return subprocess.check_output([sys.executable, "-B", "caller.py"], cwd=tmp_path, text=True).split()

    assert answer_and_cache_hits(1) == ["1", "0"]
    assert answer_and_cache_hits(1) == ["1", "1"]
    assert answer_and_cache_hits(2) == ["2", "0"]
