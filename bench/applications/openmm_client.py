"""Simulates a box of water on OpenMM's OpenCL platform, and writes how far the atoms moved.

    openmm_client.py NAME
"""

import importlib
import sys
from pathlib import Path
from typing import Any

np: Any = importlib.import_module("numpy")
openmm: Any = importlib.import_module("openmm")
app: Any = importlib.import_module("openmm.app")
unit: Any = importlib.import_module("openmm.unit")

STEPS = 30


def main() -> None:
    water = app.PDBFile(str(Path(app.__file__).parent / "data/tip3p.pdb"))
    system = app.ForceField("tip3p.xml").createSystem(
        water.topology, nonbondedMethod=app.PME, nonbondedCutoff=0.9 * unit.nanometer
    )
    integrator = openmm.VerletIntegrator(2 * unit.femtosecond)
    context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName("OpenCL"))
    context.setPositions(water.positions)
    integrator.step(STEPS)
    moved = context.getState(getPositions=True).getPositions(asNumpy=True) - water.getPositions(True)
    np.asarray(moved.value_in_unit(unit.nanometer), np.float32).tofile(f"result-{sys.argv[1]}")


if __name__ == "__main__":
    main()
