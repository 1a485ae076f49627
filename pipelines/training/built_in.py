"""Trains the model that ships in the package.

python -m purify.pipelines.training.built_in DATA -o pipelines/local/model.npz
"""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import urlsplit

import click
import numpy as np

from purify.pipelines.errors import PurifyError
from purify.pipelines.gold import read_gold, with_inputs
from purify.pipelines.local.features import Features
from purify.pipelines.local.model import Model
from purify.pipelines.scoring import score
from purify.pipelines.settings import THRESHOLD
from purify.pipelines.training.alignment import junk_shares
from purify.pipelines.training.curriculum import Curriculum
from purify.pipelines.training.fitting import Schedule, fit, untrained
from purify.pipelines.training.labelled import Labelled, Page
from purify.pipelines.training.vocabulary import common_buckets, common_scripts

SCHEDULE = Schedule(60_000)
FOLDS = 4
