"""Sets up the driver in tests/icd, which fails on demand."""

from pathlib import Path


class FaultyDriver:
    def __init__(self, programs: Path, folder: Path):
        self.folder = folder
        (folder / "faulty.icd").write_text(f"{programs.parent}/tests/libfaulty-icd.so\n")

    def env(self, fault="", armed=True):
        """Variables under which it is the only driver, and fails at PLACE:HOW once armed."""
        if armed:
            self.arm()
        return {
            "OCL_ICD_VENDORS": str(self.folder),
            "OCL_ICD_FILENAMES": "",
            "XDG_CACHE_HOME": str(self.folder / "cache"),
            "KERNLENS_PREFER_GPU": "1",
            "KERNLENS_ICD_FAULT": fault,
            "KERNLENS_ICD_LOG": str(self.folder / "log"),
            "KERNLENS_ICD_TRIGGER": str(self.folder / "armed"),
            "KERNLENS_DRIVER_TIMEOUT": ("" if "hang" not in fault else "1" if armed else "3"),
        }

    def arm(self):
        (self.folder / "armed").touch()

    def count(self, event):
        """Of "load", "radeonsi" (in RUSTICL_ENABLE), "fault", "source", "binary" or "launch"."""
        log = self.folder / "log"
        return log.read_text().split().count(event) if log.exists() else 0
