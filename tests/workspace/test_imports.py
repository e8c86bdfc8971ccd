import subprocess
import sys

SLOW = {"celery", "chardet", "matplotlib", "numpy", "openpyxl", "pandas", "regex", "rich", "xlsxwriter"}
IMPORT_ALL = """
import importlib, pkgutil, sys
import django
from django.conf import settings

apps = ["django.contrib.auth", "django.contrib.contenttypes", "django.contrib.admin", "axes"]
settings.configure(INSTALLED_APPS=[*apps, "workspace", "worker"], AXES_ENABLED=False)
django.setup()
for package in map(importlib.import_module, ["workspace", "worker"]):
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        if module.name not in ("worker.tasks", "workspace.storage.bucket"):  # for Celery and S3 alone
            importlib.import_module(module.name)
print(*sys.modules)
"""


def test_the_shared_packages_load_no_slow_library_until_it_is_used():
    loaded = set(subprocess.check_output([sys.executable, "-c", IMPORT_ALL], text=True).split())
    assert ({"worker.waiting", "workspace.figures.labels"} - loaded, loaded & SLOW) == (set(), set())
