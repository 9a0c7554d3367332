import pyarrow as pa

import lakegauge


def result(check, *, name=None, options=None, **columns):
    """The outcome of one check on these columns."""
    verdict = lakegauge.check(pa.table(columns), [check], **options or {})
    return next(each for each in verdict.results if name in (None, each.check))


def titles(verdict):
    return [finding.title for finding in verdict.findings]


def profile_of(**columns):
    return lakegauge.profile(pa.table(columns))
