"""What this machine is called on its networks. Finding out sends no packet."""

import socket
import sys
from contextlib import suppress


def own_names() -> frozenset[str]:
    """The names under which others on its network know this machine."""
    name = socket.gethostname().lower()
    short = name.partition(".")[0]
    return frozenset({name, short, f"{short}.local"})


def reachable(bound: str) -> list[str]:
    """What to type in a browser to reach a server that listens at `bound`."""
    if bound != "0.0.0.0":
        return [bound]
    found = [each for each in _interface_addresses() if not each.startswith(("127.", "169.254."))]
    return found or [socket.gethostname().lower()]


def _interface_addresses() -> list[str]:
    found: list[str] = []
    if sys.platform == "win32":
        # Windows answers for its own name from its interfaces. Elsewhere this could ask DNS.
        with suppress(OSError):
            found = socket.gethostbyname_ex(socket.gethostname())[2]
    else:
        from fcntl import ioctl

        get_address = 0x8915 if sys.platform == "linux" else 0xC0206921  # SIOCGIFADDR
        with socket.socket() as handle:
            for _, name in socket.if_nameindex():
                with suppress(OSError):  # The interface has no IPv4 address.
                    answer = ioctl(handle, get_address, name.encode().ljust(40, b"\0"))
                    found.append(socket.inet_ntoa(answer[20:24]))
    return found
