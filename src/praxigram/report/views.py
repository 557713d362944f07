"""How findings, omissions and results show themselves, for the layers that cannot import these."""

from praxigram.report.sentences import omission_sentence, sentence
from praxigram.study import Result
from praxigram.study.finding import VIEWS


def _notebook(result: Result) -> str:
    from praxigram.report.notebook import notebook_html  # Only a notebook needs the charts.

    return notebook_html(result)


VIEWS.add("finding", sentence, owner=__name__)
VIEWS.add("omission", omission_sentence, owner=__name__)
VIEWS.add("notebook", _notebook, owner=__name__)
