"""The machines that a ZIP can be built for."""

import platform
import sysconfig
from dataclasses import dataclass
from typing import Literal

PlatformName = Literal["x86", "arm", "host"]


@dataclass(frozen=True)
class Platform:
    shape: str
    python: str
    wheels: str
    """What the wheels must run on."""
    is_host: bool = False

    @staticmethod
    def named(name: PlatformName) -> "Platform":
        match name:
            case "x86":  # Oracle Linux 9 has glibc 2.34
                return Platform("GENERIC_X86", "3.12", "x86_64-manylinux_2_34")
            case "arm":
                return Platform("GENERIC_ARM", "3.12", "aarch64-manylinux_2_34")
            case "host":
                shape = "GENERIC_ARM" if platform.machine() in ("aarch64", "arm64") else "GENERIC_X86"
                return Platform(shape, sysconfig.get_python_version(), sysconfig.get_platform(), is_host=True)

    @property
    def runtime(self) -> str:
        """OCI Functions' name for this Python."""
        return f"python{self.python.replace('.', '')}.ol9"
