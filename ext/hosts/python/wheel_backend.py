"""The build backend (PEP 517). make does the building, so pip has nothing to download."""

import base64
import hashlib
import io
import subprocess
import sysconfig
import tarfile
import tomllib
import zipfile
from pathlib import Path

PROJECT = tomllib.loads(Path("pyproject.toml").read_text())["project"]
STEM = f"{PROJECT['name']}-{PROJECT['version']}"
LIBRARY = "build/package/libchainconc.so"
LOADER = Path("ext/hosts/python/chainconc")
METADATA = f"""Metadata-Version: 2.2
Name: {PROJECT['name']}
Version: {PROJECT['version']}
Summary: {PROJECT['description']}
License: {PROJECT['license']['text']}
Requires-Python: {PROJECT['requires-python']}
""".encode()


def make(target):
    subprocess.run(["make", target], check=True)


def record_line(name, content):
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    make(LIBRARY)
    tag = "py3-none-" + sysconfig.get_platform().replace("-", "_")
    info = f"{STEM}.dist-info"
    files = {
        **{f"chainconc/{module.name}": module.read_bytes() for module in LOADER.glob("*.py")},
        "chainconc/py.typed": b"",
        "chainconc/libchainconc.so": Path(LIBRARY).read_bytes(),
        f"{info}/LICENSE": Path("LICENSE").read_bytes(),
        f"{info}/METADATA": METADATA,
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
    }
    record = "".join(record_line(*file) for file in files.items()) + f"{info}/RECORD,,\n"
    path = Path(wheel_directory, f"{STEM}-{tag}.whl")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as wheel:
        for name, content in {**files, f"{info}/RECORD": record}.items():
            wheel.writestr(name, content)
    return path.name


def build_sdist(sdist_directory, config_settings=None):
    """The release tarball, with the metadata that Python's tools look for."""
    make("dist")
    path = Path(sdist_directory, f"{STEM}.tar.gz")
    release = tarfile.open(fileobj=io.BytesIO(Path("build/dist", path.name).read_bytes()))
    with tarfile.open(path, "w:gz") as sdist:
        for member in release:
            sdist.addfile(member, release.extractfile(member))
        member = tarfile.TarInfo(f"{STEM}/PKG-INFO")
        member.size = len(METADATA)
        sdist.addfile(member, io.BytesIO(METADATA))
    return path.name
