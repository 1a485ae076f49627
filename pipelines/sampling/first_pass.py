"""What a run's first pass over the whole corpus would find, as far as a sample can tell."""

import math

from purify.pipelines.judges.base import Judge
from purify.pipelines.options.model import Options
from purify.pipelines.sampling.files import Sample


def with_first_pass(judge: Judge, sample: Sample, options: Options) -> Judge:
    if not options.drop_repeated:
        return judge
    from purify.pipelines.judges.repeated import RepeatedJudge, repeated_in

    least = max(math.ceil(options.drop_repeated * sample.share - 1e-9), 2)
    return RepeatedJudge(judge, repeated_in(sample.documents, least))
