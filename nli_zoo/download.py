"""Installs spaCy pipelines, which PyPI does not carry: `python -m nli_zoo.download`."""

import argparse
import importlib.metadata
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from nli_zoo.messages import note
from nli_zoo.text.pipelines import DEFAULT_PIPELINE, DEFAULT_VECTORS, find_pipeline


def install_pipeline(name: str) -> None:
    """Installs from conda-forge if a conda client is on PATH, else through spaCy."""
    if find_pipeline(name):
        return
    client = next(
        filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None
    )
    note(f"Installing {name} with {client or 'spaCy'}.")
    if client:
        _install_from_conda_forge(client, name)
    else:
        subprocess.run([sys.executable, "-m", "spacy", "download", name], check=True)


def _install_from_conda_forge(client: str, name: str) -> None:
    """A pipeline is pure data, so its files can move to any Python's site-packages."""
    series = ".".join(importlib.metadata.version("spacy").split(".")[:2])
    site_packages = Path(sysconfig.get_path("purelib"))
    with tempfile.TemporaryDirectory(dir=site_packages, prefix=".download-") as scratch:
        command = [client, "create", "--yes", "--quiet", "--download-only", "--no-deps"]
        command += ["--override-channels", "--channel", "conda-forge"]
        command += ["--prefix", f"{scratch}/unused", f"spacy-model-{name}={series}"]
        subprocess.run(
            command, check=True, env=os.environ | {"CONDA_PKGS_DIRS": scratch}
        )
        (package,) = Path(scratch).glob(f"**/site-packages/{name}")
        for folder in (*package.parent.glob("*.dist-info"), package):
            folder.rename(site_packages / folder.name)


def main() -> None:
    """Installs the pipelines that the command line names, or else the default two."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "pipelines", nargs="*", default=[DEFAULT_PIPELINE, DEFAULT_VECTORS]
    )
    for name in parser.parse_args().pipelines:
        try:
            install_pipeline(name)
        except (subprocess.CalledProcessError, OSError) as error:
            sys.exit(f"Could not install {name}: {error}")


if __name__ == "__main__":
    main()
