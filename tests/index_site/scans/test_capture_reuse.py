import pytest

from index_site.evidence.dossiers import load_dossier
from index_site.scans.captures import request_captures
from index_site.work.models import Job, Priority
from scoring.evidence.package import Capture
from tests.support import dossiers
from tests.support.site import stored

pytestmark = pytest.mark.django_db


def is_captured_again(dossier, **fields):
    component = stored(dossier, **fields)
    request_captures(component, load_dossier(component).dossier, Priority.ROUTINE)
    return Job.objects.filter(kind="capture").exists()


def test_a_capture_is_reused():
    assert not is_captured_again(dossiers.package())


def test_a_new_recipe_needs_a_new_capture():
    assert is_captured_again(dossiers.package(), recipe={"arguments": ["--all"]})


@pytest.mark.parametrize(
    ("code", "again"), [("crashed", False), ("install_timeout", True), ("no_sandbox", True)]
)
def test_only_a_failure_that_may_pass_is_tried_again(code, again):
    observer = dossiers.Observer(f"{dossiers.PURL}@1.4.1", dossiers.NOW, dossiers.How.SANDBOX)
    failed = observer.could_not_check(Capture, dossiers.Reason(code, "It failed."), details=Capture())
    assert is_captured_again(dossiers.package().with_records(failed)) is again
