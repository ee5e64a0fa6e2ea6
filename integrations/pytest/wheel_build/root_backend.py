"""Hatchling, run at the root of the checkout, so that the wheel's metadata is written once."""

import os
from pathlib import Path

from hatchling.build import *

os.chdir(Path(__file__).resolve().parents[3])
