from scoring import methods
from scoring.editions import current_edition
from scoring.evidence.dossier import Cohort, Dossier
from tests.support.dossiers import NOW, URL, release, seen


def test_a_public_package_gives_no_score_to_an_endpoint_that_we_never_reached():
    dossier = Dossier(URL, Cohort.HOSTED, (seen(release()),))
    assert methods.assess(dossier, current_edition("posture"), NOW).score is None
