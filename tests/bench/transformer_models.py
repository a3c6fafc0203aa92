"""The part of the benchmark that runs the small exports of three vision transformers."""

from models import ROOT, compare
from session import Session, print_table

SIDES = {"segformer": 512, "depth-anything": 518, "swin2sr": 256}
TARGET = 1.5  # times ONNX Runtime's time


def transformers_part(session: Session) -> None:
    findings = session.findings
    findings.times["transformers"] = times = {}
    for name, side in SIDES.items():
        side = 56 if session.quick else side
        times[name] = row = compare(session, ROOT / f"tests/models/{name}.onnx", (1, 3, side, side))
        row["side"] = side
        if not session.on_opencl:
            ratio = row["network_ms"] / row["peer_ms"] if "peer_ms" in row else None
            findings.judge(f"{name} over ONNX Runtime", ratio, "at most", TARGET)
    print_table(
        "Transformers",
        ["Model", "Side, pixels", "Network, ms", "ONNX Runtime on two threads, ms"],
        ([name, t["side"], t["network_ms"], t.get("peer_ms")] for name, t in times.items()),
    )
