"""Addresses that the owner has shut out, kept one to a line."""

import logging
import threading
from ipaddress import IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from pathlib import Path

from studio.core.errors import StudioError
from studio.core.files import write_file
from studio.core.textfile import read_text

_HEADING = "# Blocked addresses and networks, one to a line (format 1)"
_Network = IPv4Network | IPv6Network


class Blocklist:
    """The owner may write in the file too, so a change reads it afresh and touches only its own line."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._networks = self._parse(self._lines())

    def __contains__(self, address: str) -> bool:
        try:
            parsed = ip_address(address)
        except ValueError:  # a proxy may report anything
            return False
        if isinstance(parsed, IPv6Address) and parsed.ipv4_mapped:
            parsed = parsed.ipv4_mapped
        return any(parsed in network for network in self._networks)

    def entries(self) -> list[str]:
        return [_written(network) for network in self._networks]

    def block(self, entry: str) -> None:
        """Takes an address, or a network such as 203.0.113.0/24."""
        network = _network(entry)
        with self._lock:
            lines = self._lines()
            if not any(_blocks(line, network) for line in lines):
                lines.append(_written(network))
            self._save(lines)

    def unblock(self, entry: str) -> None:
        """A line with a comment of the owner's is commented out, and so keeps it."""
        network = _network(entry)
        with self._lock:
            lines = []
            for line in self._lines():
                if not _blocks(line, network):
                    lines.append(line)
                elif "#" in line:
                    lines.append(f"# {line}")
            self._save(lines)

    def _lines(self) -> list[str]:
        return read_text(self._path).splitlines() if self._path.exists() else [_HEADING]

    def _parse(self, lines: list[str]) -> list[_Network]:
        networks = []
        for number, line in enumerate(lines, 1):
            if entry := _entry(line):
                try:
                    networks.append(_network(entry))
                except StudioError as error:
                    logging.getLogger(__name__).warning("Line %d of %s blocks nobody. %s", number, self._path, error)
        return list(dict.fromkeys(networks))

    def _save(self, lines: list[str]) -> None:
        write_file(self._path, "\n".join([*lines, ""]))
        self._networks = self._parse(lines)


def _entry(line: str) -> str:
    return line.partition("#")[0].strip()


def _blocks(line: str, network: _Network) -> bool:
    try:
        return _network(_entry(line)) == network
    except StudioError:
        return False


def _network(entry: str) -> _Network:
    try:
        network = ip_network(entry.strip(), strict=False)
    except ValueError as error:
        raise StudioError(f"{entry[:60]!r} is not an address. Write it as 203.0.113.7 or 203.0.113.0/24.") from error
    if ip_address("127.0.0.1") in network or ip_address("::1") in network:
        raise StudioError(f"{entry} takes in this machine, and so everybody behind a tunnel or a proxy on it.")
    return network


def _written(network: _Network) -> str:
    return str(network.network_address if network.num_addresses == 1 else network)
