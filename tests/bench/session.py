"""What the parts of a run share: its settings, the contestants, and the findings so far."""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ours import Array, Kernlens
from peers import WIDTHS, Peer

RELATIONS = {"at most": operator.le, "at least": operator.ge, "more than": operator.gt}


def figure(value: object) -> str:
    """Three significant digits, or all those of a whole part."""
    if not isinstance(value, float):
        return "" if value is None else str(value)
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def print_table(title: str, heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(heading)} |\n|---|{'--:|' * (len(heading) - 1)}")
    for row in rows:
        print(f"| {' | '.join(map(figure, row))} |")
    print()


@dataclass
class Findings:
    """All of it goes into the JSON."""

    backend: str
    device: str
    size: str
    versions: dict[str, str] = field(default_factory=dict)
    missing: dict[str, str] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    targets: list[dict[str, Any]] = field(default_factory=list)
    agreement: dict[str, dict[str, float]] = field(default_factory=dict)
    times: dict[str, Any] = field(default_factory=dict)

    def judge(
        self, work: str, value: float | None, relation: str, limit: float, where: str = ""
    ) -> None:
        """Notes one target. Without a value, it is not known whether that holds."""
        holds = None if value is None else RELATIONS[relation](value, limit)
        target = f"{relation} {limit:,}"
        self.targets.append(dict(work=work, value=value, where=where, target=target, holds=holds))

    def judge_widths(
        self, work: str, values: dict[int, float], relation: str, limit: float
    ) -> None:
        """Notes a target for every width, by the worst."""
        if not values:
            self.judge(work, None, relation, limit)
            return
        worst = (max if relation == "at most" else min)(values, key=values.__getitem__)
        misses = sum(not RELATIONS[relation](value, limit) for value in values.values())
        where = f"width {worst}; {len(values) - misses} of {len(values)} hold"
        self.judge(work, values[worst], relation, limit, where)

    def agree(self, outputs: str, difference: float, tolerance: float, where: str = "") -> None:
        """Notes how far two outputs are apart. Too far fails the run."""
        worst = self.agreement.setdefault(outputs, {"difference": 0, "tolerance": tolerance})
        worst["difference"] = max(worst["difference"], difference)
        if not difference <= tolerance:
            self.failures.append(f"{outputs}: they differ by {difference:g} {where}".strip())


@dataclass
class Session:
    ours: Kernlens
    findings: Findings
    source: Array
    data: Path | None
    folder: Path
    quick: bool
    every_width: bool
    chosen_widths: Sequence[int] = ()
    baseline: Path | None = None
    _peers: dict[type[Peer], Peer | None] = field(default_factory=dict)

    @property
    def on_opencl(self) -> bool:
        """Then the GPU's peers and targets apply."""
        return self.findings.backend.startswith("opencl")

    @property
    def widths(self) -> Sequence[int]:
        return self.chosen_widths or ((2, 100) if self.quick else WIDTHS)

    def runs(self, cpu: int, gpu: int) -> int:
        runs = gpu if self.ours.is_gpu else cpu
        return max(1, runs // 3) if self.quick else runs

    def peer(self, kind: type[Peer]) -> Peer | None:
        """Starts it on first use. One that cannot run is noted as missing."""
        if kind not in self._peers:
            self._peers[kind] = None
            try:
                self._peers[kind] = peer = kind(self.source, self.ours.device, self.folder)
                self.findings.versions[kind.name] = peer.version
            except (ImportError, OSError, RuntimeError) as error:
                self.findings.missing[kind.name] = str(error)
        return self._peers[kind]

    def data_file(self, name: str) -> Path:
        if not self.data or not (self.data / name).is_file():
            raise FileNotFoundError(f"{name} is not in the folder that --data names")
        return self.data / name
